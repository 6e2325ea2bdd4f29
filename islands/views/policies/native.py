"""An agent in a Gymnasium or PettingZoo environment."""

import sys
from typing import Any

from islands.views.policies.base import Agent, Program
from islands.views.policies.translation import Translation, mask_in


def sensed(program: Program, spaces: Translation, observation: Any) -> list[Any]:
    """The results and measurements in one of the environment's own observations."""
    judgments, measurements = [0] * len(program.judgments), [0.0] * len(program.measurements)
    spaces.write(observation, judgments, measurements)
    return judgments + measurements


class NativeAgent(Agent):
    """As in training, it remembers the action that it chose, whatever a mask made of it."""

    def __init__(self, program: Program, spaces: Translation, seed: Any = None) -> None:
        super().__init__(program, seed)
        self.spaces = spaces

    def act(self, observation: Any, mask: Any = None) -> Any:
        """What the environment's `step` takes."""
        chosen = super().act(sensed(self.program, self.spaces, observation))
        values = self.spaces.values(self.allowed(chosen, observation, mask))
        if not self.spaces.shape:
            return values[0]
        nested: list[Any] = values
        for size in reversed(self.spaces.shape[1:]):
            nested = [nested[at : at + size] for at in range(0, len(nested), size)]
        numpy = sys.modules.get("numpy")  # loaded wherever the environment is, and `step` may need an array
        return numpy.array(nested, self.spaces.dtype) if numpy else nested

    def probabilities(self, observation: Any, mask: Any = None) -> list[float]:
        """The chance of each of PROGRAM's `actions`, if `act` were called now. It changes nothing."""
        chances = [0.0] * len(self.program.actions)
        for action, chance in enumerate(
            super().probabilities(sensed(self.program, self.spaces, observation))
        ):
            chances[self.allowed(action, observation, mask)] += chance
        return chances

    def allowed(self, action: int, observation: Any, mask: Any) -> int:
        mask = mask_in(observation) if mask is None else mask
        return action if mask is None else self.spaces.legal(action, mask)
