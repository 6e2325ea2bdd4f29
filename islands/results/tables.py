"""The Parquet files of runs and sweeps."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from islands.evaluators.errors import InputError
from islands.results.folder import FORMAT
from islands.storage.files import write_atomically


def write_table(path: Path, columns: dict[str, Any] | pa.Table) -> None:
    write_atomically(path, as_parquet(columns))


def as_parquet(columns: dict[str, Any] | pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    table = pa.table(columns).replace_schema_metadata({"islands.format": str(FORMAT)})
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def as_records(table: pa.Table, columns: np.dtype) -> np.ndarray:
    rows = np.zeros(len(table), columns)
    for name in columns.names or ():
        rows[name] = table[name]
    return rows


def stored_table(name: str, columns: np.dtype | None = None) -> cached_property[pa.Table]:
    """An attribute that reads NAME.parquet on first use, through its owner's `_result`.

    With `columns`, it is empty where the run has no such file.
    """

    def read(owner: Any) -> pa.Table:
        if columns and f"{name}.parquet" not in owner._files:
            return pa.table({column: np.zeros(0, columns[column]) for column in columns.names or ()})
        try:
            return pq.ParquetFile(pa.BufferReader(owner._result(f"{name}.parquet"))).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{owner.folder / name}.parquet is damaged: {error}") from None

    return cached_property(read)
