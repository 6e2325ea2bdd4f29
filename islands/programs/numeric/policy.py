"""A program that computes numbers, from which a decoder decides."""

from collections.abc import Sequence
from typing import Any

from islands.views.policies.base import Program, Seen


class Computation(Program):
    """Its inputs are the measurements, and then 1 or 0 for each result of each judgment."""

    def __init__(
        self, compute: Any, genome: Any, outputs: int, decode: Any, parameters: Sequence[float], **spaces: Any
    ) -> None:
        super().__init__(**spaces)
        self.compute, self.genome, self.outputs = compute, genome, outputs
        self.decode, self.parameters = decode, parameters

    def values(self, seen: Seen) -> list[float]:
        pairs = zip(self.judgments, seen.results, strict=False)
        indicators = [float(result == at) for (_, labels), result in pairs for at in range(len(labels))]
        values = [0.0] * self.outputs
        self.compute(self.genome, [*seen.measurements, *indicators], values)
        return values

    def choose(self, seen: Seen) -> int:
        return int(self.decode(self.values(seen), self.parameters))
