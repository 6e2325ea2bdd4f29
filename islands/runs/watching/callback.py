"""Calls a user's function after every generation of every island."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evolution.plan import Plan
from islands.runs.watching.standing import Standing


@dataclass(frozen=True)
class Progress:
    """What a callback is given. The first six are as in that generation's row of `Run.history`."""

    island: int
    generation: int  #: from 0
    best: float  #: on training episodes, as is `mean`
    mean: float
    best_size: int
    seconds: float
    #: The rest tell of the whole run, as of the island's report.
    agent_steps: int
    done: float  #: from 0 to 1
    validation: float  #: the best score so far on validation episodes
    baselines: dict[str, float]  #: theirs on the same episodes
    folder: str  #: for `islands.load`, `show` and `export`


Callback = Callable[[Progress], Any]


class Caller(Watcher):
    """It stops the run through `watcher`."""

    def __init__(self, callback: Callback, watcher: Watcher) -> None:
        self._callback, self._watcher = callback, watcher
        self.error: BaseException | None = None

    def opened(self, folder: str) -> None:
        self._folder = folder

    def begin(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        self._standing, self._told = Standing(plan, state, baselines), sum(state.reached)

    def stage(self, name: str) -> None:
        pass

    def progress(self, state: State) -> None:
        fresh, self._told = sum(state.reached) - self._told, sum(state.reached)
        if not fresh:
            return
        rows = state.history[-1][-fresh:][["island", "generation", "best", "mean", "best_size", "seconds"]]
        whole = state.agent_steps, state.done, self._standing.best, dict(self._standing.baselines)
        for row in rows.tolist():
            if not (self._watcher.satisfied or self.error is not None):
                self._call(Progress(*row, *whole, self._folder))  # type: ignore[call-arg]

    def _call(self, now: Progress) -> None:
        try:
            answer = self._callback(now)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and self._watcher.interrupted:  # a second Ctrl-C
                raise
            self.error, self._watcher.interrupted = error, True
        else:  # not any true value: `file.write`, for one, returns a count
            self._watcher.satisfied = answer is True or answer is np.True_
