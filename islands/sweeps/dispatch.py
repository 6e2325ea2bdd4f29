"""Keeps a worker on every CPU of the cluster, and every worker busy.

A worker holds its CPUs, so Ray places it, and one that finds no room makes a cloud cluster grow.
Nobody ever waits for such a worker. Where none gets a CPU, one that holds none does the work.
"""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

import ray
from ray import cloudpickle

from islands.evaluators.actor import GONE
from islands.evaluators.errors import RunError
from islands.plugins.resolver import send_by_value
from islands.sweeps.design import SPREAD_FROM
from islands.sweeps.jobs import Job
from islands.sweeps.ledger import Ledger
from islands.sweeps.worker import SweepWorker

POLL_SECONDS = 1.0
NO_ROOM_SECONDS = 20
FALSE_STARTS = 8

_Worker = ray.remote(max_concurrency=2, scheduling_strategy="SPREAD", enable_task_events=False)(SweepWorker)


@dataclass(eq=False)
class Seat:
    """What the driver knows of one worker."""

    actor: Any
    holds_cpu: bool
    ready: bool = False
    job: Job | None = None
    ticket: int = -1
    polled: bool = False
    beats: int = -1
    heard_at: float = 0.0


class Dispatcher:
    """`elastic` says that the cluster may grow if asked for more than it has."""

    def __init__(self, ledger: Ledger, parallel: str, elastic: bool) -> None:
        self._ledger, self._parallel, self._elastic = ledger, parallel, elastic
        self._seats: list[Seat] = []
        self._answers: SimpleQueue[tuple[Seat, str, int, Future[Any]]] = SimpleQueue()
        self._plans: dict[str, Any] = {}
        self._tickets, self._false_starts, self._cpus = count(), 0, 1
        self._staffed_at, self._first_runs = time.monotonic(), len(ledger.waiting)

    def work(self) -> None:
        send_by_value()
        ledger, checked_at = self._ledger, float("-inf")
        try:
            while self._busy() or (ledger.waiting and not ledger.watcher.interrupted):
                if time.monotonic() - checked_at >= POLL_SECONDS:
                    self._staff()
                    self._poll()
                    checked_at = time.monotonic()
                try:
                    self._receive(*self._answers.get(timeout=POLL_SECONDS / 4))
                except Empty:
                    continue
        finally:
            for seat in list(self._seats):
                self._dismiss(seat)

    def _busy(self) -> int:
        return sum(seat.job is not None for seat in self._seats)

    def _staff(self) -> None:
        cpus = int(ray.cluster_resources().get("CPU", 0))
        self._cpus = max(1, cpus)
        for seat in [seat for seat in self._seats if seat.ready and not seat.job]:
            self._assign(seat)
        waiting = 0 if self._ledger.watcher.interrupted else len(self._ledger.waiting)
        if any(seat.ready or not seat.holds_cpu for seat in self._seats):
            self._staffed_at = time.monotonic()
        elif waiting and (not cpus or time.monotonic() - self._staffed_at > NO_ROOM_SECONDS):
            self._ledger.watcher.say("No worker has got a CPU so far; going on with one that holds none.")
            self._hire(holds_cpu=False)
        room = max(1, cpus // 2) if self._parallel == "islands" else cpus * (2 if self._elastic else 1)
        holders = [seat for seat in self._seats if seat.holds_cpu]
        wanted = min(room, waiting + sum(seat.job is not None for seat in holders))
        for seat in [seat for seat in reversed(holders) if not seat.job][: max(0, len(holders) - wanted)]:
            self._dismiss(seat)
        for _ in range(wanted - len(holders)):
            self._hire(holds_cpu=True)

    def _hire(self, holds_cpu: bool) -> None:
        seat = Seat(_Worker.options(num_cpus=int(holds_cpu)).remote(), holds_cpu)
        self._seats.append(seat)
        self._call(seat, "ready")

    def _dismiss(self, seat: Seat) -> None:
        self._seats.remove(seat)
        ray.kill(seat.actor)

    def _call(self, seat: Seat, method: str, *args: Any) -> None:
        ticket, call = seat.ticket, getattr(seat.actor, method).remote(*args).future()
        call.add_done_callback(lambda done: self._answers.put((seat, method, ticket, done)))

    def _assign(self, seat: Seat) -> None:
        seat.job, seat.ticket = None, next(self._tickets)
        if not seat.holds_cpu and any(other.ready and other.holds_cpu for other in self._seats):
            self._dismiss(seat)
        elif taken := self._ledger.take():
            job, state = taken
            if job.condition not in self._plans:  # it travels to each machine once
                self._plans[job.condition] = ray.put(cloudpickle.dumps(job.plan))
            seat.job, seat.beats, seat.heard_at = job, -1, time.monotonic()
            self._call(
                seat, "carry", seat.ticket, self._plans[job.condition], job.seed, state, self._share(job)
            )

    def _share(self, job: Job) -> int:
        """How many CPUs a run gets. An `async` run depends on that, so there it never hangs on a restart."""
        settings = job.plan.settings
        free_running = settings.migration.mode == "async" and settings.islands.count > 1
        share = self._cpus // (self._ledger.total if free_running else self._first_runs)
        if self._parallel == "islands":
            return max(2, share)
        gains = settings.islands.count > 1 or settings.evaluators.count != 0
        return share if self._parallel == "auto" and gains and share >= SPREAD_FROM else 1

    def _poll(self) -> None:
        for seat in list(self._seats):
            if seat.job and time.monotonic() - seat.heard_at > seat.job.retry.timeout:
                self._lose(seat, "hung", hung=True)
            elif seat.job and not seat.polled:
                seat.polled = True
                self._call(seat, "news", seat.ticket, self._ledger.watcher.interrupted)

    def _receive(self, seat: Seat, method: str, ticket: int, call: Future[Any]) -> None:
        seat.polled &= method != "news"
        if seat not in self._seats or ticket != seat.ticket:
            return
        job = seat.job
        try:
            news = call.result()
        except GONE as error:
            return self._lose(seat, str(error), hung=False)
        except ray.exceptions.RayError as error:
            if job is None or method != "carry":
                return self._lose(seat, str(error), hung=False)
            self._assign(seat)
            return self._ledger.fail(job, str(getattr(error, "cause", error)))
        if method != "news":
            seat.ready, self._false_starts = True, 0
            self._assign(seat)  # first, so that the worker does not wait for our disk
        elif news and news.beats != seat.beats:
            seat.beats, seat.heard_at = news.beats, time.monotonic()
        if job and news:
            self._ledger.file(job, news)

    def _lose(self, seat: Seat, why: str, hung: bool) -> None:
        self._dismiss(seat)
        self._false_starts += not seat.ready
        if self._false_starts > FALSE_STARTS + 2 * self._cpus:
            raise RunError(f"the workers do not start. Is islands installed on every node?\n{why}")
        if job := seat.job:
            try:
                job.retry.failed(hung)
            except RunError as error:
                return self._ledger.fail(job, str(error))
            what = "hung" if hung else "was lost"
            self._ledger.watcher.say(f"{job}: its worker {what}; going on from the last checkpoint.")
            self._ledger.waiting.appendleft(job)
