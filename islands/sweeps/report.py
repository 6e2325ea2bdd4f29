"""The page of a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from islands.reports.document import MAX_ROWS, write_page
from islands.reports.of_run import setting
from islands.sweeps.meaning import LEVEL, Meaning, ranked
from islands.sweeps.stored import Sweep
from islands.views.charts import Interval, Series, colours, intervals, plot
from islands.views.page import Block, Figure, Listing, Page, Table, Widget
from islands.views.typeset import Sheet, comparisons_sheet, short, summary_sheet
from islands.views.view import as_sheet

MAX_CURVES = 16  # conditions in one figure
MAX_CONDITIONS = 60
MAX_METRICS = 16
MAX_SAMPLES = 50
MAX_CONCLUSIONS = 6
MAX_ERRORS = 20
AXES = {"generation": "generation", "agent_steps": "agent-steps", "seconds": "seconds"}


def write_sweep_report(folder: Path, formats: Sequence[str] = ()) -> Path:
    sweep = Sweep(folder)
    outcome, conditions = sweep.outcome, [one["name"] for one in sweep.description["conditions"]]
    metrics = [name for name in outcome.get("metrics", []) if name in sweep.runs.column_names]
    shades = colours(min(len(conditions), MAX_CONDITIONS))
    colour = {name: shades[at % len(shades)] for at, name in enumerate(conditions)}
    facts = {"conditions": len(conditions), **{f"runs {status}": n for status, n in outcome["runs"].items()}}
    facts |= {"hosts": outcome.get("hosts"), "seconds": outcome.get("seconds", {}).get("runs")}
    notes = ["Only finished runs count. Run the sweep again to go on."] * (outcome["status"] != "finished")
    notes += outcome.get("notes", [])
    meaning = Meaning(sweep)
    sections = {
        "Conclusion": [*_conclusion(sweep, meaning, metrics), *_failures(sweep)],
        "Conditions": [*_conditions(sweep, meaning)],
        "Results": [*_results(sweep, meaning, metrics, colour)],
        "Comparisons": [*_comparisons(sweep, meaning)],
        "Learning": [*_curves(sweep, meaning, colour)],
        "Runs": [*_runs(sweep, metrics)],
    }
    page = Page(folder.resolve().name, "sweep", outcome["status"], facts, notes, sections)
    return write_page(page, folder, formats)


def _conclusion(sweep: Sweep, meaning: Meaning, metrics: list[str]) -> Iterator[Block]:
    """Of the metrics that the sweep names, or else those that it compares."""
    compared = {"test.champion.mean", *sweep.comparisons["metric_a"].to_pylist()}
    chosen = [metric for metric in metrics if sweep.description["metrics"] or metric in compared]
    rows = sweep.summary.to_pylist()
    groups = [group for metric in chosen for group in meaning.alike(metric, rows).items()]
    if groups:
        yield Widget("conclusion", [list(meaning.conclusion(*group)) for group in groups[:MAX_CONCLUSIONS]])
    if len(sweep.comparisons):
        yield f"A lead is clear where p (Holm) is below {LEVEL}. With few runs, none can be."


def _failures(sweep: Sweep) -> Iterator[Block]:
    folders: dict[str, list[str]] = {}
    for row in sweep.runs.filter(pc.field("status") == "failed").select(["folder", "error"]).to_pylist():
        folders.setdefault(row["error"] or "", []).append(row["folder"])
    for at, (error, own) in enumerate(list(folders.items())[:MAX_ERRORS]):
        more = f", and {len(own) - 1:,} more with this error" * (len(own) > 1)
        yield Listing(f"Failed: {own[0]}{more}", error, folded=at > 0)
    if len(folders) > MAX_ERRORS:
        yield f"These are {MAX_ERRORS} of {len(folders):,} errors. `tables/runs.csv` has them all."


def _conditions(sweep: Sweep, meaning: Meaning) -> Iterator[Block]:
    if not (settings := meaning.settings):
        return
    first = next(iter(settings.values()))
    shared = {key for key in first if all(own.get(key) == first[key] for own in settings.values())}
    seeds = {one["name"]: len(one["seeds"]) for one in sweep.description["conditions"]}
    rows = [
        [
            name,
            "; ".join(f"{key} = {setting(own[key])}" for key in own if key not in shared),
            f"{seeds[name]:,}",
        ]
        for name, own in settings.items()
    ]
    yield Table("How they differ", Sheet(["condition", "settings", "seeds"], rows, 2))
    rows = [[key, setting(value)] for key, value in first.items() if key in shared and key != "seed"]
    yield Table("What they share", Sheet(["key", "value"], rows, 2), folded=True)


def _results(sweep: Sweep, meaning: Meaning, metrics: list[str], colour: dict[str, str]) -> Iterator[Block]:
    summary = sweep.summary.to_pylist()
    groups = [(metric, *group) for metric in metrics for group in meaning.alike(metric, summary).items()]
    if len(groups) > MAX_METRICS:
        yield f"The first {MAX_METRICS} of {len(groups):,} metrics are drawn."
    for number, (metric, measure, found) in enumerate(groups[:MAX_METRICS], 1):
        runs = sweep.runs.group_by("condition").aggregate([(metric, "list")])
        samples = dict(zip(runs["condition"].to_pylist(), runs[f"{metric}_list"].to_pylist(), strict=True))
        means = [row["mean"] for row in ranked(measure, found)]
        best = means[0] if measure.direction and means[0] != means[-1] else None
        rows = [
            Interval(name + " ★" * (row["mean"] == best), row["mean"], row["low"], row["high"])._replace(
                colour=colour[name], samples=samples[name][:MAX_SAMPLES]
            )
            for row in found[:MAX_CONDITIONS]
            if (name := row["condition"]) in colour
        ]
        caption = f"Means over runs, with 95% intervals. Small dots are runs, up to {MAX_SAMPLES}."
        caption += " The star is the best mean." * (best is not None) + _first(MAX_CONDITIONS, len(found))
        yield Figure(f"metric-{number}", measure.name, intervals(rows, str(measure)), caption)
    if (sheet := summary_sheet(sweep.summary, metrics)).rows:
        full = {short(metric): metric for metric in metrics}
        cells = [
            [name, str(meaning.measure(name, full[metric])), *rest] for name, metric, *rest in sheet.rows
        ]
        yield Table("Every condition", sheet._replace(rows=cells))


def _comparisons(sweep: Sweep, meaning: Meaning) -> Iterator[Block]:
    if len(sweep.comparisons):
        yield (
            "Runs that share seeds are compared in pairs by Wilcoxon's signed-rank test, and others by "
            "Mann-Whitney's. Holm's correction is made within each family. The effect sizes r and A12 are "
            "above 0 and 0.5 where A is larger, whether or not larger is better."
        )
        headings, rows, labels = comparisons_sheet(sweep.comparisons)
        for row, comparison in zip(rows, sweep.comparisons.to_pylist(), strict=True):
            row.insert(labels, meaning.verdict(comparison))
        yield Table(
            "Every comparison", Sheet([*headings[:labels], "verdict", *headings[labels:]], rows, labels + 1)
        )


def _curves(sweep: Sweep, meaning: Meaning, colour: dict[str, str]) -> Iterator[Block]:
    for number, objective in enumerate(pc.unique(sweep.curves["objective"]).to_pylist()):
        own = sweep.curves.filter(pc.field("objective") == objective)
        names = [name for name in pc.unique(own["condition"]).to_pylist() if name in colour]
        drawn = names[:MAX_CURVES]
        shades = colour if len(colour) <= MAX_CURVES else dict(zip(drawn, colours(len(drawn)), strict=True))
        caption = "On training episodes: the mean over runs, in its 95% band."
        caption += _first(MAX_CURVES, len(names))
        for measure, axis in (*(("best", axis) for axis in AXES), ("mean", "generation")):
            part = own.filter((pc.field("measure") == measure) & (pc.field("axis") == axis))
            series = [_band(name, part.filter(pc.field("condition") == name), shades[name]) for name in drawn]
            name = f"{measure}-by-{AXES[axis]}" + f"-{number + 1}" * (number > 0)
            drawing = plot(series, AXES[axis], str(meaning.of_objective(drawn[0], objective)))
            yield Figure(name, f"{measure.title()} {objective} by {AXES[axis]}", drawing, caption)


def _band(name: str, rows: pa.Table, colour: str) -> Series:
    x, mean, low, high = (rows[column].to_numpy() for column in ("x", "mean", "low", "high"))
    return Series(name, x, mean, colour, band=(low, high))


def _runs(sweep: Sweep, metrics: list[str]) -> Iterator[Block]:
    runs = sweep.runs
    columns = list(dict.fromkeys(["condition", "status", "folder", "seed", *metrics]))
    sheet = as_sheet(runs.select(columns).rename_columns(list(map(short, columns)))[:MAX_ROWS])
    caption = "`islands report` on a run's folder writes its own page."
    caption += f" These are the first {MAX_ROWS:,} of {len(runs):,}." * (len(runs) > MAX_ROWS)
    yield Table("Every run", sheet, caption, folded=True)


def _first(most: int, count: int) -> str:
    return f" The first {most} of {count:,} conditions are drawn." * (count > most)
