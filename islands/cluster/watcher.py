"""A watcher hears of a run's or a sweep's progress, and can ask it to stop, as signals do."""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from islands.cluster.quitting import Quitter
from islands.cluster.sentry import ECHO_SECONDS
from islands.evaluators.errors import RunError

if TYPE_CHECKING:
    from islands.cluster.state import State
    from islands.evolution.plan import Plan

log = logging.getLogger("islands")

STOPPING = "Stopping after a last checkpoint. Press Ctrl-C again to quit at once."


class RayDiedError(RunError):
    pass


class Watcher:
    """This one only logs. Those in `runs/watching` draw."""

    interrupted = False
    satisfied = False  # set it to end evolution now, and the run as finished
    closing = False  # Ray is being shut down, which must not be cut short
    report_seconds = math.inf  # it wants to hear from each island this often

    def say(self, message: str) -> None:
        log.warning(message)

    def note(self, message: str) -> None:
        """News that needs no attention."""
        log.info(message)

    def stage(self, name: str) -> None:
        log.info(name)

    def opened(self, folder: str) -> None:
        """Where the run can be read from now on."""
        self.note(f"Results go to {folder}")

    def starting(self, ready: int, total: int) -> None:
        log.info("%d/%d actors started", ready, total)

    def begin(self, plan: "Plan", state: "State", baselines: dict[str, Any]) -> None:
        """Before the first generation. `baselines` are their entries under the summary's `validation`."""

    def progress(self, state: "State") -> None:
        """After each of the islands' reports, and while there is none."""

    def end(self, run: Any) -> None:
        """With the `Run` that is returned."""

    def tuned(self, rounds: int, total: int, score: float) -> None:
        pass

    def advance(self, done: float, total: int) -> None:
        """Of a sweep's runs. `done` counts one under way by the share that it has lived."""


@contextmanager
def stop_on_signals(
    watcher: Watcher, farewell: str = "Run the same command again to go on."
) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM asks the run to stop. The second quits it, as the death of Ray does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    first, watcher.closing = 0.0, False
    quitter = Quitter("" if watcher.interrupted else STOPPING, farewell)

    def handle(number: int, _: Any) -> None:
        nonlocal first
        if not watcher.interrupted:
            watcher.interrupted, first = True, time.monotonic()
        if quitter.wanted or time.monotonic() - first > ECHO_SECONDS:
            quitter.answered = True
            if not (watcher.closing or isinstance(sys.exception(), KeyboardInterrupt)):
                raise KeyboardInterrupt

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with quitter.listening():
            try:
                yield
            finally:
                watcher.closing = True
    except KeyboardInterrupt:
        if quitter.failure:
            raise RayDiedError(f"{quitter.failure} {farewell}") from None
        if farewell:
            watcher.say(f"Quit. {farewell}")
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """For work with no checkpoint to write, which the first signal ends."""
    watcher = Watcher()
    watcher.interrupted = True
    with stop_on_signals(watcher, farewell=""):
        yield
