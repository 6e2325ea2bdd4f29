"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.sheet import MAX_COLUMNS, Sheet, mask

_SEPARATORS = "\t;,|"  # the first wins a tie, as a comma may be a decimal mark
_HEAD_ROWS, _HEAD_CHARACTERS = 200, 2**20  # where the header is looked for
_MAX_ROW_BYTES = 2**24


@dataclass
class _Header:
    separator: str
    names: list[str]
    line: int
    merit: tuple[int, int]


def read_delimited(source: str, text: str, known: Callable[[list[str]], int] | None) -> Sheet:
    head = text[:_HEAD_CHARACTERS]
    if not head.strip():
        raise InputError(f"{source}: the file is empty")
    if "\0" in head:
        raise InputError(f"{source}: holds NUL bytes, so it is not plain text; save it as CSV in UTF-8")
    found = [header for separator in _SEPARATORS if (header := _header(head, separator, known))]
    if not found:
        raise InputError(f"{source}: found no header with commas, semicolons or tabs between its names")
    header = max(found, key=lambda header: header.merit)
    if len(header.names) > MAX_COLUMNS:
        raise InputError(f"{source}: more than {MAX_COLUMNS:,} columns, which is the limit")
    start = 0
    for _ in range(header.line):
        start = text.find("\n", start) + 1 or len(text)
    body = f"{text[start:]}\n".encode()
    del text
    # Weka quotes with ' and escapes with \, until a spreadsheet saves its file again.
    cell_start = rf"(^|\n|{re.escape(header.separator)})"
    weka = "key_scheme" in map(str.lower, header.names) and not re.search(cell_start + '"', head)
    columns, lines = _cells(source, body, header, "'" if weka else '"')

    filled = [mask(pc.not_equal(pc.utf8_trim_whitespace(column), "")) for column in columns]
    used = [i for i, name in enumerate(header.names) if name or filled[i].any()]
    rows = np.logical_or.reduce(filled)
    columns = [columns[i] if rows.all() else columns[i].filter(rows) for i in used]
    return Sheet(source, [header.names[i] for i in used], columns, lines[rows])


def _header(head: str, separator: str, known: Callable[[list[str]], int] | None) -> _Header | None:
    """The row with the most expected names or, failing that, the first that is as wide as the data."""
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=separator != "\t")
    rows = []
    with suppress(csv.Error):  # a wrong separator can make one endless cell
        for cells in islice(reader, _HEAD_ROWS):
            cells = [cell.strip() for cell in cells]
            if sum(map(bool, cells)) > 1:
                rows.append((cells, reader.line_num, max(i for i, cell in enumerate(cells) if cell)))
    if not rows:
        return None
    usual, count = max(Counter(width for _, _, width in rows).items(), key=lambda item: item[::-1])
    scores = [known(cells) if known else 0 for cells, _, _ in rows]
    if max(scores) > 1:
        names, line, _ = rows[scores.index(max(scores))]
        return _Header(separator, names, line, (max(scores), count))
    names, line, _ = next(row for row in rows if row[2] >= usual)
    return _Header(separator, names, line, (0, count))


def _cells(source: str, body: bytes, header: _Header, quote: str) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns as text, and each row's line."""
    names = [str(i) for i in range(len(header.names))]
    escape = "\\" if quote == "'" else None
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_MAX_ROW_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            quote_char=quote,
            escape_char=escape or False,
            newlines_in_values=True,
            ignore_empty_lines=False,  # so that rows can be counted back to lines
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    surplus = np.zeros(len(table) + len(ragged), np.int64)
    if ragged:
        dialect = {"delimiter": header.separator, "quotechar": quote, "escapechar": escape}
        table = _with_ragged(table, ragged, dialect, surplus)
    lines = np.arange(len(table)) + header.line + 1
    if body.count(b"\n") > len(table) or surplus.any():
        lines += _lines_within_cells(source, table, header, lines)
    if surplus.any():
        row = np.flatnonzero(surplus)[0]
        hint = "; quote cells that hold a comma, such as decimal commas" if header.separator == "," else ""
        raise InputError(
            f"{source}, line {lines[row]}: {surplus[row]} cells, but the header (line {header.line}) "
            f"has {len(names)}{hint}"
        )
    return table.columns, lines


def _with_ragged(
    table: pa.Table, ragged: dict[int, str], dialect: dict[str, Any], surplus: np.ndarray
) -> pa.Table:
    """Put back rows with too few or too many cells, and note in `surplus` those that would lose some."""
    width = table.num_columns
    parts, items = [table], iter(ragged.items())
    while batch := list(islice(items, 100_000 // width + 1)):
        rows = []
        for place, text in batch:
            # The csv module refuses longer cells; only a quote that is never closed makes one.
            cut = text[: csv.field_size_limit()]
            cells = next(csv.reader([cut], skipinitialspace=True, **dialect), [])
            if any(cell.strip() for cell in cells[width:]):
                surplus[place] = len(cells)
            rows.append((cells + [""] * width)[:width])
        parts.append(pa.table(list(zip(*rows, strict=True)), schema=table.schema))
    regular = np.delete(np.arange(len(surplus)), list(ragged))
    return pa.concat_tables(parts).take(np.argsort(np.append(regular, list(ragged)), kind="stable"))


def _lines_within_cells(source: str, table: pa.Table, header: _Header, lines: np.ndarray) -> np.ndarray:
    """How far line breaks in cells have pushed each row down. Refuses a cell that has swallowed rows."""
    breaks = np.zeros(len(table), np.int64)
    swallowed = np.zeros(len(table), bool)
    a_row = rf"\n([^\n]*[{header.separator}]){{{min(table.num_columns - 1, 100)}}}"
    for column in table.columns:
        counts = pc.count_substring(column, "\n").to_numpy()
        if counts.any():
            breaks += counts
            swallowed |= mask(pc.match_substring_regex(column, a_row))
    shift = np.cumsum(breaks) - breaks
    if swallowed.any():
        raise InputError(f"{source}, line {(lines + shift)[swallowed.argmax()]}: a quote is not closed")
    return shift
