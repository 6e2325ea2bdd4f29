"""What the Gymnasium and PettingZoo adapters share."""

from typing import Any

from evaluators.adapters.spaces import Observations, actions_of
from evaluators.environment import Environment
from evaluators.errors import InputError


class Adapter(Environment):
    """Each copy makes its own inner environment when first reset, and keeps it. That one never travels."""

    reusable = True
    compiles = False
    steps = 1000  # where the inner environment has no limit
    inner: Any = None

    def make(self) -> Any:
        """A new inner environment."""
        raise NotImplementedError("a subclass must define `make`")

    def take_spaces(self, observation_space: Any, action_space: Any) -> None:
        """A subclass may give its own names to the actions and measurements."""
        self.space, self.moves = observation_space, actions_of(action_space)
        observations = Observations(observation_space)
        self.judgments = observations.judgments
        for key, names in (
            ("measurements", observations.measurements),
            ("actions", list(map(str, self.moves))),
        ):
            if len(getattr(self, key)) not in (0, len(names)):
                raise InputError(f"`{key}` must have {len(names)} names")
            setattr(self, key, getattr(self, key) or names)

    def open(self) -> int:
        """Make the inner environment if there is none yet, and return this episode's seed."""
        if self.inner is None:
            observations = Observations(self.space)
            self.inner, self.write, self.is_vector = self.make(), observations.write, observations.is_vector
        return int(self._islands_rng_state) >> 1
