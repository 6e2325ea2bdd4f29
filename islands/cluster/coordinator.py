"""Keeps every island busy: gives it a stretch of generations with its migrants, and files its report.

Nothing counts until its report is filed, and intakes are logged before they are sent. So a lost
island is restored from its snapshot, lives the same generations again, and nothing counts twice.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from islands.cluster.capacity import usable_cores
from islands.cluster.executor import Executor
from islands.cluster.mail import mail_for
from islands.cluster.pool_link import PoolLink
from islands.cluster.race import Race
from islands.cluster.state import State
from islands.cluster.stopping import StopRule
from islands.cluster.watcher import Watcher
from islands.evaluators.batches import Evaluators
from islands.evaluators.errors import LostError, RunError
from islands.evaluators.retry import RetryPolicy
from islands.evolution.island import restore
from islands.evolution.plan import Plan
from islands.evolution.records import Report
from islands.programs.genomes import join
from islands.settings.model import Settings

STRETCH_SECONDS = 1.0  # long enough to hide a call's cost, short enough to stop promptly
STOPPING_SECONDS = 2.0  # between checkpoints once interrupted: SIGKILL often follows SIGTERM
#: Snapshots, with their rules, are the driver's heaviest load. Past a few islands it takes one this often.
FEW_ISLANDS, SNAPSHOT_SECONDS = 8, 0.2


def snapshot_seconds(settings: Settings, islands: int) -> float:
    return max(settings.checkpoint.seconds / 4, (islands - FEW_ISLANDS) * SNAPSHOT_SECONDS)


def sends_per_call(islands: int) -> int:
    """A call ends at a migration. With many islands it spans several, so that the driver keeps up."""
    return math.ceil(islands / 64)


@dataclass
class IslandWorker:
    """What the driver knows of one island's actor."""

    retry: RetryPolicy
    loaded: bool = False
    equipped: bool = False  # with the evaluators that are now its share
    call: Future[Any] | None = None
    called_at: float = 0.0
    saved_at: float = 0.0
    stretch: int = 1


