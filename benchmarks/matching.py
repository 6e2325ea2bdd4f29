"""Matching a large pool by Eq. 2-7, against 50 generations of `tileworld-paper`."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks import inputs
from benchmarks.bench import Bench, table, timed
from islands.cluster.executor import InlineExecutor
from islands.evaluators.rng import Stream
from islands.evolution.plan import make_plan
from islands.results.held_out import HeldOut
from islands.rules.matching import Matcher
from islands.rules.pruning import unpruned
from islands.settings.load import load_settings

C = 0.01  # of Eq. 1


def measure(bench: Bench) -> Iterator[str]:
    count, worlds, state = bench.size(200_000, 20_000), bench.size(200, 10), bench.evolved()
    (good, _), held_out = unpruned(state.pool, C), paper_held_out()
    pool = inputs.resized(good, held_out.plan.spaces, count)
    match(held_out, pool[:100], 1)
    passes = [timed(lambda: match(held_out, pool, worlds)) for _ in range(bench.repeats)]
    seconds, (tiles, observations) = median(one for one, _ in passes), passes[0][1]
    fifty = median(50 * one.summary["seconds"]["evolve"] / bench.generations for one in bench.papers(1))
    yield (
        f"{count:,} rules over {worlds} worlds; {min(count, len(good)):,} of them are from "
        f"{min(state.reached):,} generations. They drop {tiles:.2f} tiles a world, and meet "
        f"at least {observations:,} different observations."
    )
    row = [seconds, fifty, *bench.judge("matching", seconds / fifty, "<", 1)]
    yield table(("Matching on one core, s", "50 generations on two, s", "Ratio", "Target", "Met"), [row])


def paper_held_out() -> HeldOut:
    return HeldOut(make_plan(load_settings("tileworld-paper")), InlineExecutor())


def match(held_out: HeldOut, pool: np.ndarray, worlds: int) -> tuple[float, int]:
    """As `evaluate` does, from the pool on. Returns the mean score, and how many observations it kept."""
    rules, strengths = unpruned(pool, C)
    matcher = Matcher(held_out.plan.spaces, rules["key"], strengths)
    objectives = held_out.play(matcher, 1, Stream.TEST, worlds)
    return float(objectives[..., 0].mean()), int(matcher.seen.any(axis=1).sum())
