"""A run folder's copy of its table. It holds what was understood, so it is read back as it is."""

from pathlib import Path

import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.files import as_bytes, read_raw
from islands.problems.allocation.tables.result import ResultTable

COPY = "table.parquet"
_SCHEMA = pa.schema({"dataset": "string", "model": "string", "error": "float64", "time": "float64"})


def as_copy(table: ResultTable) -> bytes:
    metadata = table.metadata | {"islands.unmeasured": table.unmeasured or ""}
    return as_bytes(table.rows.select(_SCHEMA.names).replace_schema_metadata(metadata), ".parquet")


def read_copy(path: Path) -> ResultTable | None:
    """None for any other file."""
    if path.parts[-2:] != ("inputs", COPY) or not (path.parents[1] / "run.json").exists():
        return None
    raw = read_raw(path)
    rows = pa.table(raw.columns, raw.names)
    if rows.schema != _SCHEMA or not len(rows) or any(column.null_count for column in rows.columns):
        raise InputError(f"{path} is damaged: it is not the copy that the run made")
    columns, units = {name: name for name in raw.names}, {"error": "as it is", "time": "seconds"}
    unmeasured = raw.metadata.get("unmeasured") or None
    return ResultTable(rows, str(path), "copy", columns, units, unmeasured=unmeasured)
