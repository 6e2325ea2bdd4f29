"""The tile-world's board, and what its names mean."""

import colorsys
from functools import lru_cache

import numpy as np

from islands.problems.tileworld.maps import HOLE, OBSTACLE, TILE
from islands.problems.tileworld.world import World
from islands.views.charts import SIZE, WIDTH
from islands.views.drawing import GRID, INK, Dot, Drawing, Shape, Text, box, pointer
from islands.views.presentation import Presentation

#: Uncompiled, a turn looks at every tile and hole, and a picture at every cell. These bound that work.
MAX_LOOKS, MAX_CELLS = 64_000, 4_000_000
STONE, AMBER = "#94a3b8", "#e69f00"


class Board(Presentation):
    legend = (
        "Orange squares are tiles, discs are holes, and grey cells are obstacles. Each agent has its number, "
        "and points forward. The one whose turn it is has a frame."
    )
    terms = {
        "JF": "What is in the cell in front",
        "JB": "What is in the cell behind",
        "JL": "What is in the cell to the left",
        "JR": "What is in the cell to the right",
        "TD": "The direction of the nearest tile",
        "HD": "The direction of the nearest hole",
        "THD": "The direction from the nearest tile to its nearest hole",
        "STD": "The direction of the second nearest tile",
        "LAST": "The agent's last action",
        "BEFORE": "The action before that",
        "UNCHANGED": "Whether the agent sees what it saw before its last action",
        "MF": "Move forward, pushing a tile if one is there",
        "TL": "Turn left",
        "TR": "Turn right",
        "ST": "Stay",
        "tiles": "Tiles dropped into holes",
        "shaped": "Tiles dropped, plus a little for pushing tiles towards holes",
        "planner": "Sees the whole map, and takes the fewest actions to the next drop",
    }

    def most_turns(self, world: World) -> int:
        return max(1, min(1000, MAX_LOOKS // world.tiles.shape[1], MAX_CELLS // len(world.grid)))

    def can_draw(self, world: World) -> bool:
        return max(world.width, world.height) <= 128

    def picture(self, world: World, agent: int) -> Drawing:
        side = min(48, (WIDTH - 4) / max(world.width, world.height))
        cells = world.grid.reshape(world.height + 2, -1)[1:-1, 1 : world.width + 1]
        shapes = _ground(np.where(cells <= HOLE, cells, 0).tobytes(), world.width, side).copy()
        size = max(side, 16)
        for number in np.flatnonzero(~world.fallen).tolist():
            row, column = divmod(int(world.cell[number]), 1 << world.shift)
            x, y = (column - 0.5) * side + 2, (row - 0.5) * side + 2
            shapes.append(pointer(x, y, size, int(world.heading[number]), _colour(number, world.agents)))
            shapes.append(Text(x, y, str(number), size=SIZE, colour="#fff"))
            if number == agent:
                shapes.append(
                    box(x - 0.7 * size, y - 0.7 * size, 1.4 * size, 1.4 * size, colour=INK, width=1.5)
                )
        return Drawing(world.width * side + 4, world.height * side + 4, shapes)


@lru_cache(1)
def _ground(cells: bytes, width: int, side: float) -> list[Shape]:
    shapes: list[Shape] = [box(2, 2, width * side, len(cells) // width * side, GRID, opacity=0.5)]
    for cell in np.flatnonzero(np.frombuffer(cells, np.uint8)).tolist():
        x, y = cell % width * side + 2, cell // width * side + 2
        if cells[cell] == OBSTACLE:
            shapes.append(box(x, y, side, side, STONE, colour=STONE, width=0.5))
        elif cells[cell] == TILE:
            shapes.append(box(x + 0.18 * side, y + 0.18 * side, 0.64 * side, 0.64 * side, AMBER))
        else:
            shapes.append(Dot(x + side / 2, y + side / 2, 0.33 * side, INK))
    return shapes


def _colour(number: int, count: int) -> str:
    """Each its own, and dark enough for a white number."""
    return "#" + bytes(int(255 * part) for part in colorsys.hsv_to_rgb(0.58 + number / count, 0.9, 0.6)).hex()
