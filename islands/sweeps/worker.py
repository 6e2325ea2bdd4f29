"""Carries out one run after another, each in a scratch folder, and keeps what the driver should fetch."""

import pickle
import socket
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from islands.cluster.capacity import evaluator_count
from islands.cluster.executor import Executor, InlineExecutor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.closing import close_all
from islands.evaluators.errors import RunError
from islands.evolution.plan import Plan
from islands.results.folder import SUMMARY
from islands.runs.execute import execute
from islands.runs.playing import recorded
from islands.storage.files import read_json, write_json
from islands.sweeps.jobs import seeded


class Update(NamedTuple):
    #: Grows while the run makes progress.
    beats: int
    #: The share of its evolution that it has lived.
    share: float
    #: The newest checkpoint that has not been fetched: a pickled `State`, which is never stored as such.
    state: bytes | None
    messages: list[str]
    #: The results, once the run has ended.
    files: dict[str, bytes]


class Relay(Watcher):
    """Keeps what a run tells until the driver polls it, from another thread or from `on_beat`."""

    def __init__(self, on_beat: Callable[["Relay"], None] | None = None) -> None:
        self._on_beat, self._beats, self._share = on_beat, 0, 0.0
        self._saved: bytes | None = None
        self._fetched: bytes | None = None
        self._messages: list[str] = []

    def say(self, message: str) -> None:
        self._messages.append(message)

    def beat(self, *_: Any) -> None:
        self._beats += 1
        if self._on_beat:
            self._on_beat(self)

    stage = tuned = beat  # type: ignore[assignment]

    def progress(self, state: State) -> None:
        self._share = state.done
        self.beat()

    def save(self, state: State) -> None:
        self._saved = pickle.dumps(state)
        self.beat()

    def poll(self, stop: bool, files: dict[str, bytes] | None = None) -> Update:
        self.interrupted, messages, self._messages = stop, self._messages, []
        # The results always carry the last checkpoint: an earlier answer that had it may arrive too late.
        saved = self._saved
        fresh, self._fetched = files or saved is not self._fetched, saved
        return Update(self._beats, self._share, saved if fresh else None, messages, files or {})


class SweepWorker:
    """As an actor it has two threads, so that `poll` answers during `run`. A ticket names one `run`."""

    def __init__(self, on_beat: Callable[[Relay], None] | None = None) -> None:
        self._on_beat, self._relay, self._ticket = on_beat, Relay(), -1
        self._actors: Any = None

    def ready(self) -> None:
        pass

    def run(self, ticket: int, plan: Plan | bytes, seed: int, state: bytes, cpus: int) -> Update:
        """With several `cpus`, the run gets actors of its own. Pickles keep arrays writable under Ray."""
        started, relay = time.monotonic(), Relay(self._on_beat)
        self._relay, self._ticket = relay, ticket
        own = seeded(pickle.loads(plan) if isinstance(plan, bytes) else plan, seed)
        with TemporaryDirectory(prefix="islands-", ignore_cleanup_errors=True) as scratch:
            folder, executor = Path(scratch), self._executor(own, cpus)
            try:
                execute(own, pickle.loads(state), folder, executor, relay, started, relay.save)
            except RunError:
                if not (folder / SUMMARY).exists():  # or it says why
                    raise
                if self._actors:  # they may still be at work
                    self._actors.stop()
            close_all()
            if self._actors:
                self._actors.close_environments()
            write_json(folder / SUMMARY, read_json(folder / SUMMARY) | {"host": socket.gethostname()})
            files = {file.name: file.read_bytes() for file in folder.glob("[!.]*")}
            files |= recorded(folder, own)
        return relay.poll(stop=True, files=files)

    def poll(self, ticket: int, stop: bool) -> Update | None:
        return self._relay.poll(stop) if ticket == self._ticket else None

    def _executor(self, plan: Plan, cpus: int) -> Executor:
        if cpus == 1:
            return InlineExecutor()
        from islands.cluster.actors import ActorExecutor

        self._actors = self._actors or ActorExecutor()
        self._actors.start(plan.settings, evaluator_count(plan.settings, cpus))
        return self._actors
