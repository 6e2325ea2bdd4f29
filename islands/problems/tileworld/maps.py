"""Map text, and the default layout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from islands.evaluators.errors import InputError
from islands.evaluators.files import read_text

FLOOR, OBSTACLE, TILE, HOLE, AGENT = range(5)
SYMBOLS = ".#TO^>v<"  # an agent's symbol is AGENT plus its heading: north, east, south, west
MAX_SIDE = 1000

DEFAULT_LAYOUT = """\
######################
#....................#
#....................#
#....................#
#.............#....#.#
#....#.#...#.........#
#....................#
#.#........#.........#
#............#.......#
#....................#
#....................#
#....................#
#...#...........#....#
#....#...#...........#
#..#...##............#
#....................#
#..#....#............#
#........#...........#
#....................#
#................#...#
#....#...............#
######################
"""


@dataclass(frozen=True)
class Map:
    cells: np.ndarray  # [row, column]: a position in SYMBOLS

    def count(self, kind: int) -> int:
        return int((np.minimum(self.cells, AGENT) == kind).sum())

    def text(self) -> str:
        return "".join("".join(SYMBOLS[cell] for cell in row) + "\n" for row in self.cells)


def parse_map(text: str, source: str = "the map") -> Map:
    """Letter case, empty lines and spaces around or between cells do not matter."""
    codes = {symbol.lower(): code for code, symbol in enumerate(SYMBOLS)}
    rows: list[list[int]] = []
    for number, line in enumerate(text.splitlines(), 1):
        symbols = "".join(line.split())
        if not symbols:
            continue
        if len(symbols) > MAX_SIDE or len(rows) == MAX_SIDE:
            raise InputError(f"{source}, line {number}: a map has at most {MAX_SIDE} rows and columns")
        if unknown := [symbol for symbol in symbols if symbol.lower() not in codes]:
            known = " ".join(SYMBOLS)
            raise InputError(f"{source}, line {number}: {unknown[0]!r} is not a map symbol ({known})")
        if rows and len(symbols) != len(rows[0]):
            raise InputError(
                f"{source}, line {number}: the map is ragged: "
                f"this row has {len(symbols)} cells and the first has {len(rows[0])}"
            )
        rows.append([codes[symbol.lower()] for symbol in symbols])
    if not rows:
        raise InputError(f"{source} is empty")
    return Map(np.array(rows, np.uint8))


def read_map(path: Path) -> Map:
    return parse_map(read_text(path, limit=4 * MAX_SIDE**2), str(path))


def walled(width: int, height: int) -> Map:
    """An empty room. The sizes include its wall, as the default layout's 22 x 22 does."""
    return Map(np.pad(np.full((height - 2, width - 2), FLOOR, np.uint8), 1, constant_values=OBSTACLE))
