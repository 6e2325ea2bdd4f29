"""What a run found: its champion, its front and its rules. All are chosen on validation episodes."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from islands.cluster.state import State
from islands.evolution.plan import Plan
from islands.programs.genomes import join, take
from islands.results.held_out import HeldOut
from islands.rules.tuning.rulebook import Rulebook
from islands.search.nsga2 import best_front
from islands.search.population import SIZE, by_first_objective
from islands.search.search import Candidates

MOST_SMALLER = 6  # of one island


class Champion(NamedTuple):
    island: int
    genomes: np.ndarray  # of length 1
    validation: dict[str, float]  # each objective's mean, and the size
    view: dict[str, Any] | None = None  # as stored, where the program runs a user's code


@dataclass
class Findings:
    pool: np.ndarray
    champion: Champion | None = None
    front: list[Champion] = field(default_factory=list)
    #: The C of Eq. 1 for each view of the pool, once it has been chosen.
    c: dict[str, float] = field(default_factory=dict)
    books: dict[str, Rulebook] = field(default_factory=dict)
    #: By rising size, each program that scores better than all smaller ones.
    sizes: list[Champion] = field(default_factory=list)


def find(state: State, held_out: HeldOut) -> Findings:
    plan = held_out.plan
    findings = Findings(state.pool[np.lexsort(state.pool["key"].T)])
    finalists = _validated(held_out, {n: _finalists(state, plan, n) for n in _lived(state, plan)})
    smaller = _validated(held_out, {n: _smaller(state, plan, n) for n in _lived(state, plan)})
    if plan.is_paced or plan.settings.stop.patience:  # or else, as in the papers, the last generation decides
        leaders = [
            _champion(plan, island, leader.genomes, leader.means)
            for island, leader in enumerate(state.leaders)
            if leader
        ]
        finalists, smaller = (
            sorted([*finalists, *smaller, *leaders], key=lambda one: one.validation[SIZE]),
            [],
        )
    if finalists:
        means = np.array([[one.validation[name] for name in held_out.names] for one in finalists])
        findings.champion = finalists[held_out.best(means)]
        if len(plan.goal.names) > 1:
            sizes = np.array([one.validation[SIZE] for one in finalists])
            ranked = plan.goal.population(np.arange(len(means)), means, sizes=sizes)
            front = best_front(ranked, plan.settings.archive.size)
            findings.front = [
                finalists[at] for at in front[np.argsort(ranked.costs[front, 0], kind="stable")]
            ]
        findings.sizes = _by_size([findings.champion, *finalists, *smaller], plan)
    return findings


def _lived(state: State, plan: Plan) -> list[int]:
    """The islands that have a population and were not stopped. Of the others, only the leaders count."""
    running = state.legs["island"][state.legs["leg"] == state.leg].tolist()
    lived = [n for n, snapshot in enumerate(state.snapshots) if snapshot.generation and snapshot.population]
    return [n for n in lived if n in running or not plan.is_paced]


def _finalists(state: State, plan: Plan, island: int) -> np.ndarray:
    """Its best, and those that its search adds; with several objectives, its archive and its front too."""
    snapshot = state.snapshots[island]
    population = snapshot.population
    assert population
    groups = [population.genomes[: plan.settings.validation.finalists]]
    if len(plan.goal.names) > 1:
        groups.append(take(population.genomes, best_front(population, plan.settings.archive.size)))
        groups += [snapshot.archive.genomes] if snapshot.archive else []
    config = plan.configs[island]
    added = config.search.finalists(population, deepcopy(dict(snapshot.search)))
    return join(
        groups if added is None or not len(added) else [*groups, config.checked(Candidates(added)).genomes]
    )


def _smaller(state: State, plan: Plan, island: int) -> np.ndarray:
    """Those of its population that no smaller one beat in training, but for its finalists."""
    population = state.snapshots[island].population
    assert population
    order = by_first_objective(population)
    sizes = plan.configs[island].representation.sizes(population.genomes)[order]
    kept = order[np.r_[True, sizes[1:] < np.minimum.accumulate(sizes)[:-1]]]
    return take(population.genomes, kept[kept >= plan.settings.validation.finalists][:MOST_SMALLER])


def _validated(held_out: HeldOut, genomes: dict[int, np.ndarray]) -> list[Champion]:
    plan, champions = held_out.plan, []
    alike: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for island, own in genomes.items():  # islands with the same settings share one batch
        alike[id(plan.configs[island])] += [(island, own[at : at + 1]) for at in range(len(own))]
    for group in filter(None, alike.values()):
        controller = plan.configs[group[0][0]].controller(join([one for _, one in group]), "testing")
        means = held_out.validate(controller, len(group))
        champions += [_champion(plan, *one, means=row) for one, row in zip(group, means, strict=True)]
    return champions


def _champion(plan: Plan, island: int, genomes: np.ndarray, means: np.ndarray) -> Champion:
    size = int(plan.configs[island].representation.sizes(genomes)[0])
    return Champion(
        island, genomes, {SIZE: size} | dict(zip(plan.goal.directions, means.tolist(), strict=True))
    )


def _by_size(programs: list[Champion], plan: Plan) -> list[Champion]:
    means = np.array([[one.validation[name] for name in plan.goal.directions] for one in programs])
    standings, kept = plan.configs[0].standings(means), list[int]()
    for at in sorted(range(len(programs)), key=lambda at: (programs[at].validation[SIZE], standings[at])):
        if standings[at] < (standings[kept[-1]] if kept else (np.inf, np.inf)):
            kept.append(at)
    return [programs[at] for at in kept]
