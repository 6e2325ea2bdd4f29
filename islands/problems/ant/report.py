"""The ant on its trail, and what its names mean."""

import numpy as np

from islands.problems.ant.environment import Ant
from islands.views.charts import BLUE, GREEN, WIDTH
from islands.views.drawing import GRID, Drawing, Shape, box, pointer
from islands.views.presentation import Presentation


class Trail(Presentation):
    legend = "Green squares are the food that is left. The ant points forward, and the edges wrap."
    terms = {
        "food ahead": "Whether the cell in front has food",
        "move": "Step forward, and eat what is there",
        "left": "Turn left",
        "right": "Turn right",
        "food": "The pieces eaten",
    }

    def can_draw(self, ant: Ant) -> bool:
        return len(ant.food) <= 128 * 128 and ant.uneaten <= 2000

    def picture(self, ant: Ant, agent: int) -> Drawing:
        width = int(ant.ahead[1, 0]) or len(ant.food)  # the cell south of the first
        height = len(ant.food) // width
        side = min(48, (WIDTH - 16) / max(width, height))
        shapes: list[Shape] = [box(8, 8, width * side, height * side, GRID, opacity=0.5)]
        for cell in np.flatnonzero(ant.food).tolist():
            x, y = 8 + (cell % width + 0.1) * side, 8 + (cell // width + 0.1) * side
            shapes.append(box(x, y, 0.8 * side, 0.8 * side, GREEN))
        row, column = divmod(int(ant.cell), width)
        x, y = 8 + (column + 0.5) * side, 8 + (row + 0.5) * side
        shapes.append(pointer(x, y, max(side, 12), int(ant.heading) + 1, BLUE))
        return Drawing(width * side + 16, height * side + 16, shapes)
