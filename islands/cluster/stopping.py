"""Ends a run early, on a budget or at a target."""

import sys

import numpy as np

from islands.cluster.state import State
from islands.evolution.plan import Plan


class StopRule:
    """In a repeatable run, steps and target must end it at the same generation every time.

    So where either is set, the islands go in step, and it is checked between generations.
    """

    def __init__(self, plan: Plan, state: State, one_process: bool) -> None:
        self._plan, self._state = plan, state
        self._stop = plan.settings.stop if state.script is None else type(plan.settings.stop)()
        self._counting = self._stop.agent_steps is not None or self._stop.target is not None
        self._in_step = self._counting and (one_process or plan.settings.migration.mode != "async")
        self._steps, self._on_target = 0, False
        self.reason: str | None = None
        self.note(state.whole_history())

    def limit(self, island: int) -> int:
        """The generation before which the island must report."""
        reached = self._state.reached
        return (min(reached) if self._in_step else reached[island]) + 1 if self._counting else sys.maxsize

    def note(self, history: np.ndarray) -> None:
        stop, reached, goal = self._stop, self._state.reached, self._plan.goal
        self._steps += int(history["agent_steps"].sum())
        if stop.target is not None:
            # An island that pursues another objective cannot reach this one's target.
            same = [self._plan.configs[island].goal.names[0] == goal.names[0] for island in history["island"]]
            sign = goal.sign(goal.names[0])
            reaches = (sign * history["best"] <= sign * stop.target) & ~(history["violation"] > 0)
            self._on_target |= bool(reaches[same].any())
        if self.reason or not min(reached):
            return
        if stop.seconds is not None and self._state.seconds >= stop.seconds:
            self.reason = "seconds"
        elif self._in_step and min(reached) < max(reached):
            return
        elif self._on_target:
            self.reason = "target"
        elif stop.agent_steps is not None and self._steps >= stop.agent_steps:
            self.reason = "agent_steps"
