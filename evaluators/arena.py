"""Plays batches of controllers in one environment."""

import operator
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch, Scores
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment, most_turns
from islands.evaluators.episodes import Endless, play_episodes, start_episodes
from islands.evaluators.jit import kernels
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.faults import endless, require_finite

ENVIRONMENT_METHODS = ("turn", "observe", "act", "outcome")
LAGGING = ("is_behind", "catch_up")
CONTROLLER_METHODS = ("begin", "decide", "end")
_EPISODE = np.dtype([("start", np.int64), ("rng_key", np.uint64), ("individual", np.int64)])
_CUT = np.dtype([("judgment", np.uint32), ("measurement", np.uint32), ("value", np.float64)])


class Arena:
    """`checked` turns bounds checks on in the environment's code."""

    count, local = 1, None
    guarded = False  # are the environment's agents and results checked to be in range?

    def __init__(self, environment: Environment, spaces: Spaces | None = None, checked: bool = False) -> None:
        self.environment, self.spaces = environment, spaces or Spaces.of(environment)
        needs = len(environment.judgments), len(environment.measurements), environment.agents
        own = self.spaces
        room = len(own.results) + len(own.actions), max(1, len(own.measurements)), own.agents  # see `_lane`
        if any(map(operator.gt, needs, room)):  # compiled code would write past its lane
            raise ValueError(f"{type(environment).__name__} has more senses or agents than it is played with")
        self._methods = list(ENVIRONMENT_METHODS)
        self._lagging = None  # for the loop, which leaves out what is None
        if all(getattr(type(environment), name) is not getattr(Environment, name) for name in LAGGING):
            self._methods, self._lagging = [*self._methods, *LAGGING], True
        # Nothing would check the range of a user's situations.
        self._situations = 0 if self.guarded else environment._islands_situations
        if self._situations:
            self._methods.append("_islands_situation")
        offers = bool(own.features or own.masked)
        self._offers = (
            offers or None,
            (own.masked and not own.spaces) or None,
        )  # Gymnasium's adapter has its own rule
        self._methods += ["_islands_offer"] * offers
        self.stage = 0
        self._load(checked)
        self._controllers: dict[type, kernels.Blueprint] = {}
        first = len(self.spaces.own)
        self._cuts = np.array([(first + at, *cut) for at, cut in enumerate(self.spaces.cuts)], _CUT)
        limits = np.array([*(self.spaces.results[:first] or [1]), most_turns(environment)])
        self._guards = (limits, None) if self.guarded else (None, True)
        self._result = np.dtype(
            [
                ("objectives", np.float64, (len(environment.objectives),)),
                ("total", np.float64),
                ("turns", np.int64),
                ("faulty", bool),
            ],
            align=True,
        )

    def play_all(self, batches: Iterable[Batch]) -> list[Scores]:
        return [self.play(batch) for batch in batches]

    def play(self, batch: Batch) -> Scores:
        return self._play(batch, self._run)

    def _play(self, batch: Batch, run: Callable[..., None]) -> Scores:
        controller, self.stage = batch.controller, batch.stage
        controller.prepare()
        keys, starts = np.unique(batch.worlds, return_inverse=True)
        episodes = np.empty(batch.rng_keys.shape, _EPISODE)
        episodes["start"], episodes["rng_key"] = starts.reshape(batch.worlds.shape), batch.rng_keys | 1
        episodes["individual"] = np.arange(len(episodes))[:, None]
        results = np.zeros(episodes.shape, self._result)
        rows, columns = map(even_share, episodes.shape, self._together(controller))
        lanes = np.zeros(rows * columns, self._lane(controller))
        cuts = self._cuts if controller.reads_judgments and len(self._cuts) else None
        repeats = controller.stateless and self._situations
        answers = np.empty((rows, self._situations), np.uint16) if repeats else None
        ways = cuts, *self._guards, *self._offers, self._lagging, answers
        packed, began = self._pack(controller), time.thread_time()
        try:
            run(keys, packed, lanes, *ways, tuple(controller.payment), episodes, results, rows, columns)
        except Endless:
            raise endless(self.environment) from None
        seconds = time.thread_time() - began
        if self.guarded:
            require_finite(self.environment, results, batch.worlds)
        objectives, turns, faulty = (results[name].copy() for name in ("objectives", "turns", "faulty"))
        return Scores(objectives, turns, faulty, controller.result(), seconds)

    def _load(self, checked: bool) -> None:
        environment = self.environment
        self._blueprint = kernels.Blueprint(type(environment), ("_islands_start", *self._methods), checked)
        self._packed = kernels.pack(environment, self._blueprint, environment.constants, single=False)

    def _together(self, controller: Controller) -> tuple[int, int]:
        return controller.together

    def _run(self, keys: np.ndarray, controller: kernels.Packed, lanes: np.ndarray, *rest: Any) -> None:
        starts = self._starts(keys)
        kernels.run(play_episodes, self._packed.times(len(lanes)), starts, controller, lanes, *rest)

    def _starts(self, keys: np.ndarray) -> np.ndarray:
        starts = self._packed.times(len(keys))
        if "_islands_stage" in (starts.records.dtype.names or ()):
            starts.records["_islands_stage"] = self.stage
        kernels.run(start_episodes, starts, keys)
        return starts.records

    def _pack(self, controller: Controller) -> kernels.Packed:
        kind = controller.helpers.added_to(type(controller)) if controller.helpers else type(controller)
        if kind not in self._controllers:
            self._controllers[kind] = kernels.Blueprint(kind, CONTROLLER_METHODS, controller.checked)
        return kernels.pack(controller, self._controllers[kind], controller.constants, single=True)

    def _lane(self, controller: Controller) -> np.dtype:
        spaces = self.spaces
        checks = [("seen", np.int64, (max(1, len(spaces.own)),)), ("rounds", np.int64)]
        offer = [
            ("candidates", np.int64),
            ("allowed", np.uint8, (len(spaces.actions) or 1,)),
            ("features", np.float64, (spaces.most_candidates or 1, len(spaces.features) or 1)),
        ]
        whole = all(output.whole for output in spaces.outputs)
        action: Any = (
            (np.int64 if whole else np.float64, (len(spaces.outputs),)) if spaces.outputs else (np.uint32,)
        )
        fields = [
            ("_islands_rng_state", np.uint64),
            ("agent", np.uint32),
            ("action", *action),
            ("total", np.float64),
            ("judgments", np.uint8, (max(1, len(spaces.results) + len(spaces.actions)),)),
            ("reward", np.float32, (spaces.agents,)),
            ("measurements", np.float64, (max(1, len(spaces.measurements)),)),
            *controller.memory(spaces),
            ("individual", np.int64),
            ("row", np.uint64),
            ("turns", np.int64),
            *(offer if self._offers[0] else []),  # not last: numba warns of a record that extends another
            ("terminal", bool),
            ("faulty", bool),
            *(checks if self.guarded else []),
        ]
        return np.dtype(fields, align=True)


def even_share(total: int, most: int) -> int:
    """The smallest block size that covers `total` in as few blocks as `most` does."""
    blocks = -(-total // most)
    return -(-total // blocks)


def open_arena(environment: Environment, spaces: Spaces) -> Arena:
    """The environment's own arena, that for a built-in one, or the one that a user's was found to need."""
    if own := environment._islands_arena(spaces):
        return own
    if environment._islands_execution is None:
        return Arena(environment, spaces)
    from islands.evaluators.user.guarded import GuardedArena, UncompiledArena

    kind = UncompiledArena if environment._islands_execution.compiled == "nothing" else GuardedArena
    return kind(environment, spaces)
