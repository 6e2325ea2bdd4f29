"""The runs of a sweep under way: it hands them out, stores what comes back, and tells the watcher."""

import pickle
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError, RunError
from islands.reports import write_run_report
from islands.results.folder import mark_failed, summary_of
from islands.sweeps.jobs import Job
from islands.sweeps.worker import Relay, SweepWorker, Update


class JobQueue:
    """`changed` hears of each run folder that has been written to."""

    def __init__(
        self, jobs: list[Job], total: int, watcher: Watcher, changed: Callable[[Path], None]
    ) -> None:
        self.waiting, self.total, self.watcher, self._changed = deque(jobs), total, watcher, changed
        self.done = total - len(jobs)
        self.began, self._has_begun = time.monotonic(), False
        self._shares: dict[Path, float] = {}

    def take(self) -> tuple[Job, bytes] | None:
        """The next run, and the state from which it goes on."""
        if not self._has_begun:
            self.began, self._has_begun = time.monotonic(), True
        while self.waiting and not self.watcher.interrupted:
            job = self.waiting.popleft()
            try:
                return job, pickle.dumps(job.open(self.watcher))
            except InputError as error:  # such as damaged checkpoints
                self.fail(job, str(error))
        return None

    def work_inline(self) -> None:
        """Do the runs one after another, in this process."""

        def poll(job: Job, relay: Relay) -> None:
            self.file(job, relay.poll(self.watcher.interrupted))

        while taken := self.take():
            job, state = taken
            try:
                update = SweepWorker(partial(poll, job)).run(0, job.plan, job.seed, state, cpus=1)
            except RunError as error:
                self.fail(job, str(error))
            else:
                self.file(job, update)

    def file(self, job: Job, update: Update) -> None:
        for message in update.messages:
            self.watcher.say(f"{job}: {message}")
        self._shares[job.folder] = update.share
        if update.state or update.files:
            job.keep(pickle.loads(update.state) if update.state else None, update.files)
        if update.files:
            self._end(job)
        elif update.state:
            self._changed(job.folder)
        self.watcher.advance(self.done + sum(self._shares.values()), self.total)

    def fail(self, job: Job, message: str) -> None:
        """For a run whose worker could not say so itself."""
        job.folder.mkdir(parents=True, exist_ok=True)
        mark_failed(job.folder, message)
        self._end(job)

    def _end(self, job: Job) -> None:
        summary = summary_of(job.folder)
        self._shares.pop(job.folder, None)
        self.done += summary["status"] != "interrupted"
        if summary["status"] == "failed":
            self.watcher.say(f"{job} failed: {summary['error']}")
        elif summary["status"] == "finished":
            if job.plan.settings.report:
                write_run_report(job.folder)
            self.watcher.stage(f"{self.done}/{self.total}  {job}  {summary['seconds']['total']:.1f} s")
        self._changed(job.folder)
