"""A controller as the `rule` that a simulator calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from islands.evaluators.controller import MAX_LANES
from islands.evaluators.episodes import Endless
from islands.evaluators.intrinsics import member, u64, wipe
from islands.evaluators.jit import kernels
from islands.evaluators.jit.calling import RuleType, entries, pin
from islands.evaluators.spaces import Spaces

#: The first lane keeps these for the whole episode. `largest` is of the outputs, without their sign.
TALLIES = [("calls", np.int64), ("largest", np.float64)]


class TooManyCalls(BaseException):
    """It is no `Exception`, so that a simulator which catches those still stops."""


def type_of(spaces: Spaces) -> RuleType:
    return RuleType(len(spaces.measurements), len(spaces.outputs), all(one.whole for one in spaces.outputs))


class Rule:
    """`function` is for Python and `address` for compiled code. Call them between `begin` and `end`."""

    def __init__(
        self, spaces: Spaces, controller: kernels.Packed, lanes: np.ndarray, most_calls: int
    ) -> None:
        self.lanes, self._held = lanes, (controller, lanes)  # `_memory` points into them
        self._memory = np.zeros(sum(5 + 2 * one.ndim for one in controller.shared) + 32, np.intp)
        kernels.run(_connect, self._memory, controller, lanes, int(most_calls))
        self.spaces, self.address, self.kind = spaces, self._memory.ctypes.data, type_of(spaces)
        self.begin = kernels.applied(_begin, self._held, 0, np.uint64(0))
        self.end = kernels.applied(_end, self._held, 0.0)
        self._on_numbers, self._on_table = entries(self.kind)
        self._item = np.dtype(str(self.kind.item))

    def function(self) -> Callable[..., Any]:
        address, on_numbers, on_arrays = self.address, self._on_numbers, self._on_arrays

        def rule(*inputs: Any) -> Any:
            try:
                result = on_numbers(address, inputs)
                return on_arrays(inputs) if result is None else result
            except Endless:
                raise TooManyCalls from None

        return rule

    def _on_arrays(self, inputs: tuple[Any, ...]) -> Any:
        names = self.spaces.measurements
        if len(inputs) != len(names):
            raise TypeError(f"`rule` takes {len(names)} inputs ({', '.join(names)}), not {len(inputs)}")
        arrays = [np.asarray(one, float) for one in inputs]
        shapes = {one.shape for one in arrays if one.ndim}
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        table = np.empty((len(names) + self.kind.outputs, *shape))
        for at, one in enumerate(arrays):
            table[at] = one
        try:
            self._on_table(self.address, table.reshape(len(table), -1))
        except FloatingPointError:
            name = next(name for name, one in zip(names, arrays, strict=True) if np.isnan(one).any())
            raise FloatingPointError(f"`rule` was given NaN for {name!r}; it must be a number") from None
        outputs = table[len(names) :].astype(self._item)
        rows = outputs if shape else outputs.tolist()
        return rows[0] if len(rows) == 1 else tuple(rows)


def _connect(memory: Any, controllers: Any, lanes: Any, most_calls: int) -> None:
    pin(memory, _answer, (controllers, lanes, most_calls))


def _answer(state: Any, table: Any, columns: int) -> None:
    controllers, lanes, most_calls = state[0]
    first, inputs = lanes[0], len(lanes[0].measurements)
    if first.calls >= most_calls:
        raise Endless
    first.calls += 1
    first.turns += columns
    left, largest = 0, first.largest
    while left < columns:
        count, numbers = min(len(lanes), columns - left), True
        for number in range(count):
            for at in range(inputs):
                lanes[u64(number)].measurements[at] = value = table[at * columns + left + number]
                numbers &= value == value
        if not numbers:
            raise FloatingPointError
        member(controllers, 0).decide(lanes, u64(-1) >> u64(MAX_LANES - count))
        for number in range(count):
            for at in range(len(first.action)):
                table[(inputs + at) * columns + left + number] = output = lanes[u64(number)].action[at]
                largest = max(largest, abs(output))
        left += count
    first.largest = largest


def _begin(controllers: Any, lanes: Any, individual: int, key: Any) -> None:
    for lane in lanes:
        wipe(lane)
        lane.individual, lane._islands_rng_state = individual, key
        member(controllers, 0).begin(lane)


def _end(controllers: Any, lanes: Any, reward: float) -> tuple[int, bool]:
    """The numbers decided, and whether the program overflowed."""
    faulty = False
    for lane in lanes:
        lane.reward[0], lane.terminal = reward, True
        member(controllers, 0).end(lane)
        faulty |= lane.faulty
    return lanes[0].turns, faulty
