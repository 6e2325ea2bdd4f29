"""fracnetics as its CartPole tutorial advises, with its `ParallelEvaluator` for the second core."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import fracnetics
import gymnasium
from fracnetics.parallel_eval import ParallelEvaluator

from benchmarks.peers.plain_tileworld import ST, PlainTileWorld
from benchmarks.peers.work import Pace, Work

TILEWORLD_STEPS = 300
CARTPOLE_BOUNDS = [4.8, 5, 0.418, 10]


def cartpole(name: str, work: Work, cores: int, seed: int) -> Pace:
    graphs = {"jn": 12, "jnf": 4, "pn": 6, "pnf": 2, "nFeatureValues": [0] * 4}
    bounds = [-bound for bound in CARTPOLE_BOUNDS], CARTPOLE_BOUNDS
    rules = {"dMax": 10, "maxSteps": 500, "maxConsecutiveP": 10}
    make = partial(gymnasium.make, name)
    # Each step earns 1, so a fitness is a mean length.
    return _evolve(make, graphs, bounds, rules, (5, 0.05), lambda one: one.fitness, work, cores, seed)


def tileworld(layout: str, work: Work, cores: int, seed: int) -> Pace:
    return _on_eight_judgments(PlainTileWorld(layout), work, cores, seed)


def idle(layout: str, work: Work, cores: int, seed: int) -> Pace:
    """The tile-world's work less the world: a bound on what a faster environment could give."""
    return _on_eight_judgments(_Idle(PlainTileWorld(layout).reset(seed)[0]), work, cores, seed)


class _Idle:
    def __init__(self, observation: list[int]) -> None:
        self.result = observation, 0.0, False, False, {}

    def reset(self, seed: int) -> Any:
        return self.result[0], {}

    def step(self, action: int) -> Any:
        return self.result


def _on_eight_judgments(world: Any, work: Work, cores: int, seed: int) -> Pace:
    graphs = {"jn": 40, "jnf": 8, "pn": 20, "pnf": 4, "nFeatureValues": [5] * 8}
    # Past `dMax` judgments in a row, a graph stays put for the rest of its episode, so it is generous.
    rules = {
        "dMax": 40,
        "maxSteps": TILEWORLD_STEPS,
        "maxConsecutiveP": TILEWORLD_STEPS,
        "fallbackAction": ST,
    }
    bounds = [-0.5] * 8, [4.5] * 8
    return _evolve(
        lambda: world, graphs, bounds, rules, (7, 0.01), lambda _: TILEWORLD_STEPS, work, cores, seed
    )


def _evolve(
    make: Callable[[], Any],
    graphs: dict[str, Any],
    bounds: tuple[list[float], list[float]],
    rules: dict[str, int],
    breeding: tuple[int, float],
    length: Callable[[Any], float],
    work: Work,
    cores: int,
    seed: int,
) -> Pace:
    """`breeding` is the tournament's size and the mutation rate. `length` is an individual's mean episode."""
    arguments = graphs | {"seed": seed, "ni": work.population, "fractalJudgment": False}
    (tournament, rate), steps = breeding, 0.0
    with ParallelEvaluator(make, arguments, workers=cores) as evaluator:
        warming = fracnetics.Population(**arguments | {"ni": 2 * cores})
        warming.setAllNodeBoundaries(*bounds)
        evaluator.evaluate(warming, seeds=[0], **rules)  # starts the workers
        began = time.perf_counter()
        population = fracnetics.Population(**arguments)
        population.setAllNodeBoundaries(*bounds)
        for generation in range(work.generations):
            if generation:
                population.tournamentSelection(N=tournament, E=1)
                population.crossover(probability=0.05, type="uniform")
                population.callEdgeMutation(probInnerNodes=rate, probStartNode=rate)
            first = (seed * work.generations + generation) * work.episodes
            evaluator.evaluate(population, seeds=range(first, first + work.episodes), **rules)
            steps += work.episodes * sum(map(length, population.individuals))
        seconds = time.perf_counter() - began
    return Pace(work.population * work.generations / seconds, steps / seconds)
