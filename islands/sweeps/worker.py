"""Carries out one run after another, each in a scratch folder, and keeps what the driver should fetch."""

import pickle
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from islands.cluster.capacity import evaluator_count
from islands.cluster.executor import Executor, InlineExecutor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.closing import close_all
from islands.evaluators.errors import RunError
from islands.evolution.plan import Plan
from islands.runs.execute import execute
from islands.storage.files import read_json, write_json
from islands.storage.scratch import scratch_folder
from islands.sweeps.jobs import seeded


class News(NamedTuple):
    #: Grows while the run makes progress.
    beats: int
    #: The share of its generations that it has lived.
    share: float
    #: The newest checkpoint that has not been fetched: a pickled `State`, which is never stored as such.
    state: bytes | None
    said: list[str]
    #: The results, once the run has ended.
    files: dict[str, bytes]


class Follower(Watcher):
    """Written by the thread that runs, and read by the one that answers the driver."""

    def __init__(self) -> None:
        self.beats, self.share = 0, 0.0
        self._saved: bytes | None = None
        self._fetched: bytes | None = None
        self.said: list[str] = []

    def say(self, message: str) -> None:
        self.said.append(message)

    def beat(self) -> None:
        self.beats += 1

    def stage(self, name: str) -> None:
        self.beat()

    def tuned(self, *_: Any) -> None:
        self.beat()

    def progress(self, state: State) -> None:
        self.share = sum(state.reached) / sum(state.goals)
        self.beat()

    def save(self, state: State) -> None:
        self._saved = pickle.dumps(state)
        self.beat()

    def news(self, files: dict[str, bytes]) -> News:
        said, self.said = self.said, []
        # The results always carry the last checkpoint: an earlier answer that had it may arrive too late.
        saved = self._saved
        fresh, self._fetched = files or saved is not self._fetched, saved
        return News(self.beats, self.share, saved if fresh else None, said, files)


class SweepWorker:
    """As an actor it has two threads, so that `news` answers during `carry`."""

    def __init__(self, follow: Callable[[], Follower] = Follower) -> None:
        self._follow, self._follower, self._ticket = follow, Follower(), -1
        self._executor: Any = None

    def ready(self) -> None:
        pass

    def carry(self, ticket: int, plan: Plan | bytes, seed: int, state: bytes, cpus: int) -> News:
        """With several `cpus`, the run gets actors of its own. Pickles keep arrays writable under Ray."""
        started, follower = time.monotonic(), self._follow()
        self._follower, self._ticket = follower, ticket
        own = seeded(pickle.loads(plan) if isinstance(plan, bytes) else plan, seed)
        with scratch_folder() as folder:
            executor = self._hired(own, cpus)
            try:
                execute(own, pickle.loads(state), folder, executor, follower, started, follower.save)
            except RunError:
                if not (folder / "summary.json").exists():  # or it says why
                    raise
                self._dismiss()
            close_all()
            if self._executor:
                self._executor.close_environments()
            summary = read_json(folder / "summary.json")
            write_json(folder / "summary.json", summary | {"host": socket.gethostname()})
            return follower.news({file.name: file.read_bytes() for file in folder.glob("[!.]*")})

    def news(self, ticket: int, stop: bool) -> News | None:
        if ticket != self._ticket:
            return None
        follower = self._follower
        follower.interrupted = stop
        return follower.news({})

    def _hired(self, plan: Plan, cpus: int) -> Executor:
        if cpus == 1:
            return InlineExecutor()
        from islands.cluster.actors import ActorExecutor

        self._executor = self._executor or ActorExecutor()
        self._executor.start(plan.settings, evaluator_count(plan.settings, cpus))
        return self._executor

    def _dismiss(self) -> None:
        """After a failure, its actors may still be at work."""
        if self._executor:
            self._executor.dismiss()
