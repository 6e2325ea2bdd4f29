"""From an environment's own observations, and to its own actions. Exported policies hold this file."""

import math
from collections.abc import Mapping, Sequence
from typing import Any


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
    """

    def __init__(
        self,
        fields: Sequence[Sequence[Any]],
        shape: Sequence[int],
        starts: Sequence[int],
        counts: Sequence[int],
        dtype: str,
        binary: bool,
    ) -> None:
        self.fields, self.shape, self.starts, self.counts = fields, shape, starts, counts
        self.dtype, self.binary, self.actions = dtype, binary, math.prod(counts)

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

    def parts(self, action: int) -> list[int]:
        """Each part of an action, counted from 0."""
        parts = []
        for count in reversed(self.counts):
            action, part = divmod(action, count)
            parts.append(part)
        return parts[::-1]

    def values(self, action: int) -> list[int]:
        """Each part of an action, as the environment counts."""
        return [start + part for start, part in zip(self.starts, self.parts(action), strict=True)]

    def legal(self, action: int, mask: Any) -> int:
        """The action, with each part that the mask forbids moved on to its next legal value."""
        allowed = flat(mask)
        if self.binary and len(allowed) == len(self.counts):  # each part must be 0, must be 1, or is free
            allowed = [flag for value in allowed for flag in (value != 1, value != 0)]
        if len(allowed) == self.actions and (len(self.counts) == 1 or self.actions != sum(self.counts)):
            return _next_legal(action, allowed)
        if len(allowed) != sum(self.counts):
            raise WrongShape(f"the action mask has {len(allowed)} values, not {sum(self.counts)}")
        number = 0
        for part, count in zip(self.parts(action), self.counts, strict=True):
            number, allowed = number * count + _next_legal(part, allowed[:count]), allowed[count:]
        return number


def _next_legal(value: int, allowed: Sequence[Any]) -> int:
    """With nothing allowed it is the first, as in Gymnasium's `sample`."""
    if allowed[value]:
        return value
    return next((other for other in (*range(value, len(allowed)), *range(value)) if allowed[other]), 0)


def mask_in(observation: Any) -> Any:
    return observation.get("action_mask") if isinstance(observation, Mapping) else None
