"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import islice

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.raw import MAX_COLUMNS, RawTable, as_columns

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%]+")
_NOT_PLAIN = re.compile(r"""['"%{\s]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "string"}
MAX_CELLS = 200_000_000  # a small sparse file can stand for a huge table

Lines = Iterator[tuple[int, str]]


def read_arff(source: str, text: Iterator[str]) -> RawTable:
    stripped = enumerate(map(str.strip, text), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    names, kinds, zeros = _header(source, lines)
    rows = ((number, _row(line, zeros, source, number)) for number, line in lines)
    columns, numbers = as_columns(islice(rows, MAX_CELLS // len(names)), len(names))
    if next(lines, None):
        raise InputError(f"{source}: more than {MAX_CELLS:,} values, which is the limit for ARFF")
    return RawTable(source, names, columns, numbers, kinds=kinds)


def unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _header(source: str, lines: Lines) -> tuple[list[str], list[str], list[str]]:
    """Each attribute's name, its kind, and the value that a sparse row leaves out."""
    names: list[str] = []
    kinds: list[str] = []
    zeros: list[str] = []
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        if line.lower().startswith("@data") and names:
            return names, kinds, zeros
        found = _ATTRIBUTE.match(line)
        if not found:
            raise InputError(f"{source}, line {number}: expected '@attribute NAME TYPE', not {line[:60]!r}")
        first, *rest = _TOKEN.findall(found[2])
        kind = "nominal" if first == "{" and rest else _KINDS.get(first.lower())
        if kind is None:
            raise InputError(f"{source}, line {number}: attributes of type {first[:60]!r} cannot be read")
        names.append(unquote(found[1]))
        kinds.append(kind)
        zeros.append(unquote(rest[0]) if kind == "nominal" else "0")
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{source}: more than {MAX_COLUMNS:,} attributes, which is the limit")
    raise InputError(f"{source}: the file is empty, or has no @data line")


def _row(line: str, zeros: list[str], source: str, number: int) -> list[str]:
    if not _NOT_PLAIN.search(line):
        cells = line.split(",")
    else:
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            raise InputError(f"{source}, line {number}: rows with weights cannot be read")
        if tokens[0] == "{":
            return _sparse(tokens, zeros, f"{source}, line {number}")
        cells = _dense(tokens)
    if len(cells) != len(zeros):
        raise InputError(f"{source}, line {number}: {len(cells)} values for {len(zeros)} attributes")
    return cells


def _dense(tokens: list[str]) -> list[str]:
    if "," not in tokens:  # Weka also takes tabs and spaces between values
        return [unquote(token) for token in tokens]
    cells: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            cells.append([])
        else:
            cells[-1].append(unquote(token))
    return [" ".join(words) for words in cells]


def _sparse(tokens: list[str], zeros: list[str], where: str) -> list[str]:
    cells = list(zeros)
    pairs = [token for token in tokens[1:-1] if token != ","]
    places = pairs[::2]
    known = all(re.fullmatch(r"[0-9]{1,9}", place) and int(place) < len(cells) for place in places)
    if tokens[-1] != "}" or len(pairs) % 2 or not known:
        raise InputError(f"{where}: expected {{INDEX VALUE, ...}} with indexes below {len(cells)}")
    for place, value in zip(places, pairs[1::2], strict=True):
        cells[int(place)] = unquote(value)
    return cells
