"""The page of a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from islands.reports.document import MAX_ROWS, write_page
from islands.sweeps.stored import Sweep
from islands.views.charts import Interval, Series, colours, intervals, plot
from islands.views.page import Block, Figure, Page, Table
from islands.views.typeset import comparisons_sheet, short, summary_sheet
from islands.views.view import as_sheet

MAX_CURVES = 16  # conditions in one figure
MAX_CONDITIONS = 60
MAX_METRICS = 16
MAX_SAMPLES = 50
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
    sections = {
        "Results": [*_results(sweep, metrics, colour)],
        "Comparisons": [*_comparisons(sweep)],
        "Learning": [*_curves(sweep, colour)],
        "Runs": [*_runs(sweep, metrics)],
    }
    page = Page(folder.resolve().name, "sweep", outcome["status"], facts, notes, sections)
    return write_page(page, folder, formats)


def _results(sweep: Sweep, metrics: list[str], colour: dict[str, str]) -> Iterator[Block]:
    if len(metrics) > MAX_METRICS:
        yield f"The first {MAX_METRICS} of {len(metrics):,} metrics are drawn."
    for number, metric in enumerate(metrics[:MAX_METRICS], 1):
        runs = sweep.runs.group_by("condition").aggregate([(metric, "list")])
        samples = dict(zip(runs["condition"].to_pylist(), runs[f"{metric}_list"].to_pylist(), strict=True))
        found = sweep.summary.filter(pc.field("metric") == metric).to_pylist()
        rows = [
            Interval(name, row["mean"], row["low"], row["high"], colour[name], samples[name][:MAX_SAMPLES])
            for row in found[:MAX_CONDITIONS]
            if (name := row["condition"]) in colour
        ]
        caption = f"Means over runs, with 95% intervals. Small dots are runs, up to {MAX_SAMPLES}."
        if rows:
            caption += _first(MAX_CONDITIONS, len(found))
            yield Figure(f"metric-{number}", short(metric), intervals(rows, short(metric)), caption)
    if (sheet := summary_sheet(sweep.summary, metrics)).rows:
        yield Table("Every condition", sheet)


def _comparisons(sweep: Sweep) -> Iterator[Block]:
    if len(sweep.comparisons):
        yield (
            "Runs that share seeds are compared in pairs by Wilcoxon's signed-rank test, and others by "
            "Mann-Whitney's. Holm's correction is made within each family. The effect sizes r and A12 are "
            "above 0 and 0.5 where A is larger, whether or not larger is better."
        )
        yield Table("", comparisons_sheet(sweep.comparisons))


def _curves(sweep: Sweep, colour: dict[str, str]) -> Iterator[Block]:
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
            drawing = plot(series, AXES[axis], f"{measure} {objective}")
            yield Figure(name, f"{measure.title()} {objective} by {AXES[axis]}", drawing, caption)


def _band(name: str, rows: pa.Table, colour: str) -> Series:
    x, mean, low, high = (rows[column].to_numpy() for column in ("x", "mean", "low", "high"))
    return Series(name, x, mean, colour, band=(low, high))


def _runs(sweep: Sweep, metrics: list[str]) -> Iterator[Block]:
    runs = sweep.runs
    if len(failed := runs.filter(pc.field("status") == "failed")):
        yield Table("Failed runs", as_sheet(failed.select(["folder", "error"])))
    columns = list(dict.fromkeys(["condition", "status", "folder", "seed", *metrics]))
    sheet = as_sheet(runs.select(columns).rename_columns(list(map(short, columns)))[:MAX_ROWS])
    caption = "`islands report` on a run's folder writes its own page."
    caption += f" These are the first {MAX_ROWS:,} of {len(runs):,}." * (len(runs) > MAX_ROWS)
    yield Table("Every run", sheet, caption, folded=True)


def _first(most: int, count: int) -> str:
    return f" The first {most} of {count:,} conditions are drawn." * (count > most)
