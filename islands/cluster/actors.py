"""The executor whose workers are Ray actors: one for each island, one for the pool, and the evaluators."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from islands.cluster.capacity import evaluator_count, memory_limit, require_memory
from islands.cluster.executor import POOL, Executor
from islands.cluster.growth import Claim, free_cores
from islands.cluster.watcher import Watcher
from islands.evaluators.actor import GONE, EvaluatorActor, RemoteEvaluators, Shell, rehearse, revive
from islands.evaluators.batches import BATCH_TURNS, Evaluators
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment, is_compiled
from islands.evaluators.errors import LostError, RunError
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.spaces import Spaces
from islands.evolution.plan import Plan
from islands.plugins.resolver import send_by_value
from islands.settings.model import Settings

START_SECONDS = 600
CLOSE_SECONDS = 10
GROW_SECONDS = 10  # a run that is over by then starts no machine


class IslandActor(Shell):
    """Holds an `Island`."""


class RulePoolActor(Shell):
    """Holds a `Pool`."""


@cache
def _remote(kind: type) -> Any:
    # An actor that asks for a CPU waits for ever when none is free, so they hold none.
    # One that asks for nothing at all is placed at random, whatever its strategy.
    needs = {"num_cpus": 0, "memory": 1 << 20}
    return ray.remote(**needs, max_restarts=-1, scheduling_strategy="SPREAD", enable_task_events=False)(kind)


def cluster_cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 1))


def require_cluster_memory(plan: Plan, spread_from: float = 0) -> None:
    has = ray.cluster_resources()
    room = has.get("memory", 0) + has.get("object_store_memory", 0)
    if len(ray.nodes()) == 1:  # Ray sees a container's limit, but not that of a cgroup inside it
        room = min(room, memory_limit())
    evaluators = evaluator_count(plan.settings, cluster_cpus()) if cluster_cpus() >= spread_from else None
    require_memory(plan, evaluators, room, is_cluster=True)


class ActorExecutor(Executor):
    """A `lasting` one serves one run after another: `start` starts only the actors that it lacks.

    An `elastic` one is on a cluster that may grow.
    """

    one_process, hosts = False, 0

    def __init__(self, lasting: bool = True, elastic: bool = False) -> None:
        self._lasting, self._claim = lasting, Claim() if elastic else None
        self._joining: dict[Any, Any] = {}  # new evaluators, by the call that tells when each is ready
        self._has_simulators = False  # has it played a Gymnasium or PettingZoo environment?
        self._actors: dict[type, list[Any]] = {EvaluatorActor: [], IslandActor: [], RulePoolActor: []}
        self._references: dict[int, tuple[Environment, Any]] = {}

    def start(
        self, settings: Settings, evaluators: int | None = None, watcher: Watcher | None = None
    ) -> None:
        send_by_value()
        wanted = evaluator_count(settings, cluster_cpus()) if evaluators is None else evaluators
        self._asked, self._look_at = settings.evaluators, time.monotonic() + GROW_SECONDS
        wanted = min(wanted, cluster_cpus()) if self._claim else wanted  # the rest start where cores come
        self._islands, self._evaluators, self._timeout = settings.islands.count, wanted, settings.timeout
        self._places = {island: island for island in range(self._islands)}
        self._references, self._may_choose = {}, settings.evaluators.count is None
        counts = {
            EvaluatorActor: wanted,
            IslandActor: self._islands,
            RulePoolActor: int(settings.rules.enabled),
        }
        for kind, count in counts.items():
            self._actors[kind] += [_remote(kind).remote() for _ in range(count - len(self._actors[kind]))]
        needed = [actor for kind, count in counts.items() for actor in self._actors[kind][:count]]
        try:
            calls = [actor.ready.options(max_task_retries=-1).remote() for actor in needed]
            deadline = time.monotonic() + START_SECONDS
            while time.monotonic() < deadline:
                ready, waiting = ray.wait(calls, num_returns=len(calls), timeout=0.5)
                if not waiting:
                    break
                (watcher or Watcher()).starting(len(ready), len(calls))
            hosts = [host for host, _ in ray.get(calls, timeout=1)]
            self._hosts, self._taken, self._has_grown = set(hosts), hosts[:wanted], False
            self.hosts = len(self._hosts)
        except ray.exceptions.RayError as error:
            raise RunError(f"the actors did not start: {error}") from None

    def rehearse(self, environment: Environment, spaces: Spaces, controllers: list[Controller]) -> None:
        if controllers and not self._claim and not self._lasting:
            ray.remote(num_cpus=0, max_calls=1, max_retries=0)(rehearse).remote(
                environment, spaces, controllers
            )

    def grow(self, usable: Callable[[], int]) -> bool:
        if not (self._claim and self._evaluators) or time.monotonic() < self._look_at:
            return False
        self._look_at = time.monotonic() + 1
        wanted = self._asked.count or min(usable(), self._asked.most)
        if wanted > cluster_cpus() or self._has_grown or self._joining:
            self._claim.resize(wanted)
        for host in free_cores(self._taken)[: max(0, wanted - len(self._taken))]:
            there = NodeAffinitySchedulingStrategy(host, soft=True)
            actor = _remote(EvaluatorActor).options(scheduling_strategy=there).remote()
            self._joining[actor.ready.options(max_task_retries=-1).remote()] = actor
            self._taken.append(host)
        ready = ray.wait(list(self._joining), num_returns=len(self._joining), timeout=0)[0]
        for call in ready:
            self._actors[EvaluatorActor].append(self._joining.pop(call))
            with suppress(*GONE):  # it is revived when it is first used
                self._hosts.add(ray.get(call)[0])
            self._evaluators, self.hosts, self._has_grown = self._evaluators + 1, len(self._hosts), True
        return bool(ready)

    def close_environments(self, *kinds: type) -> None:
        """A killed actor closes nothing."""
        if self._has_simulators:
            calls = [actor.close.remote() for kind in kinds or self._actors for actor in self._actors[kind]]
            ray.wait(calls, num_returns=len(calls), timeout=CLOSE_SECONDS)

    def stop(self, *kinds: type) -> None:
        self.close_environments(*kinds)
        if self._claim and not kinds:
            self._claim.resize(0)
            while self._joining:
                ray.kill(self._joining.popitem()[1])
        for kind in kinds or self._actors:
            while self._actors[kind]:
                ray.kill(self._actors[kind].pop())

    def narrow_to(self, islands: list[int]) -> bool:
        before, self._islands = self._islands, len(islands)
        self._places = {island: place for place, island in enumerate(islands)}
        return self._evaluators > 1 and len(islands) < before

    def release_workers(self) -> None:
        if not self._lasting:
            self.stop(IslandActor, RulePoolActor)

    def evaluators(
        self, environment: Environment, spaces: Spaces, worker: int = POOL, turns: float = math.inf
    ) -> Evaluators:
        self._has_simulators |= spaces.spaces is not None
        if not self._evaluators:
            return LocalEvaluators(environment, spaces)
        share = self._evaluators if worker == POOL else _share(self._islands, self._evaluators)
        short = turns < share * BATCH_TURNS and self._may_play_locally(environment)
        if is_compiled(environment) and turns >= BATCH_TURNS and self._evaluators > 1:
            share = max(share, 2)  # so that a slow island can have a quick one's core
        local = LocalEvaluators(environment, spaces) if short else None
        if local and share == 1:
            return local
        if id(environment) not in self._references:
            self._references[id(environment)] = environment, ray.put((environment, spaces))
        actors = self._actors[EvaluatorActor][: self._evaluators]
        slots = [actors[(self._places.get(worker, 0) * share + slot) % len(actors)] for slot in range(share)]
        return RemoteEvaluators(slots, [self._references[id(environment)][1]], self._timeout, local)

    def _may_play_locally(self, environment: Environment) -> bool:
        """May an island play one batch of a short generation itself? A call costs it some milliseconds."""
        few = self._islands <= 4 * self._evaluators  # each then loads the kernels
        core_is_free = self.hosts == 1 or (self._islands >= self._evaluators and not self._has_grown)
        return self._may_choose and is_compiled(environment) and few and core_is_free

    def open(self, worker: int, build: Callable[..., Any], *args: Any) -> Future[Any]:
        return self._actor(worker).open.remote(build, *args).future()

    def call(self, worker: int, method: str, *args: Any) -> Future[Any]:
        return self._actor(worker).call.remote(method, *args).future()

    def answer(self, call: Future[Any]) -> Any:
        try:
            return call.result()
        except GONE as error:
            raise LostError(str(error)) from None

    def revive(self, worker: int, hung: bool) -> None:
        revive(self._actor(worker), hung)

    def _actor(self, worker: int) -> Any:
        return self._actors[RulePoolActor][0] if worker == POOL else self._actors[IslandActor][worker]


def _share(islands: int, evaluators: int) -> int:
    """How many evaluators each island uses: so that all are equally busy, unless that takes many calls."""
    least = math.ceil(evaluators / islands)
    return min(evaluators // math.gcd(islands, evaluators), max(4, 2 * least))
