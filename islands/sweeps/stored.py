"""A stored sweep. Reading one runs no code: it is all Parquet and JSON."""

from pathlib import Path
from typing import Any

from islands.evaluators.errors import InputError
from islands.results import html
from islands.results.folder import SUMMARY, SWEEP, read_versioned
from islands.results.run import Run
from islands.results.tables import stored_table
from islands.storage.files import read_json
from islands.storage.places import named
from islands.storage.storage import Storage, Stored
from islands.views.typeset import comparisons_sheet, summary_sheet


class Sweep(Stored):
    """`outcome` is summary.json. The other results are Arrow tables."""

    runs = stored_table("runs")  #: a row for each run
    summary = stored_table("summary")  #: a row for each condition and metric
    comparisons = stored_table("comparisons")
    curves = stored_table("curves")

    def __init__(self, folder: str | Path | Storage) -> None:
        super().__init__(folder)
        if not (self.folder / SWEEP).is_file():
            raise InputError(f"{named(self.folder)} is not a sweep's folder: it has no {SWEEP}")
        self.description = read_versioned(self.folder / SWEEP)
        self.outcome: dict[str, Any] = read_json(self.folder / SUMMARY)

    def __repr__(self) -> str:
        return f"Sweep({named(self.folder)!r}, {self.outcome['status']}, runs: {self.outcome['runs']})"

    def _repr_html_(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.outcome["runs"].items())
        parts = [html.heading(f"{named(self.folder)}: {self.outcome['status']}. Runs: {counts}")]
        if "metrics" in self.outcome:  # it has its tables
            sheets = summary_sheet(self.summary, self.outcome["metrics"]), comparisons_sheet(self.comparisons)
            parts += map(html.table, sheets)
        return html.whole(parts)

    def run(self, condition: str, seed: int) -> Run:
        for own in self.description["conditions"]:
            if own["name"] == condition and seed in own["seeds"]:
                return Run(self.storage, self.folder / own["folder"] / f"seed-{seed}")
        raise InputError(f"{self.folder} has no run of `{condition}` with seed {seed}")

    def _result(self, name: str) -> bytes:
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder} has no {name} yet; run the sweep again to finish it")
        return (self.folder / name).read_bytes()
