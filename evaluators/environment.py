"""The one environment protocol, for built-in problems and users' alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evaluators.rng import below, uniform


class Environment:
    """A problem in which agents observe and act. Subclass it as an ordinary Python class.

    The methods are compiled where they use only numbers and numpy arrays held by `self`, and
    plain functions. Otherwise they run as they are, more slowly.
    """

    #: Each judgment's name, and the names of its results.
    judgments: Mapping[str, Sequence[str]] = {}
    #: The names of the real-valued observations.
    measurements: Sequence[str] = ()
    #: Where a measurement is cut into yes-or-no judgments. Others are cut at quantiles of random play.
    cuts: Mapping[str, Sequence[float]] = {}
    actions: Sequence[str] = ()
    #: Taken in a step that ends without an action.
    default_action: int = 0
    agents: int = 1
    #: The most steps in an episode. In a step, each agent has one turn.
    steps: int = 100
    #: For sharing out work: the turns of a usual episode, where that is far below what `steps` allows.
    usual_turns: int | None = None
    #: What `outcome` reports, each "max" or "min". The first is the score.
    objectives: Mapping[str, str] = {"reward": "max"}
    #: An objective that ranks before all others, such as a count of broken requirements.
    constraint: str | None = None
    #: Attributes that never change. Episodes share such arrays, and such numbers are compiled in.
    constants: Sequence[str] = ()
    #: Does `reset` set all that an episode changes? Then, uncompiled, episodes need no fresh copies.
    reusable: bool = False
    #: For built-in environments: how many numbers `situation` gives. 0 leaves it unused.
    situations: int = 0
    #: False spares the attempt to compile a class that needs Python.
    compiles: bool = True

    #: Set this to end the episode early.
    done: bool = False
    luck: Any = np.uint64(1)
    steps_taken: int = 0
    next_agent: int = 0
    _execution: Any = None  # an `Execution`, where this is a user's environment

    def reset(self) -> None:
        """Start an episode. Draw whatever is random from `random` and `randint`."""

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        """Write the result of each judgment, and the value of each measurement, into the two arrays."""
        raise NotImplementedError

    def act(self, agent: int, action: int) -> float:
        """Carry out the action and return its reward. It follows that agent's `observe`, or `situation`."""
        raise NotImplementedError

    def turn(self) -> int:
        """The agent that decides next, or -1 once the episode is over."""
        return self.next_in_order()

    def outcome(self, objectives: Any) -> None:
        """Write the finished episode's objectives. The first already holds the total reward."""

    def is_behind(self) -> bool:
        """For speed alone: would the next `observe` have slow work to do, which `catch_up` can do now?

        Asked after `act`. All episodes that are behind then catch up in turn, and no branch is guessed wrong.
        """
        return False

    def catch_up(self, stage: int) -> bool:
        """Do stage 0 of that work, and return whether stage 1 is needed too."""
        return False

    def situation(self, agent: int) -> int:
        """For speed alone: a number below `situations`, which is equal only where observations are.

        A controller without memory or chance is then asked once about each.
        """
        return 0

    def every_observation(self) -> np.ndarray:
        """For speed alone, with `situations` and no judgments: the measurements in each situation."""
        raise NotImplementedError

    def random(self) -> float:
        """A number from 0 up to 1, from this episode's stream."""
        return uniform(self)

    def randint(self, count: int) -> int:
        """An integer from 0 to `count` - 1, from this episode's stream."""
        return below(self, count)

    def next_in_order(self) -> int:
        agent = self.next_agent
        if self.done or self.steps_taken >= self.steps:
            return -1
        last = agent + 1 == self.agents
        self.steps_taken += last
        self.next_agent = 0 if last else agent + 1
        return agent

    def start(self, key: Any) -> None:
        """Start the episode that `key` names."""
        self.luck = np.uint64(key) | np.uint64(1)
        self.done, self.steps_taken, self.next_agent = False, 0, 0
        self.reset()
