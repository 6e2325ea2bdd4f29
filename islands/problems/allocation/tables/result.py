"""A result table, with what was understood of its source."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class RowGroup:
    """Rows that were left out, or charged as failed, for one reason."""

    reason: str
    rows: int
    first: str  # the file and line of the first of them
    failed: bool  # a run that gave no result, and not a row that is no run at all


@dataclass(frozen=True)
class ResultTable:
    """`rows` has dataset, model, error (lower is better), time (seconds) and perhaps parameters."""

    rows: pa.Table
    source: str
    format: str
    columns: dict[str, str]  # the source's column for each role
    units: dict[str, str]  # how error and time were got from those columns
    left_out: list[RowGroup] = field(default_factory=list)
    charged: list[RowGroup] = field(default_factory=list)  # failed runs that are among `rows`
    unmeasured: str | None = None  # "error" or "time", where the source has only the other
    notes: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)  # method, plan and credits of a built table

    @cached_property
    def datasets(self) -> list[str]:
        return sorted(pc.unique(self.rows["dataset"]).to_pylist())

    @cached_property
    def models(self) -> list[str]:
        return sorted(pc.unique(self.rows["model"]).to_pylist())

    @property
    def failed_rows(self) -> int:
        return self.charged_rows + sum(group.rows for group in self.left_out if group.failed)

    @property
    def charged_rows(self) -> int:
        return sum(group.rows for group in self.charged)

    @cached_property
    def coverage(self) -> dict[str, dict[str, int]]:
        """Usable rows by data set, then model. A pair with none is absent."""
        counts = self.rows.group_by(["dataset", "model"]).aggregate([([], "count_all")])
        coverage: dict[str, dict[str, int]] = {name: {} for name in self.datasets}
        for pair in counts.sort_by("model").to_pylist():
            coverage[pair["dataset"]][pair["model"]] = pair["count_all"]
        return coverage

    @cached_property
    def digest(self) -> str:
        """A hash of all that a simulation sees: each row's data set, model, error and time, in order."""
        digest = hashlib.sha256(json.dumps([self.datasets, self.models]).encode())
        for column, names in (("dataset", self.datasets), ("model", self.models)):
            digest.update(pc.index_in(self.rows[column], pa.array(names)).to_numpy().astype("<i4").tobytes())
        for column in ("error", "time"):
            digest.update(self.rows[column].to_numpy().astype("<f8").tobytes())
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        """What was understood, ready for JSON."""
        return {
            "source": self.source,
            "format": self.format,
            "rows": len(self.rows),
            "failed_rows": self.failed_rows,
            "charged_rows": self.charged_rows,
            "unmeasured": self.unmeasured,
            "datasets": self.datasets,
            "models": self.models,
            "columns": self.columns,
            "units": self.units,
            "ranges": {name: pc.min_max(self.rows[name]).as_py() for name in ("error", "time")},
            "coverage": self.coverage,
            "left_out": [asdict(group) for group in self.left_out],
            "charged": [asdict(group) for group in self.charged],
            "notes": self.notes,
            "metadata": self.metadata,
            "digest": self.digest,
        }
