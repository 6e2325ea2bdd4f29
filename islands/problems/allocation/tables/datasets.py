"""The classification data sets that the table builder trains on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.files import read_raw
from islands.problems.allocation.tables.numbers import LOOKS_NUMERIC, read_numbers
from islands.problems.allocation.tables.raw import RawTable, key, listing, mask, matches, missing

MAX_CLASSES = 100
MAX_INPUT_CELLS = 100_000_000  # rows times inputs, with one input for each nominal value
_CLASS_NAMES = ("class", "target", "label")
_ID_NAMES = ("", "id", "unnamed0", "rowid", "rownames")
_FEW_NUMBERS = 7  # a column with more distinct numbers than this is a measurement
_FEW_ROWS = 20  # in so few, values may all differ by chance


@dataclass(frozen=True)
class Dataset:
    name: str
    target: str
    numeric: np.ndarray  # rows x columns, NaN where missing
    nominal: np.ndarray  # rows x columns of codes; "missing" is a value of its own
    labels: np.ndarray
    ignored: tuple[str, ...]
    unlabelled: int

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def levels(self) -> np.ndarray:
        return self.nominal.max(axis=0) + 1

    @property
    def digest(self) -> str:
        parts = (self.numeric, self.nominal, self.labels)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def describe(self) -> str:
        text = (
            f"{self.name}: {len(self.labels):,} rows, {self.numeric.shape[1]} numeric and "
            f"{self.nominal.shape[1]} nominal attributes, {self.classes} classes in {self.target!r}"
        )
        if self.ignored:
            text += f"; left out as empty, identifiers or free text: {listing(self.ignored)}"
        if self.unlabelled:
            text += f"; {self.unlabelled:,} rows without a class left out"
        return text


def read_dataset(path: Path, target: str | None = None) -> Dataset:
    raw = read_raw(path)
    if not len(raw):
        raise InputError(f"{path}: the data set has no rows")
    if raw.untyped:
        _check_header(raw)
    column = _class_column(raw, target)
    classes = raw.text(column)
    keep = ~_absent(classes)
    labels = _codes(raw, classes.filter(keep))
    _check_classes(raw, column, classes.filter(keep), labels)

    kinds = {i: _kind(raw, i) for i in range(len(raw.names)) if i != column}
    numeric = [i for i, kind in kinds.items() if kind == "numeric"]
    numbers = read_numbers(raw, numeric)
    for i, values in zip(numeric, numbers, strict=True):
        raw.refuse(i, np.abs(values) > 1e150, "is infinite or too large")
    codes = [_codes(raw, raw.text(i).filter(keep)) for i, kind in kinds.items() if kind == "nominal"]
    inputs = len(numbers) + sum(int(values.max()) + 1 for values in codes)
    if not inputs:
        raise InputError(f"{path}: no column but the class {raw.names[column]!r} can be learned from")
    if inputs * len(labels) > MAX_INPUT_CELLS:
        raise InputError(f"{path}: {len(labels):,} rows x {inputs:,} inputs is past {MAX_INPUT_CELLS:,}")
    return Dataset(
        name=path.stem,
        target=raw.names[column],
        numeric=np.array(numbers, np.float64).reshape(-1, len(raw)).T[keep],
        nominal=np.array(codes, np.int64).reshape(-1, len(labels)).T,
        labels=labels,
        ignored=tuple(raw.names[i] for i, kind in kinds.items() if kind == "string"),
        unlabelled=int((~keep).sum()),
    )


def _check_header(raw: RawTable) -> None:
    """UCI's files have none, and their first row must not be taken for one."""
    numbers = matches(pa.array(raw.names), LOOKS_NUMERIC)
    last = len(raw.names) - 1
    class_recurs = mask(pc.equal(raw.text(last), raw.names[last])).any()
    if class_recurs or (numbers.all() and raw.names[:2] != ["0", "1"]):
        raise InputError(
            f"{raw.source}: the header ({listing(raw.names, 5)}) looks like a row of data; "
            "the file needs one row of column names, at the top"
        )


def _class_column(raw: RawTable, target: str | None) -> int:
    if target is not None:
        if (column := raw.find(target)) is None:
            raise InputError(f"{raw.source}: --target {target!r} is not among {listing(raw.names)}")
        return column
    if named := [i for i, name in enumerate(raw.names) if key(name) in _CLASS_NAMES]:
        return raw.only(named, "class", "--target")
    last = len(raw.names) - 1
    if _absent(raw.text(last)).mean() > 0.5:
        raise InputError(
            f"{raw.source}: the last column, {raw.names[last]!r}, is mostly empty; "
            "name the column of classes with --target"
        )
    return last


def _check_classes(raw: RawTable, column: int, cells: pa.Array, labels: np.ndarray) -> None:
    count = len(np.unique(labels))
    declared = raw.kinds is not None and raw.kinds[column] == "nominal"
    fractions = matches(cells, r"^-?\d*[.,]\d*[1-9]\d*$").any()
    if count < 2:
        problem = "fewer than two values"
    elif count > MAX_CLASSES or (not declared and count > max(2, len(labels) // 2)):
        problem = f"{count:,} different values in {len(labels):,} rows"
    elif fractions and not declared:
        problem = "fractions, like a measurement"
    else:
        return
    raise InputError(
        f"{raw.source}: the class column {raw.names[column]!r} holds {problem}; "
        "name the column of classes with --target"
    )


def _absent(cells: pa.Array) -> np.ndarray:
    # "none" and "-" are common names of classes and nominal values.
    return missing(cells) & ~mask(pc.is_in(pc.ascii_lower(cells), pa.array(["none", "-"], cells.type)))


def _codes(raw: RawTable, cells: pa.Array) -> np.ndarray:
    """Values numbered in order of first appearance, so that their spelling does not matter."""
    if raw.kinds is None:
        cells = pc.utf8_lower(pc.utf8_normalize(cells, "NFKC"))
    return pc.if_else(_absent(cells), "", cells).dictionary_encode().indices.to_numpy().astype(np.int64)


def _kind(raw: RawTable, column: int) -> str:
    """Numeric, nominal, or "string" for what cannot be learned from."""
    cells = raw.text(column)
    cells = cells.filter(~missing(cells))
    distinct = pc.unique(cells)
    # Data sets are often sorted by class, so a row number would give the class away.
    if not len(cells) or (key(raw.names[column]) in _ID_NAMES and len(distinct) == len(cells)):
        return "string"
    if raw.kinds is not None:
        return raw.kinds[column]
    numbers = matches(distinct, LOOKS_NUMERIC)
    # A stray word among many numbers is refused when they are read.
    if numbers.all() or (numbers.sum() > _FEW_NUMBERS and numbers.mean() > 0.5):
        return "numeric"
    return "string" if len(distinct) == len(cells) > _FEW_ROWS else "nominal"
