"""Keeps the score of a sweep under way: what is left, what ended and how, and who is told."""

import pickle
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.reports import write_run_report
from islands.results.folder import summary_of
from islands.sweeps.jobs import Job
from islands.sweeps.worker import News


class SweepWatcher(Watcher):
    def advance(self, done: float, total: int) -> None:
        """`done` counts a run under way by the share that it has lived."""


class Ledger:
    """`changed` hears of each run folder that has been written to."""

    def __init__(
        self, jobs: list[Job], total: int, watcher: SweepWatcher, changed: Callable[[Path], None]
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

    def file(self, job: Job, news: News) -> None:
        for message in news.said:
            self.watcher.say(f"{job}: {message}")
        self._shares[job.folder] = news.share
        if news.state or news.files:
            job.keep(pickle.loads(news.state) if news.state else None, news.files)
        if news.files:
            self._end(job)
        elif news.state:
            self._changed(job.folder)
        self.watcher.advance(self.done + sum(self._shares.values()), self.total)

    def fail(self, job: Job, message: str) -> None:
        job.fail(message)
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
