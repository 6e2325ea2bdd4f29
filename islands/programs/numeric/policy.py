"""A program that computes numbers, from which a decoder decides."""

from collections.abc import Sequence
from typing import Any

from islands.views.policies.base import Program, Seen


class Computation(Program):
    """Its inputs are the measurements, 1 or 0 for each judgment's results, and a candidate's features."""

    def __init__(
        self, compute: Any, genome: Any, outputs: int, decode: Any, parameters: Sequence[float], **spaces: Any
    ) -> None:
        super().__init__(**spaces)
        self.compute, self.genome, self.outputs = compute, genome, outputs
        self.decode, self.parameters = decode, parameters

    def values(self, seen: Seen, features: Sequence[float] = ()) -> list[float]:
        pairs = zip(self.judgments, seen.results, strict=False)
        indicators = [float(result == at) for (_, labels), result in pairs for at in range(len(labels))]
        values = [0.0] * self.outputs
        self.compute(self.genome, [*seen.measurements, *indicators, *features], values)
        return values

    def choose(self, seen: Seen) -> Any:
        if seen.candidates:
            scores = [self.values(seen, features)[0] for features in seen.candidates]
            return self.decode(scores, self.parameters, [1] * len(scores))
        values = self.values(seen)
        if self.actions:
            return int(self.decode(values, self.parameters, seen.allowed or [1] * len(self.actions)))
        self.decode(values, self.parameters, values)
        return values
