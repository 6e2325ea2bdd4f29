"""The three problems, as directly as their rules read. Each is given its draws, and a policy."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import count


def pack(draws, policy, items=5000, capacity=100, shape=3, scale=45):
    sizes = [min(capacity, max(1, round(scale * size))) for size in draws.rng.weibull(shape, items)]
    rooms = []
    for item in sizes:
        alike = Counter(filter(None, rooms))
        offers = [
            {"room": room, "left": room - item, "alike": alike[room], "alike_after": alike[room - item]}
            for room in [*sorted(room for room in alike if room >= item), capacity]
        ]
        chosen = offers[policy.choose({"item": item}, offers)]
        if chosen["room"] < capacity:
            rooms.remove(chosen["room"])
        rooms.append(chosen["left"])
    return {"excess": 100 * (len(rooms) / math.ceil(sum(sizes) / capacity) - 1)}


def stock(draws, policy, demand=5, lead_time=4, holding_cost=1, lost_sale_cost=4, warm_up=20, periods=500):
    on_hand, due, costs = round(demand), [round(demand)] * (lead_time - 1), []
    for _ in range(warm_up + periods):
        (order,) = policy.act({"on_hand": on_hand} | {f"due_{at + 1}": one for at, one in enumerate(due)})
        due.append(order)
        wanted, chance = 0, draws.random()
        while (chance := chance - math.exp(-demand) * demand**wanted / math.factorial(wanted)) > 0:
            wanted += 1
        sold = min(wanted, on_hand)
        costs.append(holding_cost * (on_hand - sold) + lost_sale_cost * (wanted - sold))
        on_hand += due.pop(0) - sold
    return {"cost": sum(costs[warm_up:]) / periods}


@dataclass(eq=False)
class Job:
    number: int
    arrival: float
    due: float = 0
    joined: float = 0
    operations: list = field(default_factory=list)  # those that are left: (machine, time)


def new_job(draws, number, now, machines, longest, allowance):
    route, times = [], []
    for machine in range(machines):
        route.append(machine)
        other = draws.randint(len(route))
        route[other], route[-1] = route[-1], route[other]
        times.append(1 + draws.randint(longest))
    return Job(number, now, now + allowance * sum(times), now, list(zip(route, times, strict=True)))


def dispatch(
    draws,
    policy,
    machines=10,
    utilisation=0.85,
    longest=49,
    allowance=4,
    warm_up=500,
    jobs=2000,
    most_jobs=500,
):
    gap, numbers = (longest + 1) / 2 / utilisation, count()
    events = [(draws.rng.exponential(gap), machines, None)]  # (time, machine, job); no job is an arrival
    queues, busy_until, flows, lateness, present = [[] for _ in range(machines)], {}, [], [], 0

    def work(machine):
        return sum(job.operations[0][1] for job in queues[machine])

    def describe(job):
        (_, time), *later = job.operations
        left = time + sum(time for _, time in later)
        return {
            "PT": time,
            "NPT": later[0][1] if later else 0,
            "WINQ": work(later[0][0]) + (busy_until.get(later[0][0], now) - now) if later else 0,
            "WKR": left,
            "NOR": len(job.operations),
            "OWT": now - job.joined,
            "TIS": now - job.arrival,
            "DUE": job.due - now,
            "SLACK": job.due - now - left,
        }

    while len(flows) < jobs:
        now, machine, job = heapq.heappop(events)
        if job:
            del busy_until[machine], job.operations[0]
            asked = [machine]
        else:
            if (present := present + 1) > most_jobs:
                return {"infeasible": 1}
            job, asked = new_job(draws, next(numbers), now, machines, longest, allowance), []
            heapq.heappush(events, (now + draws.rng.exponential(gap), machines, None))
        if job.operations:
            job.joined = now
            asked.append(job.operations[0][0])
            queues[asked[-1]].append(job)
        else:
            present -= 1
            if job.number in range(warm_up, warm_up + jobs):
                flows.append(now - job.arrival)
                lateness.append(max(0, now - job.due))
        for machine in asked:
            if machine not in busy_until and (queue := queues[machine]):
                job = queue.pop(
                    policy.choose({"NIQ": len(queue), "WIQ": work(machine)}, [*map(describe, queue)])
                )
                busy_until[machine] = now + job.operations[0][1]
                heapq.heappush(events, (busy_until[machine], machine, job))
    return {
        "mean_flow": sum(flows) / jobs,
        "max_flow": max(flows),
        "mean_tardiness": sum(lateness) / jobs,
        "max_tardiness": max(lateness),
        "infeasible": 0,
    }
