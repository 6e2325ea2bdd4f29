"""The `allocation` preset's simulation in plain Python, as a user of DEAP would write it."""

from collections import deque
from collections.abc import Callable
from math import inf, log
from random import Random
from typing import NamedTuple

PATIENCE = 20


class Table(NamedTuple):
    """Each model has one worker, and rows on every data set."""

    rows: list[list[list[tuple[float, int]]]]  # [data set][model]: (error, ticks)
    gaps: list[list[list[float]]]  # [data set][model]: errorGap and timeGap
    tasks: int


def simulate(table: Table, score: Callable[..., float], seed: int) -> tuple[float, float, int, int]:
    """Mean error, mean logTime, unsolved tasks and offers made. A worker accepts where `score` is above 0."""
    rng, workers = Random(seed), len(table.rows[0])
    datasets = [rng.randrange(len(table.rows)) for _ in range(table.tasks)]
    results = [[rng.choice(rows) for rows in table.rows[dataset]] for dataset in datasets]
    gaps = [table.gaps[dataset] for dataset in datasets]
    patience, random = PATIENCE * workers, rng.random
    most = sum(patience + max(ticks for _, ticks in rows) for rows in results)
    queue, spent = deque(range(table.tasks)), [0] * table.tasks
    current, started, finish, solved = [0] * workers, [0] * workers, [inf] * workers, [0.0] * workers
    now, soonest, offers, refusals, errors, logs = 0, inf, 0, 0, 0.0, 0.0
    while True:
        if now >= soonest:
            for worker in range(workers):
                if finish[worker] <= now:
                    error, ticks = results[current[worker]][worker]
                    errors, logs = errors + error, logs + log(spent[current[worker]] + ticks) + 1
                    solved[worker], finish[worker] = solved[worker] + 1, inf
            soonest = min(finish)
        if offers >= most or refusals >= patience * len(queue):
            if soonest == inf:
                break
            now = soonest
            continue
        task, worker = queue.popleft(), int(random() * workers)
        busy, (error_gap, time_gap) = finish[worker] != inf, gaps[task][worker]
        if score(solved[worker], busy, error_gap, time_gap) > 0:
            if busy:
                spent[current[worker]] += now - started[worker]
                queue.append(current[worker])
            current[worker], started[worker], finish[worker] = task, now, now + results[task][worker][1]
            soonest, refusals = min(finish), 0
        else:
            queue.append(task)
            refusals += soonest == inf
        now, offers = now + 1, offers + 1
    worst = {
        dataset: [max(column) for column in zip(*sum(table.rows[dataset], []), strict=True)]  # noqa: RUF017
        for dataset in {datasets[task] for task in queue}
    }
    for task in queue:
        error, ticks = worst[datasets[task]]
        errors, logs = errors + error, logs + log(spent[task] + ticks) + 1
    return errors / table.tasks, logs / table.tasks, len(queue), offers