class Coordinator:
    def __init__(
        self, plan: Plan, state: State, executor: Executor, watcher: Watcher, save: Callable[[State], None]
    ) -> None:
        self.plan, self.state, self.executor, self.watcher, self._save = plan, state, executor, watcher, save
        self.pool = PoolLink(plan, state, executor, watcher)
        self.mail = mail_for(plan, state, executor.one_process)
        self.stop = StopRule(plan, state, executor.one_process)
        self.race = Race(plan, state, watcher.note)
        # An island may itself be waiting for a hung evaluator, so it gets longer than they do.
        timeout = 3 * plan.settings.timeout
        self.workers = [IslandWorker(RetryPolicy(f"island {n}", timeout)) for n in range(len(state.reached))]
        processes = 1 if executor.one_process else len(self.workers)
        self._snapshot_seconds = snapshot_seconds(plan.settings, processes)
        self.began: float | None = None  # on the clock of `state.seconds`
        self.checkpoint_seconds = self.scoring_seconds = 0.0
        self._idle = set(range(len(self.workers)))
        self._finished: SimpleQueue[tuple[int, Future[Any]]] = SimpleQueue()
        self._checkpoint_at = self._checked_at = time.monotonic()
        self._changed = True  # since the last checkpoint

    def load(self) -> None:
        """Have the islands load, and perhaps compile, while the caller does other things."""
        self._narrow()
        self._idle = {island for island in sorted(self._idle) if not self._prepare(island)}

    def start(self) -> None:
        """Wait for the islands, so that they all begin together."""
        self._work_while(self._prepare)
        self.pool.wait_until_open()
        self._checkpoint_at = time.monotonic()
        self.began = self._checkpoint_at - self.state.seconds
        for island, worker in enumerate(self.workers):  # so that they do not all save at once
            worker.saved_at = self._checkpoint_at - self._snapshot_seconds * (1 - island / len(self.workers))

    def evolve(self) -> None:
        """Returns once every island has stopped, and its snapshot is up to date."""
        self._work_while(self._dispatch)
        while self.plan.is_paced and not self._halted and self._begin_leg():
            self._work_while(self._dispatch)
        self.race.note_scores()
        if not (self._halted or self.state.reached == self.state.goals):
            raise RunError("the migration log that this replay follows names migrants that were never sent")

    def tuned(self, progress: dict[str, Any]) -> None:
        self.state.tuning, self._changed = progress, True
        self.checkpoint(when_due=True)

    def checkpoint(self, when_due: bool = False) -> None:
        now, period = time.monotonic(), self.plan.settings.checkpoint.seconds
        if self.watcher.interrupted:
            period = min(period, STOPPING_SECONDS)
        if self._changed and (not when_due or now - self._checkpoint_at > period):
            self.pool.sync()
            self._save(self.state)
            self._checkpoint_at, self._changed = time.monotonic(), False
            self.checkpoint_seconds += self._checkpoint_at - now

    @property
    def _halted(self) -> bool:
        if self.watcher.satisfied and min(self.state.reached):
            self.stop.reason = self.stop.reason or "callback"
        return self.watcher.interrupted or self.stop.reason is not None

    def _begin_leg(self) -> bool:
        """False if the run ends here."""
        self.stop.check()
        if self.stop.reason or self.state.reached == self.state.goals:
            return False
        if not self.race.next_leg():
            if self.state.script is None:
                spent = self.race.spent()
                self.stop.reason = max(spent, key=spent.__getitem__)
            return False
        self._narrow()
        self.mail.begin_leg([island for island in self.race.legs if self.race.has_room(island)])
        self._changed = True
        return True

    def _narrow(self) -> None:
        """The islands that are still in the race share all evaluators."""
        if self.race.legs and self.executor.narrow_to(list(self.race.legs)):
            self._share_anew()

    def _share_anew(self) -> None:
        for worker in self.workers:
            worker.equipped = False

    def _usable_cores(self) -> int:
        return usable_cores(one for n, one in enumerate(self.plan.configs) if not self.race.is_stopped(n))

    def _prepare(self, island: int) -> bool:
        is_ready = self.workers[island].loaded or self.race.is_stopped(island)
        return not (is_ready or self.watcher.interrupted) and self._load(island)

    def _targets(self, island: int) -> list[int]:
        return [target for target in self.plan.destinations[island] if not self.race.is_stopped(target)]

    def _work_while(self, dispatch: Callable[[int], bool]) -> None:
        while True:
            for island in sorted(self._idle, key=lambda island: (self.state.reached[island], island)):
                if dispatch(island):
                    self._idle.remove(island)
                if self.executor.one_process and len(self._idle) < len(self.workers):
                    break  # the call has already run: file it before the next one
            if len(self._idle) == len(self.workers):
                return
            try:
                self._receive(*self._finished.get(timeout=0.2))
            except Empty:
                self.watcher.progress(self.state)
            self._time_out_calls()
            if self.began is not None:
                self.checkpoint(when_due=True)
                if self.executor.grow(self._usable_cores):
                    self._share_anew()

    def _dispatch(self, island: int) -> bool:
        state, worker, config = self.state, self.workers[island], self.plan.configs[island]
        start, halted = state.reached[island], self._halted
        until = start
        if not halted and (self.race.has_room(island) or not self.plan.is_paced):
            limit = min(state.goals[island], start + worker.stretch, self.stop.limit(island))
            sends = (
                at + 1 for at in range(start, limit if self._targets(island) else 0) if config.sends_after(at)
            )
            last_send = next(islice(sends, sends_per_call(len(self.workers)) - 1, None), limit)
            until = self.mail.deliver(island, last_send)
        stopping = halted or until >= state.goals[island]
        if until == start and not (stopping and state.snapshots[island].generation < start):
            return False
        if not worker.loaded:
            return self._load(island)
        if not worker.equipped:
            return self._send(island, self.executor.call, "use", self._evaluators(island))
        save = stopping or time.monotonic() - worker.saved_at > self._snapshot_seconds
        intakes = {at: parcels for at, parcels in state.intakes[island].items() if at >= start}
        return self._send(
            island, self.executor.call, "advance", until, intakes, save, self.race.legs.get(island)
        )

    def _load(self, island: int) -> bool:
        state, config, evaluators = self.state, self.plan.configs[island], self._evaluators(island)
        past = state.snapshots[island], state.reached[island], state.intakes[island]
        leg = self.race.legs.get(island)
        return self._send(island, self.executor.open, restore, config, island, evaluators, *past, leg)

    def _evaluators(self, island: int) -> Evaluators:
        plan, self.workers[island].equipped = self.plan, True
        turns = plan.configs[island].turns_in_a_generation
        return self.executor.evaluators(plan.problem.environment, plan.spaces, island, turns)

    def _send(self, island: int, call: Callable[..., Future[Any]], *args: Any) -> bool:
        worker = self.workers[island]
        worker.called_at = time.monotonic()
        worker.call = call(island, *args)
        worker.call.add_done_callback(lambda done: self._finished.put((island, done)))
        return True

    def _receive(self, island: int, call: Future[Any]) -> None:
        worker = self.workers[island]
        if call is not worker.call:  # a call that was given up for lost
            return
        worker.call = None
        self._idle.add(island)
        try:
            report = self.executor.answer(call)
        except LostError:
            return self._lose(island, hung=False)
        worker.loaded = True
        if report is not None:
            worker.retry.succeeded()
            self._file(island, report)

    def _file(self, island: int, report: Report) -> None:
        state, self._changed = self.state, True
        if len(report.history):
            self._file_generations(island, report)
        if report.snapshot:
            since, reached = state.snapshots[island].generation, state.reached[island]
            state.snapshots[island] = deepcopy(report.snapshot)
            self.workers[island].saved_at = time.monotonic()
            state.intakes[island] = {at: p for at, p in state.intakes[island].items() if at >= reached}
            self.pool.add(island, since, reached, report.rules)  # last: it can fail, and the state is whole
        self.watcher.progress(state)

    def _file_generations(self, island: int, report: Report) -> None:
        state, worker, now, lived = self.state, self.workers[island], time.monotonic(), len(report.history)
        assert self.began is not None
        state.reached[island] += lived
        self.scoring_seconds += report.scoring_seconds
        state.tuning = None  # it began from a pool that has now grown
        # Copies, because a view would keep the whole report alive in Ray's object store.
        history, state.seconds = join([report.history]), now - self.began
        history["seconds"] += state.seconds
        state.history.append(history)
        state.migrations.append(join([report.migrations]))
        for parcel in report.parcels:
            self.mail.send(deepcopy(parcel), self._targets(island))
        self.stop.note(history, self._file_checks(island, report))
        seconds = min(STRETCH_SECONDS, self.watcher.report_seconds)
        fitting = int(seconds * lived / (now - worker.called_at + 1e-6))
        worker.stretch = max(1, min(8 * worker.stretch, fitting))

    def _file_checks(self, island: int, report: Report) -> np.ndarray:
        state, checks = self.state, join([report.checks])
        state.tallies[island] = report.tally
        state.leaders[island] = deepcopy(report.leader) or state.leaders[island]
        if len(checks):
            checks["agent_steps"] += state.agent_steps - report.tally.steps
            checks["seconds"] += state.seconds
            state.checks.append(checks)
        return checks

    def _time_out_calls(self) -> None:
        now = time.monotonic()
        if now - self._checked_at > 0.2:
            self._checked_at = now
            for island, worker in enumerate(self.workers):
                if worker.call and not worker.call.done() and now - worker.called_at > worker.retry.timeout:
                    self._lose(island, hung=True)

    def _lose(self, island: int, hung: bool) -> None:
        worker = self.workers[island]
        worker.call, worker.loaded, worker.stretch = None, False, 1
        self._idle.add(island)
        worker.retry.failed(hung)
        self.watcher.say(f"Island {island} {'hung' if hung else 'was lost'}; restoring it.")
        self.executor.revive(island, hung)
