"""Score trees: arithmetic on weighted inputs, compared with a threshold (Šlapák and Neruda)."""

import math
from typing import Any, NamedTuple

import numpy as np

from evaluators.controller import Controller, Fields, next_lane
from evaluators.errors import InputError
from evaluators.primitives import choose
from evaluators.senses import Senses
from islands.evolution.representation import Mode
from islands.gp.breeder import Breeder
from islands.gp.genome import after
from islands.gp.settings import TreeSettings
from islands.gp.trees import Trees

OPERATORS = {"ADD": 2, "SUB": 2, "MUL": 2, "IF": 3}
ADD, SUB, MUL, IF, CONSTANT, FIRST_INPUT = range(6)
MAX_INPUTS = 10_000
_INDICATOR = np.dtype([("judgment", np.uint32), ("result", np.uint32)])
# One operator. Each operand is a weight times a register, so that leaves take no step of their own.
_STEP = np.dtype(
    [("weights", np.float64, (3,)), ("operands", np.uint32, (3,)), ("operator", np.uint32)], align=True
)


class Input(NamedTuple):
    """A measurement or, with a `result`, 1 where that judgment has that result and 0 otherwise."""

    name: str
    source: int  # the measurement's or the judgment's number
    result: int | None


class ScoreTrees(Trees):
    """A function is ADD, SUB, MUL, IF, CONSTANT or FIRST_INPUT plus a position in `inputs`.

    A leaf is worth its value, times its input if it has one. IF is its second child where its first
    is above 0, and else its third. The action's number is how many of `thresholds` the root is above.
    """

    gives_rules = False

    def __init__(self, settings: TreeSettings, senses: Senses) -> None:
        self.inputs = [Input(name, at, None) for at, name in enumerate(senses.measurements)] + [
            Input(f"{name} = {label}", at, result)
            for at, (name, labels) in enumerate(senses.own.items())
            for result, label in enumerate(labels)
        ]
        count, share = len(self.inputs), settings.constant_share
        if count > MAX_INPUTS:
            raise InputError(f"representation: a score tree takes {MAX_INPUTS:,} inputs, not {count:,}")
        self.thresholds = [settings.threshold + step for step in range(len(senses.actions) - 1)]
        breeder = Breeder(
            settings,
            arities=np.array([*OPERATORS.values(), *[0] * (1 + count)]),
            inner=np.flatnonzero([name in settings.operators for name in OPERATORS]),
            leaves=np.arange(CONSTANT, FIRST_INPUT + count),
            leaf_chances=np.array([share, *[(1 - share) / count] * count]),
            # Deep enough to have a leaf for every input, where they are few.
            initial_depth=settings.depth_at_first(min(4, max(1, math.ceil(math.log2(count))))),
            weighted=True,
        )
        names = [*OPERATORS, "constant", *(one.name for one in self.inputs)]
        super().__init__(settings, senses, names, breeder)
        self._indicators = np.array([one[1:] for one in self.inputs if one.result is not None], _INDICATOR)

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Scorer(genomes, len(self.senses.measurements), self._indicators, np.array(self.thresholds))

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        raise NotImplementedError("score trees give no rules")


class Scorer(Controller):
    """Runs one tree at a time, each operator across all lanes, so that its branches are predictable.

    A lane's registers are the number 1, the inputs, and then each step's result.
    """

    together, steady = (1, 8), True
    reads_judgments = False  # it needs no cuts
    constants = ("measured", "indicated", "bands")

    def __init__(
        self, genomes: np.ndarray, measured: int, indicators: np.ndarray, thresholds: np.ndarray
    ) -> None:
        self.genomes, self.indicators, self.thresholds = genomes, indicators, thresholds
        self.measured, self.indicated, self.bands = measured, len(indicators), len(thresholds)
        self.loaded, self.length, self.root, self.root_weight = -1, 0, np.uint64(0), 0.0

    def memory(self, senses: Senses) -> Fields:
        return [("registers", np.float64, (1 + self.measured + self.indicated + len(self.program),))]

    def prepare(self) -> None:
        nodes = self.genomes["size"].shape[1]
        self.program = np.zeros(nodes // 2 + 1, _STEP)
        self.places, self.scales = np.zeros(nodes, np.uint64), np.zeros(nodes)

    def begin(self, lane: Any) -> None:
        lane.registers[0] = 1.0
        if self.loaded != lane.individual:
            self.loaded = lane.individual
            self.load(self.genomes[lane.individual])

    def load(self, tree: Any) -> None:
        self.length = 0
        for node in range(after(tree, 0) - 1, -1, -1):
            function = np.int64(tree["function"][node])
            if function >= CONSTANT:
                self.places[node], self.scales[node] = function - CONSTANT, tree["value"][node]
                continue
            step, child = self.program[self.length], node + 1
            step["operator"] = function
            for operand in range(3 if function == IF else 2):
                step["operands"][operand], step["weights"][operand] = self.places[child], self.scales[child]
                child = after(tree, child)
            self.places[node], self.scales[node] = 1 + self.measured + self.indicated + self.length, 1.0
            self.length += 1
        self.root, self.root_weight = self.places[0], self.scales[0]

    def decide(self, lanes: Any, live: Any) -> None:
        waiting = live
        while waiting:
            number, waiting = next_lane(waiting)
            self.read(lanes[number])
        for at in range(np.uint64(self.length)):
            step, target = self.program[at], at + np.uint64(1 + self.measured + self.indicated)
            if step["operator"] == ADD:
                _across(lanes, live, step, target, ADD)
            elif step["operator"] == SUB:
                _across(lanes, live, step, target, SUB)
            elif step["operator"] == MUL:
                _across(lanes, live, step, target, MUL)
            else:
                _across(lanes, live, step, target, IF)
        root, weight = self.root, self.root_weight
        while live:
            number, live = next_lane(live)
            lane = lanes[number]
            value, action = weight * lane.registers[root], 0
            for band in range(self.bands):
                action += value > self.thresholds[band]
            lane.action = action
            lane.faulty |= value - value != 0  # overflow or NaN

    def read(self, lane: Any) -> None:
        for at in range(self.measured):
            lane.registers[1 + at] = lane.measurements[at]
        for at in range(self.indicated):
            indicator = self.indicators[at]
            holds = lane.judgments[indicator["judgment"]] == indicator["result"]
            lane.registers[1 + self.measured + at] = holds


def _across(lanes: Any, live: Any, step: Any, target: Any, operator: int) -> None:
    """`operator` is a constant at each call, so each gets a loop of its own."""
    first, second, third = step["operands"][0], step["operands"][1], step["operands"][2]
    one, two, three = step["weights"][0], step["weights"][1], step["weights"][2]
    while live:
        number, live = next_lane(live)
        registers = lanes[number].registers
        left, right = one * registers[first], two * registers[second]
        if operator == ADD:
            registers[target] = left + right
        elif operator == SUB:
            registers[target] = left - right
        elif operator == MUL:
            registers[target] = left * right
        else:  # a condition that overflowed gives NaN; the branch not taken does no harm
            registers[target] = choose(left > 0, right, three * registers[third]) + (left - left)
