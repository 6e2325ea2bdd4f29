"""Opening a file of any format that we read."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.arff import read_arff
from islands.problems.allocation.tables.delimited import read_delimited
from islands.problems.allocation.tables.sheet import Sheet

SUFFIXES = (".csv", ".tsv", ".arff", ".parquet")
MAX_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000


def read_sheet(path: Path, known: Callable[[list[str]], int] | None = None) -> Sheet:
    """`known` counts the names in a row that the caller expects, to tell the header from a title."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES >> 30} GiB, which is the limit")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError(f"{path}: workbooks cannot be read; save the sheet as CSV")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        with path.open(encoding="utf-8-sig") as text:
            if path.suffix.lower() == ".arff":
                return read_arff(str(path), text)
            return read_delimited(str(path), text.read(), known)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def sheet_of(table: pa.Table, source: str) -> Sheet:
    stored = (table.schema.metadata or {}).items()
    metadata = {
        name.decode().removeprefix("islands."): value.decode()
        for name, value in stored
        if name.startswith(b"islands.")
    }
    rows = np.arange(1, table.num_rows + 1)
    return Sheet(source, table.column_names, table.columns, rows, unit="row", metadata=metadata)


def _read_parquet(path: Path) -> Sheet:
    with pq.ParquetFile(path) as file:
        if file.metadata.num_rows > MAX_ROWS:
            raise InputError(f"{path}: more than {MAX_ROWS:,} rows, which is the limit")
        return sheet_of(file.read(), str(path))
