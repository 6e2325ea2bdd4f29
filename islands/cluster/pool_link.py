"""The driver's side of the rule pool. It keeps whatever the pool's last snapshot lacks."""

import time
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from islands.cluster.executor import POOL, Executor, InlineExecutor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import LostError
from islands.evaluators.retry import RetryPolicy
from islands.evolution.plan import Plan
from islands.programs.genomes import join
from islands.rules.pool import Pool

UNSAVED_BYTES = 32 << 20


class _HungError(LostError):
    pass


class PoolLink:
    def __init__(self, plan: Plan, state: State, executor: Executor, watcher: Watcher) -> None:
        self._plan, self._state, self._executor, self._watcher = plan, state, executor, watcher
        self._retry = RetryPolicy("the rule pool", 3 * plan.settings.timeout)
        self._heard = self._saved()  # what `state.pool` holds
        self._unsaved: list[tuple[int, int, int, list[np.ndarray]]] = []
        self._adding: list[Future[Any]] = []
        self._bytes = 0
        self._enabled = plan.settings.rules.enabled
        self._opening = self._open() if self._enabled else None

    def add(self, island: int, start: int, end: int, tables: list[np.ndarray]) -> None:
        """Send rules without waiting. If they are lost, `sync` finds out and sends them again."""
        if self._enabled:
            # Copies, because a view would keep the whole report alive in Ray's object store.
            self._unsaved.append((island, start, end, [join([table]) for table in tables]))
            self._bytes += sum(table.nbytes for table in tables)
            self._adding.append(self._executor.call(POOL, "add", *self._unsaved[-1]))
            if self._bytes > max(UNSAVED_BYTES, 2 * self._state.pool.nbytes):
                self.sync()

    def sync(self) -> None:
        """Bring `state.pool` up to the islands' snapshots."""
        if self._unsaved:
            self._state.pool = join([self.ask("snapshot", self._saved())])
            self._heard, self._unsaved, self._bytes = self._saved(), [], 0

    def withdraw(self) -> None:
        """Go on in this process: after an error the actor may be past asking, and a checkpoint is owed."""
        if self._unsaved:
            self._executor, self._retry = InlineExecutor(), RetryPolicy("the rule pool", self._retry.timeout)
            self._restore()

    def ask(self, method: str, *args: Any) -> Any:
        while True:
            try:
                self.wait_until_open()
                while self._adding:  # an error in one would otherwise drop rules unseen
                    self._answer(self._adding.pop())
                answer = self._answer(self._executor.call(POOL, method, *args))
            except LostError as error:
                self._recover(error)
            else:
                self._retry.succeeded()
                return answer

    def wait_until_open(self) -> None:
        while self._opening:
            try:
                self._answer(self._opening)
                self._opening = None
            except LostError as error:
                self._recover(error)

    def _saved(self) -> list[int]:
        return [snapshot.generation for snapshot in self._state.snapshots]

    def _answer(self, call: Future[Any]) -> Any:
        deadline = time.monotonic() + self._retry.timeout
        while not wait([call], 0.2).done:  # in short waits, since another thread's interrupt ends none
            if time.monotonic() > deadline:
                raise _HungError
        return self._executor.answer(call)

    def _recover(self, error: LostError) -> None:
        hung = isinstance(error, _HungError)
        self._retry.failed(hung)
        self._watcher.say(f"The rule pool {'hung' if hung else 'was lost'}; restoring it.")
        self._executor.revive(POOL, hung)
        self._restore()

    def _restore(self) -> None:
        self._opening = self._open()
        self._adding = [self._executor.call(POOL, "add", *message) for message in self._unsaved]

    def _open(self) -> Future[Any]:
        evaluators = self._executor.evaluators(self._plan.problem.environment, self._plan.spaces)
        return self._executor.open(POOL, Pool, self._state.pool, self._heard, evaluators)
