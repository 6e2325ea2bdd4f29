"""Items come one at a time, and each is put in a bin at once, for good."""

from typing import Any

import numpy as np

import islands


class BinPacking(islands.ChoiceEnvironment):
    """The candidates, by rising room: each distinct room that the item fits, then a new bin."""

    measurements = ("item",)
    features = ("room", "left", "alike", "alike_after")
    objectives = {"excess": "min"}

    def __init__(self, items: int = 5000, capacity: int = 100, shape: float = 3, scale: float = 45) -> None:
        self.steps, self.capacity, self.shape, self.scale = items, capacity, float(shape), float(scale)
        self.most_candidates, self.placed, self.bins = capacity, 0, 0
        self.items = np.zeros(items, np.uint16)
        self.open = np.zeros(capacity + 1, np.int32)  # how many open bins have each room
        self.rooms = np.zeros(capacity, np.uint16)  # of the candidates

    def reset(self) -> None:
        for at in range(self.steps):
            size = np.rint(self.scale * self.rng.weibull(self.shape))
            self.items[at] = min(max(size, 1), self.capacity)

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        measurements[0] = self.items[self.placed]

    def candidates(self, agent: int, features: Any) -> int:
        item, count = int(self.items[self.placed]), 0
        for room in range(item, self.capacity):
            self.rooms[count] = room
            count += self.open[room] > 0  # an `if` here would often be guessed wrong
        self.rooms[count] = self.capacity
        for at in range(count + 1):
            room = int(self.rooms[at])
            features[at, 0], features[at, 1] = room, room - item
            features[at, 2], features[at, 3] = self.open[room], self.open[room - item]
        return count + 1

    def act(self, agent: int, action: int) -> float:
        room, item = int(self.rooms[action]), int(self.items[self.placed])
        self.bins += room == self.capacity
        self.open[room] -= room < self.capacity
        self.open[room - item] += room > item  # a full bin is closed
        self.placed += 1
        return 0.0

    def outcome(self, objectives: Any) -> None:
        fewest = np.ceil(self.items.sum() / self.capacity)
        objectives[0] = 100 * (self.bins - fewest) / fewest
