"""Simulators in plain Python, run by DEAP and through `FromFunction`; and the compiled job shop."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import islands
from benchmarks.bench import BRIEF, CORES, Bench, apart, table
from benchmarks.peers import plain_jobshop as plain
from benchmarks.peers.work import Work
from islands.results.checkpoint import Checkpoints

MAX_NODES = 47


def measure(bench: Bench) -> Iterator[str]:
    shop = plain.job_shop, plain.SHOP_INPUTS, bench.size(Work(2, 40, 1, 8), Work(2, 8, 1, 2))
    stock = plain.stockroom, plain.STOCK_INPUTS, bench.size(Work(2, 250, 1, 30), Work(2, 8, 1, 2))
    # Not the preset's islands and short training episodes: both sides must do equal work.
    preset = {"problem": {"name": "jobshop", "warm_up": plain.WARM_UP, "jobs": plain.RECORDED}}
    repeats = []
    for seed in range(bench.repeats):  # the sides alternate, because a machine's pace drifts
        theirs = apart(_theirs, *shop, seed)
        repeats.append(
            [
                (*theirs, *_through_function(bench, *shop, seed)),
                (*theirs, *_ours(bench, preset, shop[2], seed)),
                (*apart(_theirs, *stock, seed), *_through_function(bench, *stock, seed)),
            ]
        )
    contests = ("Job shop, plain Python", 1), ("Job shop, built in", 20), ("Stockroom, plain Python", 1)
    rows = []
    for (name, target), figures in zip(contests, np.swapaxes(repeats, 0, 1), strict=True):
        ratio = float(np.median(figures[:, 2] / figures[:, 0]))
        verdict = bench.judge(f"{name}, against DEAP", ratio, "≥", target)
        rows.append([name, *np.median(figures, axis=0), *verdict])
    sides = ("DEAP, evaluations/s", "Mean nodes", "Ours, evaluations/s", "Mean nodes")
    yield table(("Simulator", *sides, "Ratio", "Target", "Met"), rows)
    yield (
        f"An evaluation is one episode: in the job shop, {plain.WARM_UP} jobs of warm-up and "
        f"{plain.RECORDED} recorded, and in the stockroom 50 calls. Nodes are of the last generation."
    )


def _theirs(simulate: Any, inputs: Any, work: Work, seed: int) -> tuple[float, float]:
    from benchmarks.peers.deap_functions import evolve

    return evolve(simulate, inputs, MAX_NODES, work, CORES, seed)


def _through_function(bench: Bench, simulate: Any, inputs: Any, work: Work, seed: int) -> tuple[float, float]:
    problem = islands.FromFunction(simulate, inputs, {"cost": "min"})
    return _ours(bench, {"problem.name": problem, "problem.compile": False}, work, seed)


def _ours(bench: Bench, settings: dict[str, Any], work: Work, seed: int) -> tuple[float, float]:
    """Evaluations a second, and the mean size of the last generation's trees."""
    changes = BRIEF | {
        "generations": work.generations,
        "islands": {"count": work.islands, "population": work.population},
        "migration.interval": 4,
        "training.episodes": work.episodes,
        "tree": {"max_nodes": MAX_NODES, "initial_depth": 4},
    }
    run = islands.run(settings, changes, seed=seed, out=bench.folder())
    state: Any = Checkpoints(run.folder).load(print)[0]
    sizes = [island.population.genomes["size"][:, 0] for island in state.snapshots]
    return run.history["evaluations"].to_numpy().sum() / run.history["seconds"].to_numpy().max(), np.mean(
        sizes
    )
