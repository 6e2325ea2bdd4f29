"""The cores and memory that this process may use, and whether a run fits in them."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from islands.cluster import forks
from islands.evaluators.errors import InputError
from islands.evolution.config import IslandConfig
from islands.evolution.plan import Plan
from islands.settings.model import Settings

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
#: The least that each takes, so that no run is refused that would fit. One that plays has numba loaded.
RAY_BYTES, ACTOR_BYTES, PLAYER_BYTES = 250e6, 60e6, 110e6
FORK_BYTES = 20e6  # of an actor that shares the rest with others
#: Agent-steps of some tens of milliseconds, by whether the environment is compiled.
WORTH_A_CALL = {True: 500_000, False: 2000}
POPULATION_COPIES = 3  # parents, children and the driver's snapshot


def cores() -> int:
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([own, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit() -> float:
    limits = [*_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min((limit for [limit] in limits), default=math.inf)


def free_memory() -> float:
    return min(psutil.virtual_memory().available, memory_limit())


def evaluator_count(settings: Settings, cpus: int) -> int:
    """By default there is an evaluator for each core that is worth one."""
    worthwhile = max(1, min(cpus, settings.islands.count * settings.islands.population // 10))
    return worthwhile if settings.evaluators.count is None else settings.evaluators.count


def usable_cores(configs: Iterable[IslandConfig]) -> int:
    """How many evaluators these islands can keep busy, with batches that are worth a call."""
    return sum(
        max(1, min(one.search.evaluations, one.turns_in_a_generation // WORTH_A_CALL[one.compiled]))
        for one in configs
    )


def require_memory(plan: Plan, evaluators: int | None, room: float, is_cluster: bool = False) -> None:
    """Refuse a run that cannot fit in `room` bytes. With `evaluators` None, it has no actors at all."""
    islands = len(plan.configs)
    genomes = sum(r.settings.islands.population * r.representation.dtype.itemsize for r in plan.configs)
    needed = alone = PLAYER_BYTES + POPULATION_COPIES * genomes
    if evaluators is not None and forks.POSSIBLE and not is_cluster:
        needed += RAY_BYTES + PLAYER_BYTES + (evaluators + islands) * FORK_BYTES
    elif evaluators is not None:
        needed += (
            RAY_BYTES + evaluators * PLAYER_BYTES + islands * (ACTOR_BYTES if evaluators else PLAYER_BYTES)
        )
    if needed > room:
        place = "the cluster" if is_cluster else "this machine"
        advice = "Lower islands.count or islands.population"
        if alone <= room:
            advice = (
                "Lower islands.count or evaluators.count, or use --inline, which needs no process for each"
            )
        raise InputError(
            f"islands.count = {islands:,}: the run needs at least {needed / 1e9:,.1f} GB of memory, "
            f"and {place} has {room / 1e9:,.1f} GB for it. {advice}."
        )


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup (v1 or v2) above this process that sets a limit."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no limit is `max`, or -1
                    words = " ".join((CGROUPS / controllers / group / name).read_text() for name in names)
                    if min(numbers := list(map(int, words.split()))) > 0:
                        yield numbers
