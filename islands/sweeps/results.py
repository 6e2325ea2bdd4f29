"""Writes what a sweep is, and its tables. The tables can always be made again from the run folders."""

import json
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from islands.results.folder import FORMAT, SWEEP, read_versioned
from islands.results.tables import write_table
from islands.storage.files import write_atomically, write_json
from islands.sweeps import analysis
from islands.sweeps.curves import curves
from islands.sweeps.design import Design
from islands.views import typeset


def describe(folder: Path, design: Design, left: int) -> None:
    conditions = [
        {
            "name": condition.name,
            "folder": condition.folder(0).rpartition("/")[0],
            "seeds": condition.seeds,
            "factors": json.loads(json.dumps(condition.factors, default=str)),
        }
        for condition in design.conditions
    ]
    description = {"conditions": conditions, "metrics": design.metrics, "compare": design.families}
    write_json(folder / SWEEP, {"format": FORMAT} | description)
    # So the summary is true even if the process is killed.
    runs = {"finished": design.runs - left, "waiting": left}
    write_json(folder / "summary.json", {"format": FORMAT, "status": "interrupted", "runs": runs})


def tabulate(folder: Path, say: Callable[[str], None], seconds: dict[str, float]) -> None:
    began, description = time.monotonic(), read_versioned(folder / SWEEP)
    runs, samples = analysis.read_runs(folder, description)
    rows = runs.select(["condition", "status", "score", "host"]).to_pylist()
    scores = {row["condition"]: row["score"] for row in rows if row["score"]}
    description = analysis.with_full_names(description, samples)
    analysis.warn_of_unknown(description, samples, say)
    samples, notes = analysis.without_gaps(description, runs, samples)
    for note in notes:
        say(note)
    tables = {
        "runs": runs,
        "summary": analysis.summarise(samples),
        "comparisons": analysis.compare(description, samples, scores),
        "curves": curves(folder, runs),
    }
    for name, table in tables.items():
        write_table(folder / f"{name}.parquet", table)
        write_atomically(folder / "tables" / f"{name}.csv", typeset.as_csv(table).encode())
    metrics = analysis.headline_metrics(description, samples)
    sheets = {
        "summary": typeset.summary_sheet(tables["summary"], metrics),
        "comparisons": typeset.comparisons_sheet(tables["comparisons"]),
    }
    for name, sheet in sheets.items():
        write_atomically(folder / "tables" / f"{name}.md", typeset.as_markdown(sheet).encode())
        write_atomically(folder / "tables" / f"{name}.tex", typeset.as_latex(sheet).encode())
    counts = Counter(row["status"] for row in rows)
    unfinished = counts["interrupted"] or counts["waiting"]
    outcome = {
        "format": FORMAT,
        "status": "interrupted" if unfinished else "failed" if counts["failed"] else "finished",
        "runs": dict(counts),
        "hosts": len({row["host"] for row in rows} - {None}),
        "metrics": metrics,
        "notes": notes,
        "seconds": seconds | {"tables": time.monotonic() - began},
    }
    write_json(folder / "summary.json", outcome)
