"""Ends a run early: on a budget, at a target, or when it has stopped improving."""

import sys

import numpy as np

from islands.cluster.state import State
from islands.evolution.plan import Plan


class StopRule:
    """In a repeatable run, steps, target and patience must end it at the same generation every time.

    So they are checked only where all islands meet: between legs, or else between generations, for which
    the islands go in step.
    """

    def __init__(self, plan: Plan, state: State, one_process: bool) -> None:
        self._plan, self._state = plan, state
        self._stop = stop = plan.settings.stop if state.script is None else type(plan.settings.stop)()
        self._repeats = one_process or plan.settings.migration.mode != "async"
        self._counting = not plan.is_paced and (stop.agent_steps, stop.target, stop.patience) != (None,) * 3
        self._seconds = stop.seconds and plan.budgets[0].seconds if plan.is_paced else stop.seconds
        self._steps, self._on_target = 0, False
        self._best: dict[int, tuple[float, float, int]] = {}  # by island: violation, cost, generation
        self.reason: str | None = None
        self.note(state.whole_history(), state.whole_checks())

    def limit(self, island: int) -> int:
        """The generation before which the island must report."""
        reached = self._state.reached
        return (min(reached) if self._repeats else reached[island]) + 1 if self._counting else sys.maxsize

    def note(self, history: np.ndarray, checks: np.ndarray) -> None:
        stop, reached, goal = self._stop, self._state.reached, self._plan.goal
        self._steps += int(history["agent_steps"].sum())
        if stop.target is not None:
            # An island that pursues another objective cannot reach this one's target.
            same = [self._plan.configs[island].goal.names[0] == goal.names[0] for island in history["island"]]
            sign = goal.sign(goal.names[0])
            reaches = (sign * history["best"] <= sign * stop.target) & ~(history["violation"] > 0)
            self._on_target |= bool(reaches[same].any())
        if stop.patience:
            for island, violation, score, at in checks[
                ["island", "violation", "score", "generation"]
            ].tolist():
                standing = np.nan_to_num([violation, goal.sign(self._plan.score) * score], nan=np.inf)
                best = (*standing.tolist(), at)
                self._best[island] = min(self._best.get(island, best), best)
        if self.reason or not min(reached):
            return
        if self._seconds is not None and self._state.seconds >= self._seconds:
            self.reason = "seconds"
        elif not self._repeats or (not self._plan.is_paced and min(reached) == max(reached)):
            self.check()

    def check(self) -> None:
        """Where all islands meet."""
        stop, reached = self._stop, self._state.reached
        if self.reason:
            return
        if self._on_target:
            self.reason = "target"
        elif self._counting and stop.agent_steps and self._steps >= stop.agent_steps:
            self.reason = "agent_steps"
        elif self._best and stop.patience:
            running = self._state.in_leg(self._state.leg)["island"].tolist() or self._best
            (*_, generation), island = min((best, n) for n, best in self._best.items() if n in running)
            # In a budget's legs, each island has its own pace.
            now = reached[island] if self._plan.is_paced else min(reached)
            self.reason = "patience" if now > generation + stop.patience else None
