"""A file's cells before they are given a meaning."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError

MAX_COLUMNS = 20_000
_MISSING = ["", "?", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"]
Cells = tuple[list[pa.ChunkedArray], np.ndarray]  # columns of text, and each row's line


def as_columns(rows: Iterable[tuple[int, list[str]]], width: int) -> Cells:
    """Of rows with their lines. Python's strings are large, so few of them live at once."""
    chunks, lines, cells = [], array("q"), []
    for line, row in rows:
        lines.append(line)
        cells += row
        if len(cells) > 20_000:
            chunks.append(pa.array(cells, pa.large_string()))
            cells = []
    flat = pa.concat_arrays([*chunks, pa.array(cells, pa.large_string())])
    return [pa.chunked_array([flat[i::width]]) for i in range(width)], np.array(lines)


def key(name: str) -> str:
    """A column's name without what people vary: letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def listing(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def mask(flags: pa.Array) -> np.ndarray:
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(cells, pattern))


def missing(cells: pa.Array) -> np.ndarray:
    """Which text cells hold one of the usual ways to write "no value"."""
    return mask(pc.is_in(pc.ascii_lower(cells), pa.array(_MISSING, cells.type)))


@dataclass
class RawTable:
    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray  # where each row is in the file
    unit: str = "line"
    kinds: list[str] | None = None  # numeric, nominal or string, where the file declares them
    metadata: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def untyped(self) -> bool:
        """Whether it is CSV or its kin, which declare nothing."""
        return self.kinds is None and self.unit == "line"

    def where(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def cell(self, column: int, rows: np.ndarray) -> str:
        """For a message: where the first of the flagged rows is, and what it has in the column."""
        row = int(rows.argmax())
        return f"{self.where(row)}: {self.text(column)[row].as_py()[:60]!r} in column {self.names[column]!r}"

    def refuse(self, column: int, rows: np.ndarray, why: str) -> None:
        if rows.any():
            raise InputError(f"{self.cell(column, rows)} {why}")

    def only(self, columns: list[int], role: str, option: str = "") -> int:
        """The one column that could have the role. Among several, the user must choose."""
        if len(columns) > 1:
            names, option = listing(self.names[i] for i in columns), option or f"--columns {role}=NAME"
            raise InputError(f"{self.source}: any of {names} could be the {role}; choose with {option}")
        return columns[0]

    def find(self, name: str) -> int | None:
        """The column of that name; the exact spelling wins over a loose one."""
        found = [i for i, own in enumerate(self.names) if own == name]
        found = found or [i for i, own in enumerate(self.names) if key(own) == key(name) != ""]
        if len(found) > 1:
            raise InputError(f"{self.source}: {len(found)} columns are named {name!r}; rename all but one")
        return found[0] if found else None

    def text(self, column: int) -> pa.Array:
        """A column as trimmed text; an absent value is the empty string."""
        try:
            cells = self.columns[column].cast(pa.large_string()).combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise InputError(
                f"{self.source}: column {self.names[column]!r} holds {self.columns[column].type}, "
                "not text or numbers"
            ) from None
        return pc.utf8_trim_whitespace(pc.fill_null(cells, ""))
