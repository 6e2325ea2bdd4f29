"""The compiled side of programs that compute."""

from copy import copy
from typing import Any

import numpy as np

from islands.evaluators.controller import MAX_LANES, Controller, next_lane
from islands.evaluators.intrinsics import u64

_INDICATOR = np.dtype([("judgment", np.uint32), ("result", np.uint32)])
COLUMNS = MAX_LANES + 72  # mostly enough for all lanes' candidates


class Calculator(Controller):
    """Runs one program at a time, on a column of inputs for each lane or candidate, and decodes its values.

    The rows of `registers` are the number 1, the inputs, and `spare` more for `compute` to work in.
    """

    together, stateless = (1, 16), True
    reads_judgments = False  # it needs no cuts
    constants: tuple[str, ...] = ("measured", "indicated", "featured", "outputs")
    spare = 0
    deciding: Any  # one of `helpers`, as are the `settle` and `decode` that it calls

    def __init__(self, genomes: np.ndarray, program: Any) -> None:
        """`program` is the `NumericProgram` whose genomes these are."""
        spaces, decoder = program.spaces, program.decoder
        self.genomes, self.helpers, self.checked = genomes, program.helpers, program.has_users_code
        self.indicators = np.array([one[1:] for one in program.inputs if one.result is not None], _INDICATOR)
        self.measured, self.indicated = len(spaces.measurements), len(self.indicators)
        self.featured, self.most = len(spaces.features), max(spaces.most_candidates, len(decoder.outputs))
        self.outputs, self.parameters = len(decoder.outputs), np.array(decoder.parameters, float)
        self.inputs = len(program.inputs)
        if self.featured:  # a few lanes' candidates fill the columns, and each lane has room for them all
            self.together = 1, 8 if self.most * self.featured <= 100_000 else 1

    def only(self, individual: int) -> "Calculator":
        """The controller of one of its individuals."""
        one = copy(self)
        one.genomes = self.genomes[individual : individual + 1]
        return one

    def prepare(self) -> None:
        self.loaded = -1
        self.registers = np.ones((1 + self.inputs + self.spare, COLUMNS))
        self.values = np.zeros((COLUMNS, self.outputs))
        self.scores = np.zeros(self.together[1] * self.most)  # the lanes' candidates, in a row
        self.everything = np.ones(self.most, np.uint8)

    def load(self, individual: int) -> None:
        """Get ready to compute with this individual's genome."""

    def compute(self, count: Any) -> None:
        """Fill `values[column]` for the first `count` columns."""
        raise NotImplementedError

    def decide(self, lanes: Any, live: Any) -> None:
        if live:
            individual = lanes[next_lane(live)[0]].individual
            if self.loaded != individual:
                self.loaded = individual
                self.load(individual)
            self.deciding(self, lanes, live)

    def read(self, lane: Any, column: Any) -> None:
        """Write the lane's observation into this column."""
        for at in range(self.measured):
            self.registers[1 + at, column] = lane.measurements[at]
        for at in range(self.indicated):
            indicator = self.indicators[at]
            holds = lane.judgments[indicator["judgment"]] == indicator["result"]
            self.registers[1 + self.measured + at, column] = holds


def for_each_lane(self: Any, lanes: Any, live: Any) -> None:
    waiting, count = live, u64(0)
    while waiting:
        number, waiting = next_lane(waiting)
        self.read(lanes[number], count)
        count += u64(1)
    self.compute(count)
    for column in range(count):
        number, live = next_lane(live)
        lane, values = lanes[number], self.values[column]
        self.settle(self, lane, values)
        for output in range(self.outputs):
            lane.faulty |= values[output] - values[output] != 0  # overflow or NaN


def any_action(self: Any, lane: Any, values: Any) -> None:
    lane.action = self.decode(values, self.parameters, self.everything)


def allowed_action(self: Any, lane: Any, values: Any) -> None:
    lane.action = self.decode(values, self.parameters, lane.allowed)


def numbers(self: Any, lane: Any, values: Any) -> None:
    self.decode(values, self.parameters, lane.action)


def for_each_candidate(self: Any, lanes: Any, live: Any) -> None:
    """All lanes' candidates share the columns, since an operator costs about the same for one or many."""
    waiting, column, scored, row = live, u64(0), u64(0), 1 + self.measured + self.indicated
    number = candidate = total = u64(0)
    while True:
        if candidate < total and column < COLUMNS:
            lane, count = lanes[number], min(total - candidate, u64(COLUMNS) - column)
            for _ in range(count):
                self.read(lane, column)
                for at in range(self.featured):
                    self.registers[row + at, column] = lane.features[candidate, at]
                column, candidate = column + u64(1), candidate + u64(1)
        elif waiting and column < COLUMNS:
            number, waiting = next_lane(waiting)
            candidate, total = u64(0), _contenders(lanes[number])
        elif column:
            self.compute(column)
            for filled in range(column):
                self.scores[scored + filled] = self.values[filled, 0]
            scored, column = scored + column, u64(0)
        else:
            break
    all_finite, first = _are_finite(self.scores[:scored]), u64(0)
    while live:
        number, live = next_lane(live)
        lane = lanes[number]
        scores, first = self.scores[first : first + _contenders(lane)], first + _contenders(lane)
        lane.action = self.decode(scores, self.parameters, self.everything)
        lane.faulty |= not (all_finite or _are_finite(scores))


def _are_finite(scores: Any) -> Any:
    faults = u64(0)
    for at in range(u64(len(scores))):
        faults |= u64(scores[at] - scores[at] != 0)
    return faults == 0


def _contenders(lane: Any) -> Any:
    """A lone candidate needs no decision."""
    return u64(lane.candidates if lane.candidates > 1 else 0)


class FunctionCalculator(Calculator):
    """Calls a user's `compute` on each column."""

    function: Any  # one of `helpers`

    def compute(self, count: Any) -> None:
        for column in range(count):
            self.values[column] = 0
            self.function(self.genomes[self.loaded], self.registers[1:, column], self.values[column])
