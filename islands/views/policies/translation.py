"""From an environment's own observations, and to its own actions. Exported policies hold this file."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, product
from typing import Any

from islands.evaluators.masks import next_allowed


class WrongShape(ValueError):
    """An observation or a mask is not laid out as its space is."""


def flat(value: Any) -> list[Any]:
    """The numbers in a number, an array, or nested sequences of them."""
    if hasattr(value, "ravel"):
        value = value.ravel().tolist()
        if not (value and hasattr(value[0], "__len__")):  # an array may hold arrays
            return value
    if type(value) is int or isinstance(value, str) or not isinstance(value, Sequence):
        return [value]
    return [number for part in value for number in flat(part)]


class Translation:
    """A field of the observation is (name, the keys that lead to it, size, first measurement, digits).

    A discrete field has digits, each (judgment, position in the field, start, count, unit, base).
    An action has parts of the given `shape`, with `counts` values from `starts`. The last changes fastest.
    The parts of a Box have `bounds` instead. With `masked`, the program is told what a mask allows.
    """

    def __init__(
        self,
        fields: Sequence[Sequence[Any]],
        shape: Sequence[int],
        starts: Sequence[int],
        counts: Sequence[int],
        dtype: str,
        binary: bool,
        bounds: Sequence[Sequence[float]] = (),
        masked: bool = False,
    ) -> None:
        self.fields, self.shape, self.starts, self.counts = fields, shape, starts, counts
        self.dtype, self.binary, self.actions = dtype, binary, math.prod(counts)
        self.bounds, self.masked = bounds, masked

    def write(self, observation: Any, judgments: Any, measurements: Any) -> None:
        for name, keys, size, first, digits in self.fields:
            value = observation
            try:
                for key in keys:
                    value = value[key]
            except (LookupError, TypeError):
                raise WrongShape(f"the observation has no {name}") from None
            values = value.ravel() if not digits and hasattr(value, "ravel") else flat(value)
            if len(values) != size:
                raise WrongShape(f"{name} has {len(values)} values, but its space has {size}")
            if not digits:
                measurements[first : first + size] = values
            for judgment, at, start, count, unit, base in digits:
                number = int(values[at]) - start
                if not 0 <= number < count:
                    raise ValueError(f"{name} holds {values[at]}, not {start} to {start + count - 1}")
                judgments[judgment] = number // unit % base

    def values(self, action: Any) -> list[Any]:
        """Each part of an action, as the environment counts. A Box's fit its type."""
        if self.bounds:
            return [min(max(one, low), high) for one, (low, high) in zip(action, self.bounds, strict=True)]
        values = []
        for start, count in zip(self.starts[::-1], self.counts[::-1], strict=True):
            action, part = divmod(action, count)
            values.append(start + part)
        return values[::-1]

    def legal(self, action: int, mask: Any) -> int:
        """The action, with each part that the mask forbids moved on to its next legal value."""
        number, unit = 0, 1
        for flags in reversed(self._flags(mask)):
            number += unit * next_allowed(action // unit % len(flags), flags)
            unit *= len(flags)
        return number

    def allowed(self, mask: Any) -> list[bool]:
        """For each action, whether `legal` leaves it as it is."""
        parts = [flags if any(flags) else [1, *flags[1:]] for flags in self._flags(mask)]
        return list(map(all, product(*parts)))

    def _flags(self, mask: Any) -> list[list[Any]]:
        """A flag for each value of each part. A mask of whole actions counts as one part."""
        flags = flat(mask)
        if self.binary and len(flags) == len(self.counts):  # each part must be 0, must be 1, or is free
            return [[value != 1, value != 0] for value in flags]
        if len(flags) == self.actions and (len(self.counts) == 1 or self.actions != sum(self.counts)):
            return [flags]
        if len(flags) != sum(self.counts):
            raise WrongShape(f"the action mask has {len(flags)} values, not {sum(self.counts)}")
        return [
            flags[end - count : end] for count, end in zip(self.counts, accumulate(self.counts), strict=True)
        ]


def mask_in(observation: Any, given: Any = None) -> Any:
    """The mask that was given, or else the one in the observation, or None."""
    return observation.get("action_mask") if given is None and isinstance(observation, Mapping) else given
