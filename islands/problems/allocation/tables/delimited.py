"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.raw import MAX_COLUMNS, Cells, RawTable, as_columns, mask

_SEPARATORS = "\t;,|"  # the first wins a tie, as a comma may be a decimal mark
_HEAD_ROWS, _HEAD_CHARACTERS = 200, 2**20  # where the header is looked for
_MAX_ROW_BYTES = 2**24


class _Header(NamedTuple):
    separator: str
    names: list[str]
    line: int
    merit: tuple[int, int]


def read_delimited(source: str, text: str, known: Callable[[list[str]], int] | None) -> RawTable:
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
    quote, escape = ("'", "\\") if weka else ('"', None)
    columns, lines = _even_rows(body, header, quote, escape) or _any_rows(source, body, header, quote, escape)

    filled = [mask(pc.not_equal(pc.utf8_trim_whitespace(column), "")) for column in columns]
    used = [i for i, name in enumerate(header.names) if name or filled[i].any()]
    rows = np.logical_or.reduce(filled)
    columns = [columns[i] if rows.all() else columns[i].filter(rows) for i in used]
    return RawTable(source, [header.names[i] for i in used], columns, lines[rows])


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


def _even_rows(body: bytes, header: _Header, quote: str, escape: str | None) -> Cells | None:
    """Arrow is fast, but numbers no lines. So this is None unless each line is one whole row."""
    names = [str(i) for i in range(len(header.names))]
    dialect = {"delimiter": header.separator, "quote_char": quote, "escape_char": escape or False}
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_MAX_ROW_BYTES),
            pyarrow.csv.ParseOptions(**dialect, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        if len(table) == body.count(b"\n"):
            return table.columns, np.arange(len(table)) + header.line + 1
    return None


def _any_rows(source: str, body: bytes, header: _Header, quote: str, escape: str | None) -> Cells:
    """Rows may be short, end in empty cells, and have line breaks in their cells."""
    separator, width = header.separator, len(header.names)
    text = io.TextIOWrapper(io.BytesIO(body), "utf-8")
    reader = csv.reader(text, delimiter=separator, quotechar=quote, escapechar=escape, skipinitialspace=True)
    swallowed_row = re.compile(rf"\n([^\n{separator}]*[{separator}]){{{min(width - 1, 100)}}}")
    expected = f"the header (line {header.line}) has {width}"
    expected += "; quote cells that hold a comma, such as decimal commas" if separator == "," else ""

    def rows() -> Iterator[tuple[int, list[str]]]:
        line = header.line + 1
        with suppress(csv.Error):  # at a cell of over 128 KiB
            for cells in reader:
                following = header.line + reader.line_num + 1
                if following > line + 1 and any(map(swallowed_row.search, cells)):
                    break
                if len(cells) > width and any(map(str.strip, cells[width:])):
                    raise InputError(f"{source}, line {line}: {len(cells)} cells, but {expected}")
                yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
                line = following
            else:
                return
        raise InputError(f"{source}, line {line}: a quote is not closed, or a cell is too long")

    return as_columns(rows(), width)
