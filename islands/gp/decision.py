"""Decision trees: judgments and sequences inside, actions at the leaves. The path to an action is a rule."""

from typing import Any

import numpy as np

from evaluators.controller import Controller, Fields, next_lane
from evaluators.errors import InputError
from evaluators.primitives import u64
from evaluators.senses import Senses
from islands.evolution.representation import Mode
from islands.gp.breeder import Breeder
from islands.gp.genome import after
from islands.gp.settings import TreeSettings
from islands.gp.trees import Trees
from rules.extraction import Traceable, Tracing

INITIAL_DEPTH = 3
SEQUENCES = {"THEN2": 2, "THEN3": 3}
LANES = 25


class DecisionTrees(Trees):
    """A function is a judgment's number or, counting on from the judgments, an action's, then a sequence's.

    A judgment has one child for each of its results, in their order. A sequence does its children in
    turn (Koza's PROGN). An action ends the step, and the agent's next step goes on from there.
    """

    gives_rules = True

    def __init__(self, settings: TreeSettings, senses: Senses) -> None:
        if not senses.results:
            raise InputError("representation: a decision tree needs judgments, or cuts of the measurements")
        if settings.max_nodes <= min(senses.results):
            raise InputError(f"tree.max_nodes: a single judgment needs {min(senses.results) + 1} nodes")
        sequences = SEQUENCES if settings.sequences else {}
        arities = np.array([*senses.results, *[0] * len(senses.actions), *sequences.values()])
        inner, leaves = np.flatnonzero(arities), np.flatnonzero(arities == 0)
        depth = settings.depth_at_first(INITIAL_DEPTH)
        breeder = Breeder(settings, arities, inner, leaves, np.ones(len(leaves)), depth, weighted=False)
        names = [*(name for name, _ in senses.judgments), *senses.actions, *sequences]
        super().__init__(settings, senses, names, breeder)

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Decider(genomes, self.senses)

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        return TracedDecider(genomes, self.senses).trace(self.senses, sources)


class Decider(Traceable):
    """A lane holds its tree level by level, so that a result is an offset from the first child."""

    constants = ("judgments", "first_sequence")

    def __init__(self, genomes: np.ndarray, senses: Senses) -> None:
        self.genomes, self.judgments = genomes, len(senses.results)
        self.first_sequence = self.judgments + len(senses.actions)
        rows = min(len(genomes), LANES)
        self.together = rows, LANES // rows

    def memory(self, senses: Senses) -> Fields:
        shape = self.genomes["size"].shape[1:]
        return [
            ("slots", np.uint16, (senses.agents,)),  # the one that each agent visits next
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
