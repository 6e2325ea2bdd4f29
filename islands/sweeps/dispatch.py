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
from islands.sweeps.job_queue import JobQueue
from islands.sweeps.jobs import Job
from islands.sweeps.worker import SweepWorker

POLL_SECONDS = 1.0
NO_ROOM_SECONDS = 20
FALSE_STARTS = 8

_Worker = ray.remote(max_concurrency=2, scheduling_strategy="SPREAD", enable_task_events=False)(SweepWorker)


@dataclass(eq=False)
class WorkerHandle:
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

    def __init__(self, queue: JobQueue, parallel: str, elastic: bool) -> None:
        self._queue, self._parallel, self._elastic = queue, parallel, elastic
        self._workers: list[WorkerHandle] = []
        self._answers: SimpleQueue[tuple[WorkerHandle, str, int, Future[Any]]] = SimpleQueue()
        self._plans: dict[str, Any] = {}
        self._tickets, self._false_starts, self._cpus = count(), 0, 1
        self._had_worker_at, self._first_runs = time.monotonic(), len(queue.waiting)

    def work(self) -> None:
        send_by_value()
        queue, checked_at = self._queue, float("-inf")
        try:
            while self._busy() or (queue.waiting and not queue.watcher.interrupted):
                if time.monotonic() - checked_at >= POLL_SECONDS:
                    self._scale()
                    self._poll()
                    checked_at = time.monotonic()
                try:
                    self._receive(*self._answers.get(timeout=POLL_SECONDS / 4))
                except Empty:
                    continue
        finally:
            for worker in list(self._workers):
                self._stop(worker)

    def _busy(self) -> int:
        return sum(worker.job is not None for worker in self._workers)

    def _scale(self) -> None:
        cpus = int(ray.cluster_resources().get("CPU", 0))
        self._cpus = max(1, cpus)
        for worker in [worker for worker in self._workers if worker.ready and not worker.job]:
            self._assign(worker)
        waiting = 0 if self._queue.watcher.interrupted else len(self._queue.waiting)
        if any(worker.ready or not worker.holds_cpu for worker in self._workers):
            self._had_worker_at = time.monotonic()
        elif waiting and (not cpus or time.monotonic() - self._had_worker_at > NO_ROOM_SECONDS):
            self._queue.watcher.say("No worker has got a CPU so far; going on with one that holds none.")
            self._start(holds_cpu=False)
        room = max(1, cpus // 2) if self._parallel == "islands" else cpus * (2 if self._elastic else 1)
        holders = [worker for worker in self._workers if worker.holds_cpu]
        wanted = min(room, waiting + sum(worker.job is not None for worker in holders))
        idle = [worker for worker in reversed(holders) if not worker.job]
        for worker in idle[: max(0, len(holders) - wanted)]:
            self._stop(worker)
        for _ in range(wanted - len(holders)):
            self._start(holds_cpu=True)

    def _start(self, holds_cpu: bool) -> None:
        worker = WorkerHandle(_Worker.options(num_cpus=int(holds_cpu)).remote(), holds_cpu)
        self._workers.append(worker)
        self._call(worker, "ready")

    def _stop(self, worker: WorkerHandle) -> None:
        self._workers.remove(worker)
        ray.kill(worker.actor)

    def _call(self, worker: WorkerHandle, method: str, *args: Any) -> None:
        ticket, call = worker.ticket, getattr(worker.actor, method).remote(*args).future()
        call.add_done_callback(lambda done: self._answers.put((worker, method, ticket, done)))

    def _assign(self, worker: WorkerHandle) -> None:
        worker.job, worker.ticket = None, next(self._tickets)
        if not worker.holds_cpu and any(other.ready and other.holds_cpu for other in self._workers):
            self._stop(worker)
        elif taken := self._queue.take():
            job, state = taken
            if job.condition not in self._plans:  # it travels to each machine once
                self._plans[job.condition] = ray.put(cloudpickle.dumps(job.plan))
            worker.job, worker.beats, worker.heard_at = job, -1, time.monotonic()
            self._call(
                worker, "run", worker.ticket, self._plans[job.condition], job.seed, state, self._share(job)
            )

    def _share(self, job: Job) -> int:
        """How many CPUs a run gets. An `async` run depends on that, so there it never hangs on a restart."""
        settings = job.plan.settings
        free_running = settings.migration.mode == "async" and settings.islands.count > 1
        share = self._cpus // (self._queue.total if free_running else self._first_runs)
        if self._parallel == "islands":
            return max(2, share)
        gains = settings.islands.count > 1 or settings.evaluators.count != 0
        return share if self._parallel == "auto" and gains and share >= SPREAD_FROM else 1

    def _poll(self) -> None:
        for worker in list(self._workers):
            if worker.job and time.monotonic() - worker.heard_at > worker.job.retry.timeout:
                self._lose(worker, "hung", hung=True)
            elif worker.job and not worker.polled:
                worker.polled = True
                self._call(worker, "poll", worker.ticket, self._queue.watcher.interrupted)

    def _receive(self, worker: WorkerHandle, method: str, ticket: int, call: Future[Any]) -> None:
        worker.polled &= method != "poll"
        if worker not in self._workers or ticket != worker.ticket:
            return
        job = worker.job
        try:
            update = call.result()
        except GONE as error:
            return self._lose(worker, str(error), hung=False)
        except ray.exceptions.RayError as error:
            if job is None or method != "run":
                return self._lose(worker, str(error), hung=False)
            self._assign(worker)
            return self._queue.fail(job, str(getattr(error, "cause", error)))
        if method != "poll":
            worker.ready, self._false_starts = True, 0
            self._assign(worker)  # first, so that the worker does not wait for our disk
        elif update and update.beats != worker.beats:
            worker.beats, worker.heard_at = update.beats, time.monotonic()
        if job and update:
            self._queue.file(job, update)

    def _lose(self, worker: WorkerHandle, why: str, hung: bool) -> None:
        self._stop(worker)
        self._false_starts += not worker.ready
        if self._false_starts > FALSE_STARTS + 2 * self._cpus:
            raise RunError(f"the workers do not start. Is islands installed on every node?\n{why}")
        if job := worker.job:
            try:
                job.retry.failed(hung)
            except RunError as error:
                return self._queue.fail(job, str(error))
            what = "hung" if hung else "was lost"
            self._queue.watcher.say(f"{job}: its worker {what}; going on from the last checkpoint.")
            self._queue.waiting.appendleft(job)
