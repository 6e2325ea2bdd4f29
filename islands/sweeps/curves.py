"""Each condition's training scores against generations, agent-steps and time, over its finished runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.results.interval import margin
from islands.results.run import Run
from islands.search.population import Goal
from islands.settings.load import for_island

POINTS = 200
AXES = ("generation", "agent_steps", "seconds")
CURVES = pa.schema(
    [(name, pa.string()) for name in ("condition", "objective", "measure", "axis")]
    + [("x", pa.float64()), ("n", pa.int64())]
    + [(name, pa.float64()) for name in ("mean", "low", "high", "median")]
)


def curves(folder: Path, runs: pa.Table) -> pa.Table:
    folders: dict[str, list[Path]] = {}
    for row in runs.select(["condition", "status", "folder"]).to_pylist():
        if row["status"] == "finished":
            folders.setdefault(row["condition"], []).append(folder / row["folder"])
    parts = [part for condition, own in folders.items() for part in _of_condition(condition, own)]
    return pa.concat_tables([CURVES.empty_table(), *parts])


def _of_condition(condition: str, folders: list[Path]) -> Iterator[pa.Table]:
    first = Run(folders[0])
    directions, settings = first.description["objectives"], first.settings
    pursued = [
        (for_island(settings, at).objectives or [*directions])[0] for at in range(settings.islands.count)
    ]
    objective = (settings.objectives or [*directions])[0]
    objective = objective if objective in pursued else pursued[0]
    sign, alike = Goal((), directions, None).sign(objective), np.array(pursued) == objective
    series = [_series(run.history, alike, sign, _stopped(run)) for run in map(Run, folders)]
    for axis in AXES:
        xs = _grid([one[axis] for one in series], whole=axis == "generation")
        for measure in ("best", "mean"):
            # A run that has ended keeps its last value, or the late points would show only slow runs.
            values = np.array([one[measure][np.searchsorted(one[axis], xs, "right") - 1] for one in series])
            labels = {"condition": condition, "objective": objective, "measure": measure, "axis": axis}
            yield _table({key: [text] * len(xs) for key, text in labels.items()} | {"x": xs}, values)


def _stopped(run: Run) -> list[int]:
    return [row["island"] for row in run.race.to_pylist() if row["stopped"]]


def _series(
    history: pa.Table, alike: np.ndarray, sign: float, stopped: Sequence[int] = ()
) -> dict[str, np.ndarray]:
    """By generation: the best and the mean of the islands that are `alike`, and what all have spent.

    Those that a race `stopped` count only in what was spent. Their generations had another length.
    """
    whole = {name: history[name].to_numpy() for name in ("island", "best", "mean", *AXES)}
    is_out = np.isin(whole["island"], stopped)
    column = {name: values[~is_out] for name, values in whole.items()}
    generation, own = column["generation"], alike[column["island"]]
    length = np.unique(column["island"], return_counts=True)[1].min()
    best, seconds = np.full(generation.max() + 1, np.inf), np.zeros(generation.max() + 1)
    np.fmin.at(best, generation[own], sign * column["best"][own])
    np.maximum.at(seconds, generation, column["seconds"])
    seconds = np.maximum.accumulate(seconds)
    meanwhile = np.searchsorted(seconds, whole["seconds"]).clip(max=length - 1)
    spent = np.bincount(np.where(is_out, meanwhile, whole["generation"]), whole["agent_steps"])
    counted = len(np.unique(column["island"][own]))
    return {
        "generation": np.arange(1, length + 1),
        "agent_steps": spent.cumsum()[:length],
        "seconds": seconds[:length],
        "best": sign * best[:length],
        "mean": np.bincount(generation[own], column["mean"][own], length)[:length] / (counted or np.nan),
    }


def _grid(axes: list[np.ndarray], whole: bool) -> np.ndarray:
    """From where every run has begun to where the last one ends."""
    points = min(POINTS, max(map(len, axes)))
    xs = np.linspace(max(axis[0] for axis in axes), max(axis[-1] for axis in axes), points)
    return np.unique(xs.round() if whole else xs)


def _table(columns: dict[str, Any], values: np.ndarray) -> pa.Table:
    count = len(values)
    with np.errstate(invalid="ignore"):  # a score is infinite while a whole population is faulty
        mean = values.mean(axis=0)
        half = margin(values)
        figures = {"mean": mean, "low": mean - half, "high": mean + half, "median": np.median(values, axis=0)}
    defined = {name: pa.array(figure, mask=~np.isfinite(figure)) for name, figure in figures.items()}
    return pa.table(columns | {"n": np.full(len(mean), count)} | defined, CURVES)
