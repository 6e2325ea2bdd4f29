"""Who does a run's work: objects in this process, or actors. The coordinator cannot tell which."""

from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Any, Protocol

from islands.evaluators.batches import Evaluators
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.spaces import Spaces

#: A worker is an island's number, or this.
POOL = -1


class Executor(Protocol):
    one_process: bool
    hosts: int

    def evaluators(
        self, environment: Environment, spaces: Spaces, worker: int = POOL, turns: float = inf
    ) -> Evaluators:
        """What `worker` plays on, about `turns` at a time. The pool's can be used by the driver too."""

    def open(self, worker: int, build: Callable[..., Any], *args: Any) -> Future[Any]:
        """Have `worker` hold `build(*args)`."""

    def call(self, worker: int, method: str, *args: Any) -> Future[Any]: ...

    def answer(self, call: Future[Any]) -> Any:
        """A finished call's result. Raises LostError if it should be made again."""
        return call.result()

    def revive(self, worker: int, hung: bool) -> None:
        """Wait until a lost worker can be opened again."""
        return

    def rehearse(self, environment: Environment, spaces: Spaces, controllers: list[Controller]) -> None:
        """Where that can go on meanwhile, compile what the run will need to play these later."""
        return

    def grow(self, usable: Callable[[], int]) -> bool:
        """Ask for the cores that the run can use. True if there are more evaluators now."""
        return False

    def narrow_to(self, islands: list[int]) -> bool:
        """Only these islands go on. True if they should ask for their evaluators again, to get more."""
        return False

    def release_workers(self) -> None:
        """The islands and the pool have done their work, and the closing tests can use their memory."""


class InlineExecutor(Executor):
    one_process, hosts = True, 1

    def __init__(self) -> None:
        self._held: dict[int, Any] = {}
        self._evaluators: dict[int, LocalEvaluators] = {}

    def evaluators(
        self, environment: Environment, spaces: Spaces, worker: int = POOL, turns: float = inf
    ) -> Evaluators:
        return self._evaluators.setdefault(id(environment), LocalEvaluators(environment, spaces))

    def open(self, worker: int, build: Callable[..., Any], *args: Any) -> Future[Any]:
        return _now(lambda: self._held.update({worker: build(*args)}))

    def call(self, worker: int, method: str, *args: Any) -> Future[Any]:
        return _now(lambda: getattr(self._held[worker], method)(*args))

    def release_workers(self) -> None:
        self._held.clear()


def _now(work: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return future
