"""Evaluator actors, the caller's side of them, and the shell that all actors share."""

import os
import pickle
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import ray
from ray import cloudpickle, exceptions

from islands.evaluators.batches import Batch, Evaluators, Scores
from islands.evaluators.closing import close_all
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment
from islands.evaluators.errors import LostError
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.retry import RetryPolicy
from islands.evaluators.rng import Stream, keys
from islands.evaluators.spaces import Spaces

#: What Ray raises when a process or a machine is gone, as opposed to an error in the code that ran.
GONE = (
    exceptions.RayActorError,
    exceptions.ObjectLostError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.OutOfMemoryError,
    LostError,
)
RESTART_SECONDS = 30


class Shell:
    """Holds one plain object. Ray restarts a dead actor empty, and then calls raise `LostError`."""

    def __init__(self) -> None:
        self._held: Any = None

    def ready(self) -> tuple[str, int]:
        """The machine and the process."""
        return ray.get_runtime_context().get_node_id(), os.getpid()

    def open(self, build: Callable[..., Any], *args: Any) -> None:
        self._held = None
        self._held = build(*args)

    def close(self) -> None:
        close_all()

    def call(self, method: str, *args: Any) -> Any:
        if self._held is None:
            raise LostError("the actor was restarted")
        return getattr(self._held, method)(*args)


class EvaluatorActor(Shell):
    """Has no state that matters: it fetches an environment when it first meets it."""

    def __init__(self) -> None:
        from islands.evaluators.arena import open_arena  # numba loads while the other actors start

        self._open = open_arena
        self._arenas: dict[str, Any] = {}

    def play(self, name: str, reference: list[Any] | None, batch: bytes) -> bytes | None:
        """None asks for the call again, with `reference`. Ray tracks every reference that a call carries.

        The batch and its scores are pickled: Ray passes bytes much faster than it does objects.
        """
        if name not in self._arenas:
            if reference is None:
                return None
            self._arenas = dict(list(self._arenas.items())[-3:])
            self._arenas[name] = self._open(*ray.get(reference[0]))
        try:
            return pickle.dumps(self._arenas[name].play(pickle.loads(batch)), 5)
        except Exception:
            close_all()  # other evaluators may be waiting for the one simulator
            raise


class RemoteEvaluators:
    """One caller's share of the evaluator actors. `reference` refers to the environment and its spaces.

    `local`, in the caller's process, stands in for the last actor where there is only one round of batches.
    """

    def __init__(
        self, actors: list[Any], reference: list[Any], timeout: float, local: Evaluators | None
    ) -> None:
        self.local = local
        self.actors, self.reference, self.count, self.timeout = actors, reference, len(actors), timeout

    def play_all(self, batches: Iterable[Batch]) -> list[Scores]:
        name, waiting = self.reference[0].hex(), deque(enumerate(batches))
        scores: dict[int, Scores] = {}
        free = deque(range(self.count))
        running: dict[Any, tuple[int, int, Batch, float]] = {}
        # By batch: a lost machine takes many evaluators at once, and that is one failure for each.
        retry: dict[int, RetryPolicy] = defaultdict(partial(RetryPolicy, "an evaluator", self.timeout))

        def send(slot: int, number: int, batch: Batch, reference: list[Any] | None) -> None:
            call = self.actors[slot].play.remote(name, reference, cloudpickle.dumps(batch, 5))
            running[call] = slot, number, batch, time.monotonic() + self.timeout

        if self.local and 0 < len(waiting) <= self.count:
            number, batch = waiting.pop()
            while waiting:
                send(free.popleft(), *waiting.popleft(), None)
            [scores[number]] = self.local.play_all([batch])
        while waiting or running:
            while waiting and free:
                send(free.popleft(), *waiting.popleft(), None)
            oldest = next(iter(running))
            done = [oldest]  # with nothing left to send, the order of arrival does not matter
            if waiting:
                left = max(0.0, running[oldest][3] - time.monotonic())
                done = ray.wait(list(running), timeout=left)[0] or done
            slot, number, batch, deadline = running.pop(done[0])
            try:
                answer = ray.get(done[0], timeout=max(0.01, deadline - time.monotonic()))
            except (*GONE, exceptions.GetTimeoutError) as error:
                self._replace(slot, error, retry[number])
                answer = None
            if answer is None:
                send(slot, number, batch, self.reference)
            else:
                scores[number] = pickle.loads(answer)
                free.append(slot)
        return [scores[number] for number in sorted(scores)]

    def _replace(self, slot: int, error: Exception, retry: RetryPolicy) -> None:
        hung = isinstance(error, exceptions.GetTimeoutError)
        retry.failed(hung)
        self.timeout = max(self.timeout, retry.timeout)
        revive(self.actors[slot], hung)


def rehearse(environment: Environment, spaces: Spaces, controllers: list[Controller]) -> None:
    """Play one episode with each, to leave its kernel in the cache. An error will come again in earnest."""
    evaluators, key = LocalEvaluators(environment, spaces), keys(0, Stream.SAMPLING, 0)
    with suppress(Exception):
        evaluators.play_all(Batch(controller, key, key[None]) for controller in controllers)


def revive(actor: Any, hung: bool) -> None:
    """Give Ray time to restart `actor`. If it is still not there, the next call finds that out."""
    if hung:
        ray.kill(actor, no_restart=False)
    with suppress(*GONE, exceptions.GetTimeoutError):
        ray.get(actor.ready.options(max_task_retries=-1).remote(), timeout=RESTART_SECONDS)
