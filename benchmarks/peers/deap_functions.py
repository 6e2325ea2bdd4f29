"""DEAP on a simulator that calls its trees, with our default operators."""

import operator
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, creator, gp, tools

from benchmarks.peers.deap_side import _evolve, _toolbox, if_positive
from benchmarks.peers.work import Work

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("RuleTree", gp.PrimitiveTree, fitness=creator.Cost)


def divide(a: float, b: float) -> float:
    return a / b if b else 1.0


def primitives_for(inputs: int) -> Any:
    primitives = gp.PrimitiveSet("rule", inputs)
    for function in (operator.add, operator.sub, operator.mul, divide, min, max):
        primitives.addPrimitive(function, 2)
    primitives.addPrimitive(if_positive, 3)
    primitives.addEphemeralConstant("number", partial(random.uniform, -1, 1))
    return primitives


def evolve(
    simulate: Callable[..., float], inputs: Sequence[str], nodes: int, work: Work, cores: int, seed: int
) -> tuple[float, float]:
    """Evaluations a second, and the mean size of the last generation's trees."""
    primitives = primitives_for(len(inputs))

    def evaluate(tree: Any, episodes: list[int]) -> tuple[tuple[float], int]:
        rule = gp.compile(tree, primitives)
        costs = [simulate(rule, np.random.default_rng(seed), "training") for seed in episodes]
        return (sum(costs) / work.episodes,), 0

    def survivors(trees: list[Any], count: int) -> list[Any]:
        sizes.append(sum(map(len, trees)) / len(trees))
        return trees

    def first_tree() -> Any:
        """Ramped half-and-half, without the tiny trees that most of DEAP's would be, and few of ours are."""
        while not nodes // 3 <= len(tree := gp.genHalfAndHalf(primitives, 2, 6)) <= nodes:
            pass
        return creator.RuleTree(tree)

    sizes: list[float] = []
    toolbox = _toolbox(primitives, creator.RuleTree, depth=4, nodes=nodes)
    toolbox.register("tree", first_tree)
    toolbox.register("parents", tools.selTournament, tournsize=7)
    toolbox.register("survivors", survivors)
    pace = _evolve(toolbox, evaluate, work, cores, seed, keeps_parents=False)
    return pace.evaluations, float(np.mean(sizes[-work.islands :]))
