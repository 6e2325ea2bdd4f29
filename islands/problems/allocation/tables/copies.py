"""A run folder's copy of its table. It holds what was understood, so it is read back as it is."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.files import read_sheet
from islands.problems.allocation.tables.result import ResultTable

COPY = "table.parquet"
_SCHEMA = pa.schema(
    {"dataset": pa.string(), "model": pa.string(), "error": pa.float64(), "time": pa.float64()}
)


def as_copy(table: ResultTable) -> bytes:
    sink = pa.BufferOutputStream()
    metadata = table.metadata | {"islands.unmeasured": table.unmeasured or ""}
    pq.write_table(
        table.rows.select(_SCHEMA.names).replace_schema_metadata(metadata), sink, compression="zstd"
    )
    return sink.getvalue().to_pybytes()


def read_copy(path: Path) -> ResultTable | None:
    """None for any other file."""
    if path.parts[-2:] != ("inputs", COPY) or not (path.parents[1] / "run.json").exists():
        return None
    sheet = read_sheet(path)
    rows = pa.table(sheet.columns, sheet.names)
    if rows.schema != _SCHEMA or not len(rows) or any(column.null_count for column in rows.columns):
        raise InputError(f"{path} is damaged: it is not the copy that the run made")
    columns, units = {name: name for name in sheet.names}, {"error": "as it is", "time": "seconds"}
    return ResultTable(
        rows, str(path), "copy", columns, units, unmeasured=sheet.metadata.get("unmeasured") or None
    )
