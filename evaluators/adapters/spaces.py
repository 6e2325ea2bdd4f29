"""Gymnasium's spaces, as judgments, measurements and actions."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from evaluators.errors import InputError
from evaluators.senses import MAX_ACTIONS, MAX_JUDGMENTS, MAX_RESULTS

BASE = 16  # a number with too many values for one judgment is judged digit by digit

#: Writes an observation, or a part of one, into the judgments and measurements.
Writer = Callable[[Any, Any, Any], None]


class Observations:
    """Boxes become measurements, and discrete spaces judgments."""

    def __init__(self, space: Any) -> None:
        self.judgments: dict[str, list[str]] = {}
        self.measurements: list[str] = []
        self.write = self._writer(space, "obs")
        #: Can an observation be assigned to the measurements as it is?
        self.is_vector = isinstance(space, spaces.Box) and len(space.shape) == 1

    def _writer(self, space: Any, name: str) -> Writer:
        if isinstance(space, spaces.Box):
            return self._box(_names(name, space.shape))
        if isinstance(space, spaces.Discrete):
            return self._discrete([name], [space.n], [space.start])
        if isinstance(space, spaces.MultiDiscrete):
            return self._discrete(_names(name, space.shape), space.nvec.ravel(), space.start.ravel())
        if isinstance(space, spaces.MultiBinary):
            names = _names(name, space.shape)
            return self._discrete(names, [2] * len(names), [0] * len(names))
        if not isinstance(space, spaces.Dict | spaces.Tuple):
            raise InputError(f"its observations are a {type(space).__name__}, which has no fixed size")
        items = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        parts = [(key, self._writer(part, f"{name}[{key}]")) for key, part in items]

        def write(observation: Any, judgments: Any, measurements: Any) -> None:
            for key, part in parts:
                part(observation[key], judgments, measurements)

        return write

    def _box(self, names: list[str]) -> Writer:
        where = slice(len(self.measurements), len(self.measurements) + len(names))
        self.measurements += names

        def write(observation: Any, judgments: Any, measurements: Any) -> None:
            measurements[where] = np.ravel(observation)

        return write

    def _discrete(self, names: list[str], counts: Iterable[Any], starts: Iterable[Any]) -> Writer:
        digits = []
        for at, (name, count, start) in enumerate(
            zip(names, map(int, counts), map(int, starts), strict=True)
        ):
            if count <= MAX_RESULTS:
                digits.append((len(self.judgments), at, start, 1, 2**63))
                self.judgments[name] = [str(start + value) for value in range(max(2, count))]
                continue
            unit = 1
            while unit < count:
                digits.append((len(self.judgments), at, start, unit, BASE))
                results = min(BASE, -(-count // unit))
                self.judgments[f"{name} // {unit} % {BASE}"] = [str(value) for value in range(results)]
                unit *= BASE

        def write(observation: Any, judgments: Any, measurements: Any) -> None:
            values = observation.ravel().tolist() if isinstance(observation, np.ndarray) else [observation]
            for judgment, at, start, unit, base in digits:
                judgments[judgment] = (int(values[at]) - start) // unit % base

        return write


def _names(name: str, shape: tuple[int, ...]) -> list[str]:
    if math.prod(shape) > MAX_JUDGMENTS:
        raise InputError(
            f"its observations have {math.prod(shape):,} numbers; the limit is {MAX_JUDGMENTS:,}"
        )
    return [name + "".join(f"[{at}]" for at in index) for index in np.ndindex(shape)]


def actions_of(space: Any) -> list[Any]:
    """Every action of a discrete space."""
    if isinstance(space, spaces.Discrete):
        lows, counts = [space.start], [space.n]
    elif isinstance(space, spaces.MultiDiscrete):
        lows, counts = list(space.start.ravel()), list(space.nvec.ravel())
    elif isinstance(space, spaces.MultiBinary):
        lows, counts = [0] * math.prod(space.shape), [2] * math.prod(space.shape)
    else:
        raise InputError(f"its actions are a {type(space).__name__}, and only discrete ones can be evolved")
    if math.prod(map(int, counts)) > MAX_ACTIONS:
        raise InputError(f"it has more than {MAX_ACTIONS:,} actions")
    every = product(*(range(low, low + count) for low, count in zip(lows, counts, strict=True)))
    return [
        np.array(one, space.dtype).reshape(space.shape) if space.shape else space.dtype.type(one[0])
        for one in every
    ]
