"""Gymnasium's spaces, as judgments, measurements and actions, and as the plain data of a `Translation`."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from islands.evaluators.decisions import MAX_OUTPUTS
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import MAX_ACTIONS, MAX_JUDGMENTS, MAX_RESULTS, Output

BASE = 16  # a number with too many values for one judgment is judged digit by digit
DISCRETE: Any = spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary


class Observations:
    """Boxes become measurements, and discrete spaces judgments. `left_out` has the rest, with reasons."""

    def __init__(self, space: Any) -> None:
        self.judgments: dict[str, list[str]] = {}
        self.measurements: list[str] = []
        self.fields: list[list[Any]] = []
        self.left_out: list[str] = []
        self._add(space, "obs", [])
        if not self.fields:
            raise InputError(f"nothing in its observations can be sensed: {'; '.join(self.left_out)}")

    def _add(self, space: Any, name: str, keys: list[Any]) -> None:
        if isinstance(space, spaces.Dict | spaces.Tuple):
            for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
                plain = key.item() if isinstance(key, np.generic) else key
                if isinstance(plain, str | int):
                    self._add(part, f"{name}[{key}]", [*keys, plain])
                else:
                    self.left_out.append(f"{name}[{key}] has a key that is neither text nor a whole number")
        elif not isinstance(space, DISCRETE | spaces.Box):
            self.left_out.append(f"{name} is a {type(space).__name__}, which is no fixed set of numbers")
        elif (size := math.prod(space.shape)) > MAX_JUDGMENTS:
            self.left_out.append(f"{name} has {size:,} numbers, and the limit is {MAX_JUDGMENTS:,}")
        elif size:
            names = _names(name, space)
            digits = [] if isinstance(space, spaces.Box) else self._digits(names, *_ranges(space))
            self.fields.append([name, keys, size, len(self.measurements), digits])
            self.measurements += [] if digits else names

    def _digits(self, names: list[str], starts: list[int], counts: list[int]) -> list[list[int]]:
        digits = []
        for at, (name, start, count) in enumerate(zip(names, starts, counts, strict=True)):
            if count <= MAX_RESULTS:
                digits.append([len(self.judgments), at, start, count, 1, count])
                self.judgments[name] = [str(start + value) for value in range(max(2, count))]
                continue
            unit = 1
            while unit < count:
                digits.append([len(self.judgments), at, start, count, unit, BASE])
                results = min(BASE, -(-count // unit))
                self.judgments[f"{name} // {unit} % {BASE}"] = [str(value) for value in range(results)]
                unit *= BASE
        return digits


def _names(name: str, space: Any) -> list[str]:
    return [name + "".join(f"[{at}]" for at in index) for index in np.ndindex(space.shape)]


def _ranges(space: Any) -> tuple[list[int], list[int]]:
    """Where each number of a discrete space starts, and how many values it has."""
    if isinstance(space, spaces.MultiBinary):
        return [0] * math.prod(space.shape), [2] * math.prod(space.shape)
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.ravel(space.start).tolist(), np.ravel(counts).tolist()


def described_actions(space: Any) -> dict[str, Any]:
    if not isinstance(space, DISCRETE | spaces.Box):
        raise InputError(
            f"its actions are a {type(space).__name__}, "
            "and only a Box, Discrete, MultiDiscrete or MultiBinary can be evolved"
        )
    binary, shape = isinstance(space, spaces.MultiBinary), list(map(int, space.shape))
    described = {"shape": shape, "starts": [], "counts": [], "dtype": str(space.dtype), "binary": binary}
    if isinstance(space, spaces.Box):
        if not 1 <= space.low.size <= MAX_OUTPUTS:
            raise InputError(f"its actions have {space.low.size:,} numbers, not 1 to {MAX_OUTPUTS}")
        ends = np.nan_to_num([space.low.ravel(), space.high.ravel()])  # infinity becomes the type's largest
        return described | {"bounds": ends.T.tolist()}
    starts, counts = _ranges(space)
    if math.prod(counts) > MAX_ACTIONS:
        raise InputError(f"it has more than {MAX_ACTIONS:,} actions")
    return described | {"starts": starts, "counts": counts}


def outputs_in(space: Any) -> list[Output]:
    """Those of a Box. A huge bound is none: the type's largest number often stands for infinity."""
    if not isinstance(space, spaces.Box):
        return []
    whole = space.low.dtype.kind != "f"
    huge = 2**31 - 1 if whole else 1e30
    lows, highs = (
        [float(end) if is_set and abs(float(end)) < huge else None for end, is_set in zip(*pair, strict=True)]
        for pair in ((space.low.flat, space.bounded_below.flat), (space.high.flat, space.bounded_above.flat))
    )
    return [Output(*one, whole) for one in zip(_names("action", space), lows, highs, strict=True)]
