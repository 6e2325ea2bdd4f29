"""Do we reach the final scores of DEAP and Kozax in half their episodes? We are given only a budget."""

from collections.abc import Callable, Iterator
from statistics import mean, median
from typing import Any, NamedTuple
from unittest.mock import patch

import islands
from benchmarks.bench import Bench, table
from benchmarks.peers.compiled_pendulum import Pendulum
from benchmarks.peers.work import Work
from benchmarks.pendulum import kozax
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch, Scores

#: A budget is in steps, and a job shop's episodes differ in length, so we aim at less than half.
SHARE = 0.48
FIRST_SEED = 20  # past those that our searches' constants were chosen on
MOST_FOR_KOZAX = 5  # seeds: each takes minutes


class Task(NamedTuple):
    settings: dict[str, Any]
    work: Work  # a peer's
    steps: int  # of a usual training episode
    better: str
    average: Callable[[list[float]], float]


TASKS = {
    "Pendulum": Task(
        {"problem.name": f"{Pendulum.__module__}:Pendulum", "test.episodes": 2000},
        Work(1, 200, 8, 50),
        200,
        "≥",
        median,
    ),
    "Job shop": Task(
        {"problem": {"name": "jobshop", "training_share": 0.25}, "test.episodes": 100},
        Work(1, 500, 1, 50),
        4000,
        "≤",
        mean,
    ),
}


def measure(bench: Bench) -> Iterator[str]:
    from benchmarks.peers.deap_search import final_score

    rows, seeds = [], range(FIRST_SEED, FIRST_SEED + bench.repeats)
    for name, task in TASKS.items():
        work = bench.size(task.work, Work(1, 20, 2, 3))
        episodes = work.population * work.episodes * work.generations
        peers = {"DEAP": [final_score(task.settings, work, seed) for seed in seeds]}
        if name == "Pendulum" and (
            scores := kozax(bench, "score", 1, *work, min(bench.repeats, MOST_FOR_KOZAX))
        ):
            peers["Kozax"] = scores
        runs = [ours(bench, task, episodes, seed) for seed in seeds]
        own, spent = [score for score, _ in runs], max(spent for _, spent in runs)
        share = bench.judge(f"{name}: our share of the episodes", spent / episodes, "≤", 0.5, "")
        for peer, scores in peers.items():
            reached, wanted = task.average(own), task.average(scores)
            met = bench.judge(f"{name}, against {peer}", reached, task.better, wanted, "")[-1]
            rows.append([name, peer, episodes, _spread(task, scores), share[0], _spread(task, own), met])
    heading = "Task", "Peer", "Its episodes", "Its score", "Our share of those", "Our score", "Reached"
    yield table(heading, rows)


def ours(bench: Bench, task: Task, episodes: int, seed: int) -> tuple[float, int]:
    """The champion's test score, and all episodes until evolution ended, those of validation too."""
    budget = {"stop.agent_steps": int(SHARE * episodes * task.steps), "report": False}
    play, played, reported = Arena.play, [], []

    def counted(arena: Arena, batch: Batch) -> Scores:
        played.append(batch.rng_keys.size)
        return play(arena, batch)

    with patch.object(Arena, "play", counted):
        options: Any = {"out": bench.folder(), "callback": lambda now: reported.append(len(played))}
        run = islands.run(task.settings, budget, seed=seed, inline=True, **options)
    return run.summary["test"]["champion"]["mean"], sum(played[: reported[-1]])


def _spread(task: Task, scores: list[float]) -> str:
    return f"{task.average(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})"
