"""The one environment protocol, for built-in problems and users' alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from islands.evaluators import streams
from islands.evaluators.intrinsics import Provided, generator_over
from islands.evaluators.rng import below, uniform

#: An episode that has no `steps`, and is still going after this many turns, is taken never to end.
ENDLESS_TURNS = 1_000_000
STAGES = ("training", "validation", "test")


def _stage(self: Any) -> str:
    return STAGES[self._islands_stage]


def _rng(self: Any) -> np.random.Generator:
    if not self._islands_seeded:
        self._islands_seeded, self._islands_numpy = True, streams.generator_for(self._islands_seed)
    return self._islands_numpy


def _compiled_rng(self: Any) -> np.random.Generator:
    if not self._islands_seeded:
        self._islands_seeded = True
        streams.seed(self._islands_stream, self._islands_seed)
    return generator_over(self._islands_stream)


class _Stream:
    """Packing reads this. It is no property, which would be compiled."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return None if instance is None else streams.stream_of(instance._islands_numpy)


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
    #: The most steps in an episode, or None for no limit. In a step, each agent has one turn.
    steps: Any = None
    #: What `outcome` reports, each "max" or "min". The first is the score.
    objectives: Mapping[str, str] = {"reward": "max"}
    #: An objective that ranks before all others, such as a count of broken requirements.
    constraint: str | None = None
    #: True confirms that a "min" objective is meant to be negative, and is not minus a cost.
    negative_costs: bool = False
    #: Attributes that never change. Episodes share such arrays, and such numbers are compiled in.
    constants: Sequence[str] = ()
    #: Does `reset` set all that an episode changes? Then, uncompiled, episodes need no fresh copies.
    reusable: bool = False
    #: False spares the attempt to compile a class that needs Python.
    compiles: bool = True

    #: Set this to end the episode early.
    done: bool = False
    #: Whose turn comes, unless `turn` is overridden.
    next_agent: int = 0

    #: One of STAGES, so that data can be held out.
    stage: Any = Provided(_stage)
    #: numpy's generator for this episode.
    rng: Any = Provided(_rng, _compiled_rng)

    # Every name that is not documented has this prefix, so that all others are the subclass's to use.
    _islands_rng_state: Any = np.uint64(1)
    _islands_steps_taken: int = 0
    _islands_stage: int = 0
    _islands_seed: Any = np.uint64(0)
    _islands_seeded: bool = False  # `rng` is made when first used
    _islands_numpy: Any = None
    _islands_stream: Any = _Stream()
    _islands_key: int = 0  # of an episode that Python started
    _islands_execution: Any = None  # an `Execution`, where this is a user's environment
    #: For sharing out work: the turns of a usual episode, where `steps` does not tell.
    _islands_usual_turns: int | None = None
    _islands_rows = 1  # agent-steps in one call, where a function gives the rule arrays
    #: For built-in environments: how many numbers `_islands_situation` gives. 0 leaves it unused.
    _islands_situations: int = 0

    def reset(self) -> None:
        """Start an episode. Draw whatever is random from `random` and `randint`."""

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        """Write the result of each judgment, and the value of each measurement, into the two arrays."""
        raise NotImplementedError

    def act(self, agent: int, action: int) -> float:
        """Carry out the action and return its reward. It follows that agent's `observe`."""
        raise NotImplementedError

    def turn(self) -> int:
        """The agent that decides next, or -1 once the episode is over."""
        return self._islands_next_in_order()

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

    def _islands_situation(self, agent: int) -> int:
        """For speed alone: a number below `_islands_situations`, equal only where observations are.

        A controller without memory or chance is then asked once about each.
        """
        return 0

    def _islands_every_observation(self) -> np.ndarray:
        """For speed alone, with situations and no judgments: the measurements in each situation."""
        raise NotImplementedError

    def random(self) -> float:
        """A number from 0 up to 1, from this episode's stream."""
        return uniform(self)

    def randint(self, count: int) -> int:
        """An integer from 0 to `count` - 1, from this episode's stream."""
        return below(self, count)

    def _islands_decision(self) -> dict[str, Any]:
        """The fields of `Spaces` that describe another decision than a free choice among `actions`."""
        return {}

    def _islands_arena(self, spaces: Any) -> Any:
        """An `Arena` that plays this environment in a way of its own, or None."""

    def _islands_offer(self, agent: int, lane: Any) -> None:
        """After `observe`: write the candidates, or the mask, into the lane."""

    def _islands_next_in_order(self) -> int:
        agent = self.next_agent
        if self.done or _reached(self._islands_steps_taken, self.steps):
            return -1
        last = agent + 1 == self.agents
        self._islands_steps_taken += last
        self.next_agent = 0 if last else agent + 1
        return agent

    def _islands_start(self, key: Any) -> None:
        """Start the episode that `key` names."""
        self._islands_rng_state = np.uint64(key) | np.uint64(1)
        self._islands_seed, self._islands_seeded = np.uint64(key), False
        self.done, self._islands_steps_taken, self.next_agent = False, 0, 0
        self.reset()


def _reached(count: int, limit: int | None) -> bool:
    if limit is None:  # numba leaves out a branch only where it depends on an argument
        return False
    return count >= limit


def most_turns(environment: Environment) -> int:
    """The turns after which an episode that goes on is an error."""
    return ENDLESS_TURNS if environment.steps is None else environment.steps * environment.agents


def usual_turns(environment: Environment) -> int:
    """About how long an episode is, for sharing out work."""
    return environment._islands_usual_turns or most_turns(environment)


def is_compiled(environment: Environment) -> bool:
    """Are its steps?"""
    execution = environment._islands_execution
    return execution is None or execution.compiled != "nothing"
