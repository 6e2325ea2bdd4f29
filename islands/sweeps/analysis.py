"""From the runs' summaries to the tidy table, each condition's figures and the comparisons."""

import difflib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.results.folder import summary_of
from islands.settings.load import leaves
from islands.settings.text import as_text
from islands.sweeps import statistics
from islands.views.typeset import short

Row = dict[str, Any]
#: By condition, metric and seed.
Samples = dict[str, dict[str, dict[int, float]]]

#: Past this many conditions, the default is to compare each with the first, and not all with all.
ALL_PAIRS = 6
_TEXTS = ("score", "digest", "stopped_by", "host", "error")
_FIGURES = ("mean", "low", "high", "median", "sd", "min", "max")
SUMMARY = pa.schema(
    [("condition", pa.string()), ("metric", pa.string()), ("n", pa.int64())]
    + [(name, pa.float64()) for name in _FIGURES]
)
COMPARISONS = pa.schema(
    [(name, pa.string()) for name in ("family", "a", "metric_a", "b", "metric_b", "test")]
    + [(name, pa.int64()) for name in ("n_a", "n_b")]
    + [(name, pa.float64()) for name in ("mean_a", "mean_b", "difference", "low", "high")]
    + [(name, pa.float64()) for name in ("statistic", "p", "p_holm", "rank_biserial", "a12")]
)


def read_runs(folder: Path, description: dict[str, Any]) -> tuple[pa.Table, Samples]:
    """A row for each run. Only finished runs have figures."""
    rows: list[Row] = []
    samples: Samples = {}
    for condition in description["conditions"]:
        samples[condition["name"]] = own = defaultdict[str, dict[int, float]](dict)
        for seed in condition["seeds"]:
            run = f"{condition['folder']}/seed-{seed}"
            summary = summary_of(folder / run)
            numbers = _numbers(summary) if summary["status"] == "finished" else {}
            for metric, value in numbers.items():
                own[metric][seed] = math.nan if value is None else value
            identity = {"condition": condition["name"], "seed": seed, "status": summary["status"]}
            factors = {f"grid.{key}": value for key, value in condition["factors"].items()}
            texts = {key: summary.get(key) for key in _TEXTS}
            rows.append(identity | factors | numbers | texts | {"folder": run})
    last = (*_TEXTS, "folder")
    names = sorted(dict.fromkeys(key for row in rows for key in row), key=last.__contains__)
    return pa.table({name: _column([row.get(name) for row in rows], name in last) for name in names}), samples


def _numbers(summary: dict[str, Any]) -> Row:
    return {
        key: value
        for key, value in leaves(summary)
        if (value is None or type(value) in (int, float))
        and key not in ("format", "seed", *_TEXTS)
        and not key.startswith("test.front-")  # one run's front-3 is not another's
    }


def _column(values: list[Any], is_text: bool) -> pa.Array:
    kinds = {type(value) for value in values} - {type(None)}
    if not is_text and (kinds <= {int, float} or kinds == {bool}):
        return pa.array(
            values, pa.bool_() if bool in kinds else pa.int64() if kinds == {int} else pa.float64()
        )
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def without_gaps(description: dict[str, Any], runs: pa.Table, samples: Samples) -> tuple[Samples, list[str]]:
    """Only the metrics that all of a condition's finished runs have, and notes of what is left out.

    A run that lacks a score is seldom like the rest, so their mean would mislead.
    """
    wanted = {metric for pairs in description["compare"].values() for pair in pairs for _, metric in pair}
    wanted.update(headline_metrics(description, samples))
    seeds = defaultdict(list)
    for row in runs.select(["condition", "status", "seed"]).to_pylist():
        seeds[row["condition"], row["status"]].append(row["seed"])
    whole: Samples = {name: {} for name in samples}
    notes = []
    for name, own in samples.items():
        if failed := seeds[name, "failed"]:
            notes.append(f"The figures of `{name}` leave out its failed runs: {_seeds(failed)}.")
        for metric, values in own.items():
            gaps = [seed for seed in seeds[name, "finished"] if not math.isfinite(values.get(seed, math.nan))]
            if not gaps:
                whole[name][metric] = values
            elif metric in wanted:
                notes.append(
                    f"Left out of the tables: `{short(metric)}` of `{name}`, "
                    f"which is missing or NaN for {_seeds(gaps)}."
                )
    return whole, notes


def _seeds(seeds: list[int]) -> str:
    more = f" and {len(seeds) - 10:,} more" if seeds[10:] else ""
    return f"seed{'s' if seeds[1:] else ''} {', '.join(map(str, seeds[:10]))}{more}"


def summarise(samples: Samples) -> pa.Table:
    rows = [
        {"condition": condition, "metric": metric, "n": len(values)} | statistics.describe([*values.values()])
        for condition, own in samples.items()
        for metric, values in own.items()
    ]
    return pa.Table.from_pylist(list(map(_defined, rows)), SUMMARY)


