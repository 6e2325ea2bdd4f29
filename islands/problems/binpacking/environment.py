"""Items come one at a time, and each is put in a bin at once, for good."""

from typing import Any

import numpy as np

import islands
from islands.evaluators.intrinsics import lowest_bit, u64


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
        self.present = np.zeros(capacity // 64 + 1, np.uint64)  # a bit for each room that is to be had
        self.note(u64(capacity))
        self.rooms = np.zeros(capacity, np.uint16)  # of the candidates

    def reset(self) -> None:
        for at in range(self.steps):
            size = np.rint(self.scale * self.rng.weibull(self.shape))
            self.items[at] = min(max(size, 1), self.capacity)

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        measurements[0] = self.items[self.placed]

    def candidates(self, agent: int, features: Any) -> int:
        item, count = u64(self.items[self.placed]), u64(0)
        fitting = u64(u64(-1) << (item & u64(63)))
        for word in range(item >> u64(6), u64(len(self.present))):
            bits, fitting = u64(self.present[word]) & fitting, u64(-1)
            while bits:
                room, bits = u64(64) * u64(word) + lowest_bit(bits), bits & (bits - u64(1))
                row, self.rooms[count], count = features[count], room, count + u64(1)
                row[0], row[1] = np.int64(room), np.int64(room - item)
                row[2], row[3] = self.open[room], self.open[room - item]
        return int(np.int64(count))

    def act(self, agent: int, action: int) -> float:
        room, item = int(self.rooms[action]), int(self.items[self.placed])
        self.bins += room == self.capacity
        self.open[room] -= room < self.capacity
        self.open[room - item] += room > item  # a full bin is closed
        self.note(u64(room))
        self.note(u64(room - item))
        self.placed += 1
        return 0.0

    def note(self, room: Any) -> None:
        word, place = room >> u64(6), room & u64(63)
        is_there = u64((self.open[room] > 0) | (room == self.capacity))
        self.present[word] = u64(self.present[word]) & (u64(-1) ^ u64(1) << place) | is_there << place

    def outcome(self, objectives: Any) -> None:
        fewest = np.ceil(self.items.sum() / self.capacity)
        objectives[0] = 100 * (self.bins - fewest) / fewest
