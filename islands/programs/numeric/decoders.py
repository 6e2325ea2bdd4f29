"""Decoders: from the numbers that a program computes, to a decision."""

from islands.evaluators.spaces import Spaces
from islands.views.functions import Function


def bands(values, thresholds):  # type: ignore[no-untyped-def]
    """The action's number is how many of the thresholds the one value is above."""
    action = 0
    for threshold in thresholds:
        action += values[0] > threshold
    return action


class Decoder:
    """`decode(values, parameters)` is compiled into the controller, and written into the exported policy."""

    #: The names of the numbers that the program computes.
    outputs: list[str]
    decode: Function
    parameters: list[float]

    def cases(self) -> list[tuple[str, str]]:
        """The decision in words: each result, and the condition for it. The last may have none."""
        raise NotImplementedError


class Bands(Decoder):
    def __init__(self, spaces: Spaces, threshold: float = 0.0) -> None:
        self.outputs, self.decode, self.actions = ["score"], Function.of(bands, "bands"), spaces.actions
        self.parameters = [threshold + step for step in range(len(spaces.actions) - 1)]

    def cases(self) -> list[tuple[str, str]]:
        conditions = ["", *(f"score > {threshold:g}" for threshold in self.parameters)]
        return list(zip(self.actions, conditions, strict=True))[::-1]
