"""Matching a large pool by Eq. 2-7, against 50 generations of `tileworld-paper`."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks import inputs
from benchmarks.bench import Bench, table, timed
from evaluators.rng import Stream
from islands.cluster.crew import InlineCrew
from islands.runs.plan import make_plan
from islands.runs.trials import Trials
from islands.settings.load import load_settings
from rules.matching import Matcher
from rules.pruning import unpruned

C = 0.01  # of Eq. 1


def measure(bench: Bench) -> Iterator[str]:
    count, worlds, state = bench.size(200_000, 20_000), bench.size(200, 10), bench.evolved()
    (good, _), trials = unpruned(state.pool, C), paper_trials()
    pool = inputs.resized(good, trials.plan.senses, count)
    match(trials, pool[:100], 1)
    passes = [timed(lambda: match(trials, pool, worlds)) for _ in range(bench.repeats)]
    seconds, (tiles, observations) = median(one for one, _ in passes), passes[0][1]
    fifty = median(50 * one.summary["seconds"]["evolve"] / bench.generations for one in bench.papers(1))
    yield (
        f"{count:,} rules over {worlds} worlds; {min(count, len(good)):,} of them are from "
        f"{min(state.reached):,} generations. They drop {tiles:.2f} tiles a world, and meet "
        f"at least {observations:,} different observations."
    )
    row = [seconds, fifty, *bench.judge("matching", seconds / fifty, "<", 1)]
    yield table(("Matching on one core, s", "50 generations on two, s", "Ratio", "Target", "Met"), [row])


def paper_trials() -> Trials:
    return Trials(make_plan(load_settings("tileworld-paper")), InlineCrew())


def match(trials: Trials, pool: np.ndarray, worlds: int) -> tuple[float, int]:
    """As `evaluate` does, from the pool on. Returns the mean score, and how many observations it kept."""
    rules, strengths = unpruned(pool, C)
    matcher = Matcher(trials.plan.senses, rules["key"], strengths)
    objectives = trials.play(matcher, 1, Stream.TEST, worlds)
    return float(objectives[..., 0].mean()), int(matcher.seen.any(axis=1).sum())
