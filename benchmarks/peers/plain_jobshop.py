"""Simulators in plain Python, as DEAP's users write them. Both sides run these very functions."""

import heapq
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

MACHINES, UTILISATION, MOST_JOBS = 10, 0.85, 500
WARM_UP, RECORDED = 100, 400
OVERLOADED = 1e6
SHOP_INPUTS = ("NIQ", "WIQ", "PT", "NPT", "WINQ", "WKR", "NOR", "OWT", "TIS", "DUE", "SLACK")
STOCK_INPUTS = ("stock", "coming")


@dataclass(eq=False)
class Job:
    number: int
    arrival: float
    due: float
    operations: list[tuple[int, int]]  # (machine, time) of those that are left
    work: int
    joined: float = 0.0


@dataclass
class Machine:
    queue: list[Job] = field(default_factory=list)
    work: int = 0
    job: Job | None = None
    free_at: float = 0.0


def job_shop(
    rule: Callable[..., float], rng: Any, stage: str, warm_up: int = WARM_UP, recorded: int = RECORDED
) -> float:
    """The mean flow time, by the rules of the preset `jobshop`."""
    chance = random.Random(int(rng.integers(2**62)))
    machines = [Machine() for _ in range(MACHINES)]
    events = [(chance.expovariate(UTILISATION / 25), -1)]  # (time, machine), or -1 for an arrival
    now, flow, arrived, in_shop, left = 0.0, 0.0, 0, 0, recorded

    def priority(job: Job) -> float:
        here, time = job.operations[0]
        machine, next_time, next_work = machines[here], 0, 0.0
        if len(job.operations) > 1:
            there, next_time = job.operations[1]
            next_work = machines[there].work + max(0.0, machines[there].free_at - now)
        return rule(
            len(machine.queue),
            machine.work,
            time,
            next_time,
            next_work,
            job.work,
            len(job.operations),
            now - job.joined,
            now - job.arrival,
            job.due - now,
            job.due - now - job.work,
        )

    def join(job: Job) -> int:
        number, time = job.operations[0]
        job.joined = now
        machines[number].queue.append(job)
        machines[number].work += time
        return number

    def start(number: int) -> None:
        machine = machines[number]
        if machine.job is None and machine.queue:
            job = max(machine.queue, key=priority) if len(machine.queue) > 1 else machine.queue[0]
            machine.queue.remove(job)
            time = job.operations[0][1]
            machine.job, machine.free_at, machine.work = job, now + time, machine.work - time
            heapq.heappush(events, (now + time, number))

    while left:
        now, number = heapq.heappop(events)
        if number < 0:
            operations = [(one, chance.randint(1, 49)) for one in chance.sample(range(MACHINES), MACHINES)]
            work = sum(time for _, time in operations)
            start(join(Job(arrived, now, now + 4 * work, operations, work)))
            arrived, in_shop = arrived + 1, in_shop + 1
            if in_shop > MOST_JOBS:
                return OVERLOADED
            heapq.heappush(events, (now + chance.expovariate(UTILISATION / 25), -1))
            continue
        job, machines[number].job = machines[number].job, None
        assert job
        job.work -= job.operations.pop(0)[1]
        following = join(job) if job.operations else number
        start(number)
        start(following)
        if not job.operations:
            in_shop -= 1
            if warm_up <= job.number < warm_up + recorded:
                flow, left = flow + now - job.arrival, left - 1
    return flow / recorded


def stockroom(rule: Callable[..., float], rng: Any, stage: str) -> float:
    """Fifty days of ordering: so little work that each side's overheads show."""
    stock, coming, cost = 5.0, 5.0, 0.0
    for demand in rng.poisson(5, 50).tolist():
        order = min(max(rule(stock, coming), 0.0), 20.0)
        cost += max(stock - demand, 0.0) + 4 * max(demand - stock, 0.0)
        stock, coming = max(stock - demand, 0.0) + coming, order
    return cost