def with_full_names(description: dict[str, Any], samples: Samples) -> dict[str, Any]:
    """A controller's name stands for its mean test score."""
    known = {metric for own in samples.values() for metric in own}

    def full(name: str | None) -> str | None:
        return f"test.{name}.mean" if name not in known and f"test.{name}.mean" in known else name

    families = {
        family: [[(condition, full(metric)) for condition, metric in pair] for pair in pairs]
        for family, pairs in description["compare"].items()
    }
    return description | {
        "metrics": list(dict.fromkeys(map(full, description["metrics"]))),
        "compare": families,
    }


def headline_metrics(description: dict[str, Any], samples: Samples) -> list[str]:
    """Those that the sweep names, or else each controller's test score and the hypervolume ratio."""
    known = dict.fromkeys(metric for own in samples.values() for metric in own)
    scores = [name for name in known if name.split(".")[::2] == ["test", "mean"]]
    return description["metrics"] or scores + [name for name in known if name == "hypervolume_ratio"]


def compare(description: dict[str, Any], samples: Samples, scores: dict[str, Any]) -> pa.Table:
    """`scores` names each condition's test score. Holm's correction is made within each family."""
    rows: list[Row] = []
    for family, pairs in _families(description, samples, scores):
        own = [row for pair in pairs if (row := _comparison(samples, *pair))]
        for row, p in zip(own, statistics.holm([row["p"] for row in own]), strict=True):
            rows.append(_defined(row | {"family": family, "p_holm": p}))
    return pa.Table.from_pylist(rows, COMPARISONS)


def warn_of_unknown(description: dict[str, Any], samples: Samples, say: Callable[[str], None]) -> None:
    """Which figures a run has is known only once it has run."""
    sides = [side for pairs in description["compare"].values() for pair in pairs for side in pair]
    everyone = {metric for own in samples.values() for metric in own}
    wanted = [(metric, "no run", everyone) for metric in description["metrics"]]
    wanted += [(metric, f"no run of `{name}`", set(samples[name])) for name, metric in sides if metric]
    for metric, who, known in wanted:
        if known and metric not in known:
            near = difflib.get_close_matches(metric, list(map(short, known)), n=1)
            say(
                f"Left out of the tables: {who} has `{metric}`."
                + (f" Did you mean `{near[0]}`?" if near else "")
            )


def _families(
    description: dict[str, Any], samples: Samples, scores: dict[str, Any]
) -> Iterator[tuple[str, list[tuple[str, str, str, str]]]]:
    metrics = description["metrics"] or ["test.champion.mean", "test.rules-tuned.mean", "hypervolume_ratio"]
    for family, pairs in description["compare"].items():
        expanded = [
            (a, of_a or of_b or metric, b, of_b or of_a or metric)
            for (a, of_a), (b, of_b) in pairs
            for metric in metrics
        ]
        yield family, list(dict.fromkeys(expanded))
    if not description["compare"]:
        alike = defaultdict(list)  # tiles are never compared with an error
        for name in samples:
            alike[scores.get(name)].append(name)
        rivals = [
            pair
            for names in alike.values()
            for pair in (
                combinations(names, 2) if len(names) <= ALL_PAIRS else ((b, names[0]) for b in names[1:])
            )
        ]
        for metric in metrics:
            yield metric, [(a, metric, b, metric) for a, b in rivals]


def _comparison(samples: Samples, a: str, metric_a: str, b: str, metric_b: str) -> Row | None:
    first, second = samples[a].get(metric_a), samples[b].get(metric_b)
    if not first or not second:
        return None
    # Runs with one seed meet the same worlds, so they are never treated as independent.
    shared = sorted(first.keys() & second.keys())
    paired = 2 * len(shared) >= min(len(first), len(second))
    if paired:
        x, y = [first[seed] for seed in shared], [second[seed] for seed in shared]
        test, interval = statistics.signed_rank(x, y), statistics.describe(np.subtract(x, y))
    else:
        x = [value for seed, value in first.items() if seed not in shared[::2]]
        y = [value for seed, value in second.items() if seed not in shared[1::2]]
        test, interval = statistics.rank_sum(x, y), statistics.welch(x, y)
    return {
        **{"a": a, "metric_a": metric_a, "b": b, "metric_b": metric_b, "n_a": len(x), "n_b": len(y)},
        **{"test": "signed-rank" if paired else "rank-sum", "mean_a": np.mean(x), "mean_b": np.mean(y)},
        **{"difference": interval["mean"], "low": interval["low"], "high": interval["high"]},
        **{"statistic": test.statistic, "p": test.p, "rank_biserial": test.effect},
        "a12": statistics.a12(x, y),
    }


def _defined(row: Row) -> Row:
    return {
        key: None if isinstance(value, float) and math.isnan(value) else value for key, value in row.items()
    }
