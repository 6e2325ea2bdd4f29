"""Matrices with a row for each data set and a column for each model, one file for each measure."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.columns import ColumnMap, measure_named
from islands.problems.allocation.tables.files import read_raw
from islands.problems.allocation.tables.formats import Layout, time_unit
from islands.problems.allocation.tables.names import unnamed
from islands.problems.allocation.tables.numbers import read_numbers
from islands.problems.allocation.tables.raw import RawTable, listing


def read_matrices(files: list[Path], path: Path, chosen: ColumnMap) -> tuple[RawTable, Layout] | None:
    """The matrices in the folder `path`, or that one and its partner, as a table with a row for each cell."""
    if files == [path]:
        if not measure_named(_measure(path)):
            return None
        files = [path, *sorted(path.parent.glob(f"[!.~]*{path.suffix}"))]
    named = {file: role for file in files if (role := measure_named(_measure(file)))}
    found: dict[bool, tuple[Path, RawTable]] = {}  # by whether it holds times
    for file in named:
        timed = named[file] == "time"
        if timed in found and found[timed][0] == path:
            continue
        raw = read_raw(file, chosen.count_known)
        if chosen.count_known(raw.names) > 1:  # an ordinary table
            if file == path or path.is_dir():
                return None
        elif timed in found:
            raise InputError(f"{found[timed][0]} and {file.name} measure one thing; name the file to read")
        else:
            found[timed] = file, raw
    if len(found) < 2 and not any("matrix" in file.stem.lower() for file, _ in found.values()):
        return None
    if chosen.names:
        raise InputError(f"{path}: a matrix has no columns to choose; its file's name gives the measure")
    files, sheets = (list(part) for part in zip(*(found[timed] for timed in sorted(found)), strict=True))
    raw, notes = _melted(sheets, [_measure(file) for file in files])
    layout = Layout("matrices", {"dataset": 0, "model": 1}, notes=notes)
    layout.roles |= {named[file]: at for at, file in enumerate(files, 2)}
    layout.time_unit = time_unit(raw, layout, chosen)
    return raw, layout


def _measure(file: Path) -> str:
    return re.sub(r"(?i)[\W_]*matrix", "", file.stem)


def _melted(sheets: list[RawTable], measures: list[str]) -> tuple[RawTable, list[str]]:
    """Cells are matched by their names, not by their places."""
    first, notes = sheets[0], ["each row of a matrix is a data set, and each column a model"]
    rows, columns = zip(*map(_places, sheets), strict=True)
    datasets, models = ([name for name in axis[0] if name in axis[-1]] for axis in (rows, columns))
    if not (datasets and models):
        sources = " and ".join(raw.source for raw in sheets)
        raise InputError(f"{sources}: no pair of a data set (a row) and a model (a column) to read")
    if odd := sorted(name for axis in (rows, columns) for name in axis[0].keys() ^ axis[-1].keys()):
        notes.append(f"left out, as only one matrix has them: {listing(odd)}")
    values = [
        np.column_stack(read_numbers(raw, [across[name] for name in models]))[[down[d] for d in datasets]]
        for raw, down, across in zip(sheets, rows, columns, strict=True)
    ]
    ran = ~np.isnan(values).all(axis=0)
    dataset, model = np.nonzero(ran)
    row = np.array([rows[0][name] for name in datasets])[dataset]
    cells = [
        first.text(_labels(first)).take(row),
        pa.array([first.names[columns[0][name]] for name in models]).take(model),
        *(pa.array(one[ran]) for one in values),
    ]
    chunked = [pa.chunked_array([column]) for column in cells]
    names = ["(the rows)", "(the columns)", *measures]
    return RawTable(first.source, names, chunked, first.lines[row], first.unit), notes


def _labels(raw: RawTable) -> int:
    """The column of data sets. pandas leaves it unnamed in CSV, and puts it last in Parquet."""
    unheaded = [i for i, name in enumerate(raw.names) if not name]
    texts = [i for i, column in enumerate(raw.columns) if not pa.types.is_floating(column.type)]
    return (unheaded or texts or [0])[0]


def _places(raw: RawTable) -> tuple[dict[str, int], dict[str, int]]:
    """Where each data set is, and each model."""
    rows: dict[str, int] = {}
    labels = _labels(raw)
    names = raw.text(labels)
    for row, (name, absent) in enumerate(zip(names.to_pylist(), unnamed(raw, names), strict=True)):
        name = re.sub(r"^0+(?=\d+$)", "", name)  # Oboe pads its numbers, and a spreadsheet undoes that
        if absent or rows.setdefault(name.casefold(), row) != row:
            raise InputError(f"{raw.where(row)}: a matrix's row must start with a data set of its own")
    columns = {name.casefold(): i for i, name in enumerate(raw.names) if i != labels and name}
    if len(columns) < len(raw.names) - 1:
        raise InputError(f"{raw.source}: each column of a matrix must name a model of its own")
    return rows, columns
