"""The GNP-Sarsa kernel against tileworld.c: one core each, the same programs, the same worlds."""

import ctypes
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.bench import Bench, call, table, timed
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import Stream, generator, keys
from islands.evolution.plan import Plan, make_plan
from islands.programs.genomes import join
from islands.settings.load import load_settings

FLAGS = ("-O3", "-march=native")
WORLDS = 10


def measure(bench: Bench) -> Iterator[str]:
    plan, state = make_plan(load_settings("tileworld-paper")), bench.evolved()
    evolved = join([snapshot.population.genomes for snapshot in state.snapshots])
    graphs = plan.configs[0].representation
    if evolved.dtype != graphs.dtype:  # the yardstick's sizes are fixed, and it checks no bounds
        raise ValueError("the run holds other programs than tileworld-paper's")
    graphs.check(evolved)
    populations = {
        "random": graphs.random(300, generator(0)),
        f"evolved for {min(state.reached):,} generations": evolved,
    }
    yardstick, speeds, scores = _build(bench.scratch), [], []
    for name, genomes in populations.items():
        passes = [_both(plan, yardstick, genomes, at) for at in range(1 + bench.repeats * bench.size(5, 2))]
        ours, theirs, our_scores, their_scores = map(np.array, zip(*passes[1:], strict=True))
        verdict = bench.judge(f"kernel, {name}", median(theirs / ours), "≥", 2)
        speeds.append([name, median(ours), median(theirs), *verdict])
        gaps = (our_scores - their_scores).ravel()  # by world
        errors = abs(gaps.mean()) / (gaps.std(ddof=1) / len(gaps) ** 0.5)
        verdict = bench.judge(f"agreement of scores, {name}", errors, "≤", 3, "")
        scores.append([name, f"{our_scores.mean():.3f}", f"{their_scores.mean():.3f}", *verdict])
    yield table(("Population", "Ours, ns a step", "C, ns a step", "Ratio", "Target", "Met"), speeds)
    yield table(("Population", "Ours, tiles", "C, tiles", "Standard errors apart", "Target", "Met"), scores)
    compiler = call(["cc", "--version"]).splitlines()[0]
    yield f"No step is skipped. C is built by {compiler}, `{' '.join(FLAGS)}`."


def _build(folder: Path) -> Any:
    source, library = Path(__file__).with_name("tileworld.c"), folder / "tileworld.so"
    call(["cc", *FLAGS, "-shared", "-fPIC", str(source), "-o", str(library)])
    evaluate = ctypes.CDLL(str(library)).evaluate
    array = np.ctypeslib.ndpointer(flags="C")
    evaluate.argtypes = [*[ctypes.c_int] * 4, *[ctypes.c_float] * 3, ctypes.c_uint64, *[array] * 7]
    return evaluate


def _both(plan: Plan, yardstick: Any, genomes: np.ndarray, number: int) -> tuple[Any, ...]:
    """CPU nanoseconds a step for us and for C, then the mean score in each world for us and for C.

    The worlds are unseen: in its training worlds a population has adapted to our random stream, not C's.
    """
    world, graphs, gnp = plan.problem.environment, plan.configs[0].representation, plan.settings.gnp
    worlds = keys(number, Stream.SAMPLING, np.arange(WORLDS))
    rng_keys = keys(worlds, Stream.CONTROLLER, np.arange(len(genomes))[:, None])
    steps = len(genomes) * WORLDS * world.steps * world.agents

    arena, batch = Arena(world, plan.spaces), Batch(graphs.controller(genomes, "training"), worlds, rng_keys)
    arena.play(Batch(graphs.controller(genomes[:1], "training"), worlds[:1], rng_keys[:1, :1]))  # set-up
    ours, played = timed(partial(arena.play, batch), time.process_time)
    assert played.turns.sum() == steps, "some steps were skipped"

    grids, headings = [], []
    for key in worlds:
        world._islands_start(key)
        grids.append(world.grid.reshape(world.height + 2, -1)[1:-1, 1 : world.width + 1].copy())
        headings.append(world.heading.copy())
    dropped = np.zeros((len(genomes), WORLDS), np.int32)
    arguments = (
        *(len(genomes), graphs.nodes, WORLDS, world.steps, gnp.alpha, gnp.gamma, gnp.epsilon, int(worlds[0])),
        *(genomes[field].copy() for field in ("function", "link", "q", "start")),
        *(np.array(grids, np.uint8), np.array(headings, np.uint8), dropped),
    )
    theirs, _ = timed(partial(yardstick, *arguments), time.process_time)
    return ours / steps * 1e9, theirs / steps * 1e9, played.objectives[..., 0].mean(0), dropped.mean(0)
