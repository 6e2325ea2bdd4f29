"""The one controller protocol, and the controllers that serve as controls."""

import pickle
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

from islands.evaluators.intrinsics import lowest_bit, u64
from islands.evaluators.spaces import Spaces

Fields = list[tuple[Any, ...]]
MAX_LANES = 64


def next_lane(lanes: Any) -> tuple[Any, Any]:
    """The first of a set of lanes, and the rest. The set is a bit mask, which stays in a register."""
    return lowest_bit(lanes), lanes & lanes - u64(1)


class Reward(NamedTuple):
    """A learner is paid `step` times each reward, and at the end `final` times one objective."""

    step: float = 1.0
    final: float = 0.0
    objective: int = 0


class Helpers:
    """Functions that are chosen at run time, and compiled into a controller as its static methods."""

    def __init__(self, **functions: Callable[..., Any]) -> None:
        self.functions, self._classes = functions, dict[type, type]()

    def added_to(self, kind: type) -> type:
        if kind not in self._classes:
            methods = {name: staticmethod(function) for name, function in self.functions.items()}
            self._classes[kind] = type(kind.__name__, (kind,), methods)
        return self._classes[kind]

    @cached_property
    def _pickled(self) -> bytes:
        from ray import cloudpickle

        return cloudpickle.dumps(self.functions)

    def __reduce__(self) -> Any:
        """Every batch brings them, and they must arrive as the object that is already compiled."""
        return _unpickled, (self._pickled,)


@cache
def _unpickled(content: bytes) -> Helpers:
    helpers = Helpers(**pickle.loads(content))
    helpers._pickled = content
    return helpers


class Controller:
    """A batch of individuals that choose actions. It never sees the environment, only lanes.

    A lane is the record of one running episode. It has the fields that `memory` adds, and:

        individual      who is playing
        agent           whose turn it is
        judgments       the results, then a 0 for each action
        measurements
        reward[agent]   what the agent's last action earned, as `payment` counts it: more is better
        terminal        for `end`: the episode ended itself, rather than running out of steps
        faulty          set it on overflow or NaN, and the individual ranks last
        action          set by `decide`: an action's number, a candidate's position, or an array of numbers
        allowed         with masks: 1 for each action that may be taken
        features        with candidates: a row for each of the first `candidates`

    It also holds the controller's random state, for `rng.draw`.

    `begin`, `decide` and `end` are always compiled. They cannot allocate: they work in the lane,
    and in arrays that `self` holds.
    """

    #: How many individuals, by how many episodes, are played side by side: MAX_LANES at most.
    #: An individual that learns from one episode for the next needs 1 as the second.
    together: tuple[int, int] = (1, 1)
    #: Does an individual always take the same action on the same observation, and note nothing?
    stateless: bool = False
    #: False spares the work of cutting measurements into judgments.
    reads_judgments: bool = True
    #: Numbers to compile in. Each new value compiles again.
    constants: tuple[str, ...] = ()
    helpers: Helpers | None = None
    #: Are indices checked? Only code that is known to be right can do without.
    checked: bool = False
    payment: Reward = Reward()

    def paid(self, payment: Reward) -> Self:
        self.payment = payment
        return self

    def widen(self, episodes: int) -> None:
        """Before `prepare`: make room for this many episodes at once, which `lane.row` will number."""

    def memory(self, spaces: Spaces) -> Fields:
        """The numpy fields that this controller adds to a lane."""
        return []

    def begin(self, lane: Any) -> None:
        """Set up the lane's memory, which is all zeros, for a new episode."""

    def decide(self, lanes: Any, live: Any) -> None:
        """Set `action` in each of the lanes whose bit is set in `live`."""
        while live:
            number, live = next_lane(live)
            lanes[number].action = self.pick(lanes[number])

    def pick(self, lane: Any) -> int:
        """One lane's action, for controllers that gain nothing from seeing all lanes."""
        raise NotImplementedError

    def end(self, lane: Any) -> None:
        """The lane's episode is over."""

    def prepare(self) -> None:
        """Allocate working arrays. It runs where the episodes do, so they never travel."""

    def result(self) -> Any:
        """What was learned or recorded, to send back with the scores."""


class Obedient(Controller):
    """Takes the action that the first judgment names: for controls that see inside the environment."""

    def pick(self, lane: Any) -> int:
        return lane.judgments[0]
