"""Carries a sweep's runs out one after another, in this process."""

from functools import partial

from islands.evaluators.errors import RunError
from islands.sweeps.jobs import Job
from islands.sweeps.ledger import Ledger
from islands.sweeps.worker import Follower, SweepWorker


class _Direct(Follower):
    """Files its news at once, since nobody fetches it."""

    def __init__(self, ledger: Ledger, job: Job) -> None:
        super().__init__()
        self._ledger, self._job = ledger, job

    def beat(self) -> None:
        self.interrupted = self._ledger.watcher.interrupted
        self._ledger.file(self._job, self.news({}))


def work_inline(ledger: Ledger) -> None:
    while taken := ledger.take():
        job, state = taken
        try:
            news = SweepWorker(partial(_Direct, ledger, job)).carry(0, job.plan, job.seed, state, cpus=1)
        except RunError as error:
            ledger.fail(job, str(error))
        else:
            ledger.file(job, news)
