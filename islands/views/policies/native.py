"""An agent in a Gymnasium or PettingZoo environment."""

import sys
from typing import Any

from islands.views.policies.base import Agent, Program, Seen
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
        seen, mask = self._read(observation, mask)
        chosen, self.memory = self.program.step(seen, self.memory, self.rng)
        values = self.spaces.values(chosen if mask is None else self.spaces.legal(chosen, mask))
        if not (self.spaces.shape or self.spaces.bounds):
            return values[0]
        nested: Any = values if self.spaces.shape else values[0]
        for size in reversed(self.spaces.shape[1:]):
            nested = [nested[at : at + size] for at in range(0, len(nested), size)]
        numpy = sys.modules.get("numpy")  # loaded wherever the environment is, and `step` may need an array
        return numpy.array(nested, self.spaces.dtype) if numpy else nested

    def probabilities(self, observation: Any, mask: Any = None) -> list[float]:
        """The chance of each of PROGRAM's `actions`, if `act` were called now. It changes nothing."""
        seen, mask = self._read(observation, mask)
        chances = [0.0] * len(self.program.actions)
        for action, chance in enumerate(self.program.chances(seen, self.memory)):
            chances[action if mask is None else self.spaces.legal(action, mask)] += chance
        return chances

    def _read(self, observation: Any, mask: Any) -> tuple[Seen, Any]:
        seen = self.program.read(sensed(self.program, self.spaces, observation))
        mask = None if self.spaces.bounds else mask_in(observation, mask)
        if self.spaces.masked and mask is not None:
            seen = seen._replace(allowed=self.spaces.allowed(mask))
        return seen, mask
