"""Reading and writing a table's file, in the format that its suffix names."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.arff import read_arff
from islands.problems.allocation.tables.delimited import read_delimited
from islands.problems.allocation.tables.raw import RawTable

SUFFIXES = (".csv", ".tsv", ".arff", ".parquet")
MAX_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000


def read_raw(path: Path, known: Callable[[list[str]], int] | None = None) -> RawTable:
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


def from_arrow(table: pa.Table, source: str) -> RawTable:
    ours = [item for item in (table.schema.metadata or {}).items() if item[0].startswith(b"islands.")]
    metadata = {name.decode().removeprefix("islands."): value.decode() for name, value in ours}
    rows = np.arange(1, table.num_rows + 1)
    return RawTable(source, table.column_names, table.columns, rows, unit="row", metadata=metadata)


def as_bytes(table: pa.Table, suffix: str) -> bytes:
    sink = pa.BufferOutputStream()
    if suffix == ".parquet":
        pq.write_table(table, sink, compression="zstd")
    else:
        csv.write_csv(table, sink, csv.WriteOptions(delimiter="\t" if suffix == ".tsv" else ","))
    return sink.getvalue().to_pybytes()


def _read_parquet(path: Path) -> RawTable:
    with pq.ParquetFile(path) as file:
        if file.metadata.num_rows > MAX_ROWS:
            raise InputError(f"{path}: more than {MAX_ROWS:,} rows, which is the limit")
        return from_arrow(file.read(), str(path))
