"""Numbers as spreadsheets write them: decimal commas, thousands marks and per cent signs."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.raw import RawTable, mask, matches, missing

LOOKS_NUMERIC = r"^[-+\x{2212}]?[.,]?\d[\d.,' \x{a0}\x{202f}\x{2019}]*([eE][-+]?\d+)? ?%?$"
_PLAIN = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_SPACES = r"[' \x{a0}\x{202f}\x{2019}]"
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_OTHER = {".": ",", ",": "."}


def read_numbers(raw: RawTable, columns: Sequence[int]) -> list[np.ndarray]:
    """The columns as floats, NaN where there is no value. Together they settle the decimal mark."""
    values: dict[int, np.ndarray] = {}
    texts: dict[int, pa.Array] = {}
    for column in columns:
        cells = raw.columns[column]
        if pa.types.is_duration(cells.type):
            values[column] = _floats(cells.cast(pa.int64())) / _PER_SECOND[cells.type.unit]
        elif pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            values[column] = _floats(cells)
        else:
            text = raw.text(column)
            texts[column] = pc.if_else(missing(text), None, text)
    try:
        values |= {column: _floats(text) for column, text in texts.items()}
    except pa.ArrowInvalid:
        mark = _decimal_mark(raw, texts)
        values |= {column: _respelled(raw, column, text, mark) for column, text in texts.items()}
    return [values[column] for column in columns]


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _grouped(by: str) -> str:
    """A number in which `by` could be separating thousands."""
    return rf"^[-+]?[1-9]\d{{0,2}}([{by}]\d{{3}})+([{_OTHER[by]}]\d*)?$"


def _decimal_mark(raw: RawTable, texts: dict[int, pa.Array]) -> str:
    proof: dict[str, str] = {}
    doubt = None
    for column, text in texts.items():
        numeric = matches(text, LOOKS_NUMERIC)
        for mark in ".,":
            has = numeric & mask(pc.match_substring(text, mark))
            if mark in proof or not has.any():
                continue
            sure = has & ~matches(text, _grouped(mark))
            if sure.any():
                proof[mark] = raw.cell(column, sure)
            elif mark == ",":
                doubt = raw.cell(column, has)
    if len(proof) == 2:
        other = proof["."].removeprefix(f"{raw.source}, ")
        raise InputError(f"{proof[',']} has a decimal comma, but {other} has a decimal point; use only one")
    if doubt and not proof:
        raise InputError(f"{doubt} is ambiguous: a decimal comma, or thousands? Save it with decimal points")
    return next(iter(proof), ".")


def _respelled(raw: RawTable, column: int, text: pa.Array, mark: str) -> np.ndarray:
    other = _OTHER[mark]
    if mask(pc.match_substring(text, other)).any():
        grouped = matches(text, _grouped(other))
        fraction = mask(pc.match_substring(text, mark))
        # Beside 0,5 a bare 1.234 is as likely a slip of the hand as a thousand.
        why = f"is ambiguous, as the column has {mark!r} for decimals; save it without thousands marks"
        raw.refuse(column, grouped & ~fraction & fraction.any(), why)
        text = pc.if_else(grouped, pc.replace_substring(text, other, ""), text)
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        return _floats(text)
    spaced = matches(text, rf"^[-+]?\d{{1,3}}({_SPACES}\d{{3}})+(\.\d*)?$")
    text = pc.if_else(spaced, pc.replace_substring_regex(text, _SPACES, ""), text)
    text = pc.replace_substring(text, "\u2212", "-")
    # An exponent, not a division, so that 12.3% is the very float that 0.123 is.
    text = pc.replace_substring_regex(text, rf"{_SPACES}?%$", "e-2")
    bad = mask(pc.is_valid(text)) & ~matches(text, _PLAIN)
    raw.refuse(column, bad, "is not a number; correct it, or leave the cell empty")
    return _floats(text)
