"""A stored sweep. Reading one runs no code: it is all Parquet and JSON."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from islands.evaluators.errors import InputError
from islands.results.folder import SWEEP, is_sweep
from islands.storage.files import read_json
from islands.storage.places import named
from islands.storage.storage import Storage, Stored

if TYPE_CHECKING:
    from islands.results.run import Run

FORMAT = 1
DESCRIPTION = SWEEP


def read_description(folder: Path) -> dict[str, Any]:
    if not is_sweep(folder):
        raise InputError(f"{folder} is not a sweep's folder: it has no {DESCRIPTION}")
    description = read_json(folder / DESCRIPTION)
    found = description.get("format") if isinstance(description, dict) else None
    if found != FORMAT:
        raise InputError(f"{folder / DESCRIPTION} has format {found}, and this version reads {FORMAT}")
    return description


class Sweep(Stored):
    """`runs`, `summary`, `comparisons` and `curves` are Arrow tables. `outcome` is summary.json."""

    def __init__(self, folder: str | Path | Storage) -> None:
        super().__init__(folder)
        self.description = read_description(self.folder)
        self.outcome: dict[str, Any] = read_json(self.folder / "summary.json")

    def __repr__(self) -> str:
        return f"Sweep({named(self.folder)!r}, {self.outcome['status']}, runs: {self.outcome['runs']})"

    @cached_property
    def runs(self) -> pa.Table:
        """A row for each run."""
        return self._table("runs")

    @cached_property
    def summary(self) -> pa.Table:
        """A row for each condition and metric."""
        return self._table("summary")

    @cached_property
    def comparisons(self) -> pa.Table:
        return self._table("comparisons")

    @cached_property
    def curves(self) -> pa.Table:
        return self._table("curves")

    def run(self, condition: str, seed: int) -> "Run":
        from islands.results.run import Run

        for own in self.description["conditions"]:
            if own["name"] == condition and seed in own["seeds"]:
                return Run(self.storage, self.folder / own["folder"] / f"seed-{seed}")
        raise InputError(f"{self.folder} has no run of `{condition}` with seed {seed}")

    def _table(self, name: str) -> pa.Table:
        path = self.folder / f"{name}.parquet"
        if not path.exists():
            raise InputError(f"{self.folder} has no {path.name} yet; run the sweep again to finish it")
        try:
            return pq.ParquetFile(path).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
