"""DEAP's usual genetic programming. Our simulators play its trees, since only the episodes count."""

import operator
import random
from functools import partial
from typing import Any

import numpy as np
from deap import algorithms, creator, gp, tools

from benchmarks.peers.deap_functions import primitives_for
from benchmarks.peers.deap_side import _toolbox
from benchmarks.peers.work import Work
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.rng import Stream, common_episodes
from islands.evolution import scoring
from islands.evolution.plan import make_plan
from islands.programs.score_tree.formulas import written
from islands.search.population import by_first_objective
from islands.settings.load import load_settings

MAX_NODES, ELITES, CROSSOVER, MUTATION = 127, 5, 0.8, 0.15
NAMES = {"divide": "DIV", "if_positive": "IF"}  # the others are ours in lower case


def final_score(settings: dict[str, Any], work: Work, seed: int) -> float:
    """On our test episodes, of the last generation's tree that does best on our validation episodes."""
    trees = {"representation": "score-tree", "selection.method": "elitist", "tree.max_nodes": MAX_NODES}
    plan = make_plan(load_settings(settings, trees | {"seed": seed, "training.episodes": work.episodes}))
    config, arena = plan.configs[0], LocalEvaluators(plan.problem.environment, plan.spaces)
    kind: Any = config.representation
    toolbox = _toolbox(primitives := primitives_for(len(kind.inputs)), creator.RuleTree, 6, MAX_NODES)
    random.seed(seed)
    population = []
    while len(population) < work.population:  # ramped half-and-half, of depths 2 to 6
        if len(tree := gp.genHalfAndHalf(primitives, 2, 6)) <= MAX_NODES:
            population.append(creator.RuleTree(tree))
    parents = partial(tools.selTournament, tournsize=7, fit_attr="place")
    for generation in range(work.generations):
        if generation:
            children = algorithms.varAnd(
                parents(population, work.population - ELITES), toolbox, CROSSOVER, MUTATION
            )
            population = population[:ELITES] + children
        genomes = written(kind, [[list(map(_node, tree))] for tree in population])
        episodes = scoring.training_episodes(config, 0, generation, len(genomes))
        order = by_first_objective(scoring.play(config, arena, genomes, "training", *episodes).population)
        for tree, place in zip(population, np.argsort(order).tolist(), strict=True):
            tree.place = -place
        population.sort(key=operator.attrgetter("place"), reverse=True)
    finalists = genomes[order[: plan.settings.validation.finalists]]
    champion = finalists[by_first_objective(scoring.validate(config, arena, finalists).population)[:1]]
    episodes = common_episodes(seed, Stream.TEST, plan.settings.test.episodes, 1)
    tested = scoring.play(config, arena, champion, "testing", *episodes, Stream.TEST.stage)
    return float(plan.goal.sign(plan.score) * tested.population.costs[0, 0])


def _node(node: Any) -> tuple[Any, Any]:
    if node.arity:
        return NAMES.get(node.name, node.name.upper()), node.arity
    return (1.0, int(node.value.removeprefix("ARG"))) if isinstance(node.value, str) else (node.value, None)
