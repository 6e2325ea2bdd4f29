"""Reading a result table from a file, a folder or an Arrow table."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.columns import ColumnMap, parse_columns
from islands.problems.allocation.tables.copies import read_copy
from islands.problems.allocation.tables.files import SUFFIXES, from_arrow, read_raw
from islands.problems.allocation.tables.formats import ASLIB_DESCRIPTION, ASLIB_RUNS, understand
from islands.problems.allocation.tables.matrices import read_matrices
from islands.problems.allocation.tables.names import renamed
from islands.problems.allocation.tables.raw import listing
from islands.problems.allocation.tables.result import ResultTable, RowGroup
from islands.problems.allocation.tables.rows import usable_rows

DEFAULT_TABLE = Path(__file__).with_name("default.parquet")
_UNMEASURED = {
    "error": "only times are measured, so a run's error is its time as a share of the longest",
    "time": "no times are measured, so all runs take equally long",
}


def read_table(
    source: str | Path | pa.Table | None = None, columns: str | Mapping[str, str] | None = None
) -> ResultTable:
    """Read `source`, or the shipped table. `columns` maps roles to columns, as "dataset=A,model=B"."""
    chosen = parse_columns(columns)
    if isinstance(source, pa.Table):
        raw = from_arrow(source, "the table")
        table = usable_rows(raw, understand(raw, chosen, None, False))
    elif source == "":
        raise InputError("the result table's path is empty")
    else:
        path = DEFAULT_TABLE if source is None else Path(source).expanduser()
        if copy := read_copy(path):
            return copy
        table = _read_path(path, chosen)
    if len(table.rows) == table.charged_rows:
        reasons = "; ".join(f"{one.rows:,} with {one.reason}" for one in (*table.charged, *table.left_out))
        raise InputError(f"{table.source}: no usable rows ({reasons})")
    if table.unmeasured:
        table.notes.append(_UNMEASURED[table.unmeasured])
    return _settled(table if table.format == "aslib" else _one_spelling(table))


def _read_path(path: Path, chosen: ColumnMap) -> ResultTable:
    files = _files(path)
    if matrices := read_matrices(files, path, chosen):
        return usable_rows(*matrices)
    parts = []
    for file in files:
        raw = read_raw(file, chosen.count_known)
        parts.append(usable_rows(raw, understand(raw, chosen, file, file != path), file.stem))
    return parts[0] if len(parts) == 1 else _joined(parts, path)


def _files(path: Path) -> list[Path]:
    try:
        if path.name == ASLIB_DESCRIPTION and path.is_file():
            return [path.with_name(ASLIB_RUNS)]
        if not path.is_dir():
            return [path]
        if (path / ASLIB_RUNS).exists():
            return [path / ASLIB_RUNS]
        # Leave out what macOS and office programs put beside a file.
        files = [file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))]
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    files = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not files:
        raise InputError(f"{path}: the folder holds no file that ends in {listing(SUFFIXES)}")
    if len({file.stem for file in files}) < len(files):
        raise InputError(f"{path}: the folder holds one table in two formats; name a single file")
    return files


def _joined(parts: list[ResultTable], folder: Path) -> ResultTable:
    usable = [part for part in parts if len(part.rows) > part.charged_rows] or parts
    for part in usable:
        if _measure(part).casefold() != _measure(usable[0]).casefold():
            raise InputError(
                f"{folder}: its files measure different things: {usable[0].source} has "
                f"{_measure(usable[0])}, but {part.source} has {_measure(part)}"
            )
    return replace(
        usable[0],
        rows=pa.concat_tables([part.rows for part in parts], promote_options="default"),
        source=str(folder),
        left_out=_summed([group for part in parts for group in part.left_out]),
        charged=_summed([group for part in parts for group in part.charged]),
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        metadata={},
    )


def _summed(groups: list[RowGroup]) -> list[RowGroup]:
    sums: dict[str, RowGroup] = {}
    for group in groups:
        earlier = sums.get(group.reason)
        sums[group.reason] = replace(earlier, rows=earlier.rows + group.rows) if earlier else group
    return list(sums.values())


def _measure(table: ResultTable) -> str:
    if table.unmeasured == "error":
        return "only times"
    column = table.columns.get("error") or table.columns.get("accuracy")
    return f"{column!r} ({table.units['error']})" + (" and no times" if table.unmeasured else "")


def _settled(table: ResultTable) -> ResultTable:
    """With the errors that depend on other rows, which may be in other files."""
    error, time, failed = (table.rows[name].to_numpy() for name in ("error", "time", "failed"))
    if table.unmeasured == "error":
        error = np.where(failed, 1.0, time / (time.max() or 1))
    elif table.charged:
        dataset = pc.index_in(table.rows["dataset"], pa.array(table.datasets)).to_numpy()
        worst, best = np.zeros(len(table.datasets)), np.full(len(table.datasets), np.inf)
        np.fmax.at(worst, dataset, error)
        np.minimum.at(best, dataset[~failed], error[~failed])
        worst[worst <= best] = worst.max()  # or failing would be as good as the data set's best run
        error = np.where(failed, worst[dataset], error)
    return replace(table, rows=table.rows.drop_columns("failed").set_column(2, "error", pa.array(error)))


def _one_spelling(table: ResultTable) -> ResultTable:
    """Names that differ only in letter case are one name, spelled as it is most often."""
    rows, notes = table.rows, list(table.notes)
    for column in ("dataset", "model"):
        counts = pc.value_counts(rows[column])
        usual: dict[str, str] = {}
        spelling = {
            name: usual.setdefault(unicodedata.normalize("NFC", name.casefold()), name)
            for name in counts.field(0).take(pc.array_sort_indices(counts.field(1), "descending")).to_pylist()
        }
        if odd := [name for name, right in spelling.items() if name != right]:
            notes.append(f"{listing(odd)} read as {listing(spelling[name] for name in odd)}")
            names = renamed(rows[column].combine_chunks(), spelling.__getitem__)
            rows = rows.set_column(rows.column_names.index(column), column, names)
    return replace(table, rows=rows, notes=notes)
