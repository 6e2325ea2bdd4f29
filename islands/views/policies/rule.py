"""A program that decides numbers, as a plain function."""

from numbers import Real
from typing import Any

from islands.views.policies.base import Agent


class Rule:
    """What a simulator calls: on numbers, or on arrays and lists, which need numpy and are broadcast."""

    def __init__(self, agent: Agent, outputs: int, kind: type) -> None:
        self.agent, self.outputs, self.kind = agent, outputs, kind

    def __call__(self, *inputs: Any) -> Any:
        if all(isinstance(one, Real) for one in inputs):
            return self.on_numbers(*inputs)
        import numpy as np

        with np.errstate(all="ignore"):
            return np.vectorize(self.on_numbers, [self.kind] * self.outputs)(*inputs)

    def on_numbers(self, *inputs: Any) -> Any:
        numbers = tuple(map(self.kind, self.agent.act(inputs)))
        return numbers if self.outputs > 1 else numbers[0]
