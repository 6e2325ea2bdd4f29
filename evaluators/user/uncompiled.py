"""Plays an environment as plain Python, in the one episode loop. The controller is still compiled."""

import ctypes
import operator
from contextlib import nullcontext
from functools import cache, lru_cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from islands.evaluators import episodes
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch, Scores
from islands.evaluators.controller import next_lane
from islands.evaluators.errors import RunError
from islands.evaluators.intrinsics import member
from islands.evaluators.jit import kernels
from islands.evaluators.user.execution import Starter
from islands.evaluators.user.faults import out_of_range

_SHARED_FIELDS = (
    "_islands_rng_state",
    "agent",
    "action",
    "total",
    "individual",
    "turns",
    "terminal",
    "faulty",
    "candidates",
)


class UncompiledArena(Arena):
    guarded = True

    def _load(self, checked: bool) -> None:
        self.starter = Starter(self.environment)
        self.environments: list[Any] = []  # by lane, as the last episodes left them
        self._watching = False

    def play(self, batch: Batch) -> Scores:
        """Where episodes were never seen to change shared state, one look after the batch is enough."""
        if self.starter.execution.shared == "watched":
            with self.starter.episodes(restoring=False) as shared:
                self._watching = True
                try:
                    scores = super().play(batch)
                    if not shared.changed():
                        return scores
                except Exception:
                    if not shared.changed():
                        raise
                finally:
                    self._watching = False
        return super().play(batch)

    def _together(self, controller: Any) -> tuple[int, int]:
        # With no limit, one lane finds out soonest that episodes never end.
        alone = self.starter.execution.alone or self.environment.steps is None
        return controller.together if self._watching and not alone else (1, 1)

    def _run(self, keys: np.ndarray, controller: kernels.Packed, lanes: np.ndarray, *rest: Any) -> None:
        cuts, limits, _trusted, offers, masks, _lagging, _answers, *schedule = rest
        # `_decide` does what is None here.
        ways = dict(
            cuts=None, limits=None, trusted=True, offers=offers, masks=masks, lagging=None, answers=None
        ).values()
        self.environments += [None] * (len(lanes) - len(self.environments))
        starts = [partial(self.starter.start, key, stage=self.stage) for key in keys.tolist()]
        bridge = _Bridge(controller, lanes, cuts, limits, offers)
        views = [_lane_class(lanes.dtype).over(lanes, number) for number in range(len(lanes))]
        for view in views:
            view.measurements = view.measurements[: len(self.spaces.measurements)]
        try:
            with nullcontext() if self._watching else self.starter.episodes():
                _loop()(self.environments, starts, [bridge], views, *ways, *schedule)
        except episodes.OutOfRange:
            started = zip(lanes, self.environments, strict=False)
            faults = (
                fault
                for lane, one in started
                if one is not None
                for fault in out_of_range(self.spaces, lane, one._islands_key)
            )
            raise RunError(f"{type(self.environment).__name__}: {next(faults)}") from None


class _Bridge:
    """A compiled controller, called from Python: once for all lanes in each turn."""

    def __init__(
        self, controller: kernels.Packed, lanes: np.ndarray, cuts: Any, limits: np.ndarray, offers: Any
    ) -> None:
        self._decide = kernels.applied(_decide, (controller, lanes, cuts, limits, offers), np.uint64(0))
        self._attend = kernels.applied(_attend, (controller, lanes), 0, False)

    def begin(self, lane: Any) -> None:
        self._attend(lane.number, True)

    def decide(self, lanes: Any, live: int) -> None:
        self._decide(live)

    def end(self, lane: Any) -> None:
        self._attend(lane.number, False)


def _attend(controllers: Any, lanes: Any, number: int, begins: bool) -> None:
    if begins:
        member(controllers, 0).begin(lanes[number])
    else:
        member(controllers, 0).end(lanes[number])


def _decide(controllers: Any, lanes: Any, cuts: Any, limits: Any, offers: Any, live: Any) -> None:
    """The loop leaves checking and cutting to this, where they cost next to nothing."""
    waiting = live
    while waiting:
        number, waiting = next_lane(waiting)
        episodes.check_agent(lanes[number], lanes[number].agent)
        episodes.take_results(lanes[number], lanes[number].seen, limits)
        if offers is not None:
            episodes.check_offer(lanes[number])
        episodes.cut(lanes[number], cuts)
    episodes.check_round(lanes[0], live, limits)
    member(controllers, 0).decide(lanes, live)


class _Lane(ctypes.Structure):
    """A lane's own memory. Python reaches a field through ctypes many times faster than through numpy."""

    @classmethod
    def over(cls, lanes: np.ndarray, number: int) -> Any:
        lane = cls.from_buffer(lanes.view(np.uint8).data, number * lanes.itemsize)
        lane.number, lane.reward = number, lanes["reward"][number].data
        lane.judgments, lane.measurements = lanes["seen"][number], lanes["measurements"][number]
        for name in {"features", "allowed"} & {*(lanes.dtype.names or ())}:
            setattr(lane, name, lanes[name][number])
        lane.numbers = lanes["action"][number]
        lane.wipe = partial(ctypes.memset, ctypes.addressof(lane), 0, lanes.itemsize)
        return lane


@cache
def _lane_class(layout: Any) -> Any:
    fields: list[Any] = []
    end = 0
    shared = (name for name in _SHARED_FIELDS if name in layout.names and not layout[name].shape)
    for name in sorted(shared, key=lambda name: layout.fields[name][1]):
        kind, offset = layout.fields[name]
        fields += [
            (f"before_{name}", ctypes.c_byte * (offset - end)),
            (name, np.ctypeslib.as_ctypes_type(kind)),
        ]
        end = offset + kind.itemsize
    # An array of numbers is handed over as a copy, which the environment may keep.
    numbers = {"action": property(lambda lane: lane.numbers.copy())} if layout["action"].shape else {}
    return type("Lane", (_Lane,), {"_fields_": fields} | numbers)


@cache
def _loop() -> Any:
    """`episodes.play_episodes`, with its busiest helpers swapped for equal ones that run in C."""
    space = vars(episodes) | {"member": operator.getitem, "next_lane": lru_cache(1 << 14)(next_lane)}
    for name, value in vars(episodes).items():
        if isinstance(value, FunctionType) and value.__module__ == episodes.__name__:
            space[name] = FunctionType(value.__code__, space)
    return space["play_episodes"]
