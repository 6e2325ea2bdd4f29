"""The ant sees only whether there is food ahead. The grid's edges wrap."""

from typing import Any

import numpy as np

import islands

MOVE, LEFT, RIGHT = range(3)


class Ant(islands.Environment):
    judgments = {"food ahead": ("no", "yes")}
    actions = ("move", "left", "right")
    objectives = {"food": "max"}
    constants = ("ahead", "turned")

    def __init__(self, cells: np.ndarray, steps: int) -> None:
        self.steps, self.food = steps, (cells == "#").ravel()
        self.uneaten, self.cell, self.heading = int(self.food.sum()), int(np.argmax(cells == "S")), 0
        numbers = np.arange(cells.size).reshape(cells.shape)
        east_south_west_north = (-1, 1), (-1, 0), (1, 1), (1, 0)
        self.ahead = np.array([np.roll(numbers, *way).ravel() for way in east_south_west_north])
        self.turned = np.array([0, 3, 1])  # by action, in quarters clockwise

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        judgments[0] = self.food[self.ahead[self.heading, self.cell]]

    def act(self, agent: int, action: int) -> float:
        self.heading = (self.heading + self.turned[action]) % 4
        if action != MOVE:
            return 0.0
        self.cell = self.ahead[self.heading, self.cell]
        eaten, self.food[self.cell] = int(self.food[self.cell]), False
        self.uneaten -= eaten
        self.done = self.uneaten == 0
        return float(eaten)
