"""Walks decision trees."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Fields, next_lane
from islands.evaluators.intrinsics import u64
from islands.evaluators.spaces import Spaces
from islands.programs.trees.genome import after
from islands.rules.extraction import Traceable, Tracing

LANES = 25


class Decider(Traceable):
    """A lane holds its tree level by level, so that a result is an offset from the first child."""

    constants = ("judgments", "first_sequence")

    def __init__(self, genomes: np.ndarray, spaces: Spaces) -> None:
        self.genomes, self.judgments = genomes, len(spaces.results)
        self.first_sequence = self.judgments + len(spaces.actions)
        rows = min(len(genomes), LANES)
        self.together = rows, LANES // rows

    def memory(self, spaces: Spaces) -> Fields:
        shape = self.genomes["size"].shape[1:]
        return [
            ("slots", np.uint16, (spaces.agents,)),  # the one that each agent visits next
            ("functions", np.uint16, shape),
            ("links", np.uint16, shape),  # a judgment's first child, or what follows an action
        ]

    def prepare(self) -> None:
        self.nodes, self.following = np.zeros((2, self.genomes["size"].shape[1]), np.int64)  # by slot

    def begin(self, lane: Any) -> None:
        tree, filled = self.genomes[lane.individual], 1
        for slot in range(after(tree, 0)):
            node = self.nodes[slot]
            function, child, end = tree["function"][node], node + 1, after(tree, node)
            lane.functions[slot], lane.links[slot] = function, filled if child < end else self.following[slot]
            while child < end:
                self.nodes[filled], child = child, after(tree, child)
                goes_on = function >= self.first_sequence and child < end
                self.following[filled] = filled + 1 if goes_on else self.following[slot]
                filled += 1
        for slot in range(filled - 1, -1, -1):  # to enter a sequence is to enter its first child
            if lane.functions[slot] >= self.first_sequence:
                first = lane.links[slot]
                lane.functions[slot], lane.links[slot] = lane.functions[first], lane.links[first]

    def decide(self, lanes: Any, live: Any) -> None:
        # All lanes go down one level, then those that met a judgment another: no branch depends on a tree.
        walking = live
        while walking:
            waiting, walking = walking, u64(0)
            while waiting:
                number, waiting = next_lane(waiting)
                walking |= u64(self.visit(lanes[number])) << number

    def visit(self, lane: Any) -> Any:
        """Visit one node, and return whether it was a judgment. A step's last visit leaves its action."""
        slot = lane.slots[lane.agent]
        function = lane.functions[slot]
        result = lane.judgments[function]  # 0 for an action
        self.note(lane, function, result)
        lane.slots[lane.agent] = lane.links[slot] + result
        lane.action = function - self.judgments
        return function < self.judgments


class TracedDecider(Tracing, Decider):
    """Decides as `Decider` does, and records the rules."""
