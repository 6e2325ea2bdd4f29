"""The compiled side of programs that compute."""

from typing import Any

import numpy as np

from islands.evaluators.controller import MAX_LANES, Controller, next_lane
from islands.evaluators.intrinsics import u64

_INDICATOR = np.dtype([("judgment", np.uint32), ("result", np.uint32)])


class Calculator(Controller):
    """Runs one program at a time, on a column of inputs for each lane, and then decodes its values.

    The rows of `registers` are the number 1, the inputs, and `spare` more for `compute` to work in.
    """

    together, stateless = (1, 16), True
    reads_judgments = False  # it needs no cuts
    constants: tuple[str, ...] = ("measured", "indicated", "outputs")
    spare = 0
    decode: Any  # one of `helpers`

    def __init__(self, genomes: np.ndarray, program: Any) -> None:
        """`program` is the `NumericProgram` whose genomes these are."""
        self.genomes, self.helpers, self.checked = genomes, program.helpers, program.has_users_code
        self.indicators = np.array([one[1:] for one in program.inputs if one.result is not None], _INDICATOR)
        self.measured, self.indicated = len(program.spaces.measurements), len(self.indicators)
        self.outputs, self.parameters = len(program.decoder.outputs), np.array(program.decoder.parameters)
        self.loaded = -1

    def prepare(self) -> None:
        self.registers = np.ones((1 + self.measured + self.indicated + self.spare, MAX_LANES))
        self.values = np.zeros((MAX_LANES, self.outputs))

    def begin(self, lane: Any) -> None:
        if self.loaded != lane.individual:
            self.loaded = lane.individual
            self.load(self.genomes[lane.individual])

    def load(self, genome: Any) -> None:
        """Get ready to compute with this genome."""

    def compute(self, count: Any) -> None:
        """Fill `values[column]` for the first `count` columns."""
        raise NotImplementedError

    def decide(self, lanes: Any, live: Any) -> None:
        waiting, count = live, u64(0)
        while waiting:
            number, waiting = next_lane(waiting)
            self.read(lanes[number], count)
            count += u64(1)
        self.compute(count)
        for column in range(count):
            number, live = next_lane(live)
            lane, values = lanes[number], self.values[column]
            lane.action = self.decode(values, self.parameters)
            for output in range(self.outputs):
                lane.faulty |= values[output] - values[output] != 0  # overflow or NaN

    def read(self, lane: Any, column: Any) -> None:
        for at in range(self.measured):
            self.registers[1 + at, column] = lane.measurements[at]
        for at in range(self.indicated):
            indicator = self.indicators[at]
            holds = lane.judgments[indicator["judgment"]] == indicator["result"]
            self.registers[1 + self.measured + at, column] = holds


class FunctionCalculator(Calculator):
    """Calls a user's `compute` on each column."""

    function: Any  # one of `helpers`

    def compute(self, count: Any) -> None:
        for column in range(count):
            self.values[column] = 0
            self.function(self.genomes[self.loaded], self.registers[1:, column], self.values[column])
