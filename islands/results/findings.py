"""What a run found: its champion, its front and its rules. All are chosen on validation episodes."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from islands.cluster.state import State
from islands.evaluators.rng import Stream
from islands.evolution.plan import Plan
from islands.evolution.scoring import on_validation
from islands.programs.genomes import content, join, take
from islands.results.held_out import HeldOut
from islands.rules.tuning.rulebook import Rulebook
from islands.search.nsga2 import best_front
from islands.search.population import SIZE, by_first_objective
from islands.search.search import Candidates

MOST_SMALLER = 6  # of one island
#: The best few play again, on up to so many episodes, for this share of the run's steps.
RUN_OFF, MOST_EPISODES, RUN_OFF_SHARE = 6, 1000, 0.04
FEWEST_STEPS = 50_000  # where that many episodes have fewer steps, it may be more episodes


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
    finalists, smaller = (
        _validated(
            held_out,
            [(n, pick(state, plan, n)) for n in _lived(state, plan)],
            plan.settings.validation.episodes,
        )
        for pick in (_finalists, _smaller)
    )
    if plan.is_paced or plan.settings.stop.patience:  # or else, as in the papers, the last generation decides
        leaders = [
            _champion(plan, island, leader.genomes, leader.means)
            for island, leader in enumerate(state.leaders)
            if leader
        ]
        finalists, smaller = [*finalists, *smaller, *leaders], []
        finalists.sort(key=lambda one: one.validation[SIZE])  # so that a tie goes to the smaller
        if plan.is_paced and finalists and len(plan.goal.names) == 1:
            finalists = _run_off(finalists, state, held_out)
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


def _run_off(finalists: list[Champion], state: State, held_out: HeldOut) -> list[Champion]:
    """The best few and the best of each size, on more episodes: the best of many is partly lucky."""
    plan = held_out.plan
    distinct = list({(one.genomes.dtype, content(one.genomes)): one for one in finalists}.values())
    standings = _standings(distinct, plan)
    best = [distinct[at] for at in sorted(range(len(distinct)), key=standings.__getitem__)[:RUN_OFF]]
    chosen = {id(one) for one in (*best, *_by_size(distinct, plan))}
    _, steps = on_validation(plan.configs[best[0].island], held_out.evaluators(), best[0].genomes, slice(5))
    length = max(1, steps / min(5, plan.settings.validation.episodes))
    most = max(MOST_EPISODES, FEWEST_STEPS / length)
    episodes = int(min(most, RUN_OFF_SHARE * state.agent_steps / length / len(chosen)))
    if episodes <= plan.settings.validation.episodes or not plan.problem.unseen:
        return finalists
    again = _validated(
        held_out, [(one.island, one.genomes) for one in distinct if id(one) in chosen], episodes
    )
    return sorted(again, key=lambda one: one.validation[SIZE])


def _lived(state: State, plan: Plan) -> list[int]:
    """The islands that have a population and were not stopped. Of the others, only the leaders count."""
    legs = state.legs[state.legs["island"] >= 0]  # a replay has them all, though the last may have been empty
    running = legs["island"][legs["leg"] == legs["leg"].max(initial=0)].tolist()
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


def _validated(held_out: HeldOut, genomes: list[tuple[int, np.ndarray]], episodes: int) -> list[Champion]:
    plan, champions = held_out.plan, []
    alike: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for island, own in genomes:  # islands with the same settings share one batch
        alike[id(plan.configs[island])] += [(island, own[at : at + 1]) for at in range(len(own))]
    for group in filter(None, alike.values()):
        controller = plan.configs[group[0][0]].controller(join([one for _, one in group]), "testing")
        means = held_out.play(controller, len(group), Stream.VALIDATION, episodes).mean(axis=1)
        champions += [_champion(plan, *one, means=row) for one, row in zip(group, means, strict=True)]
    return champions


def _champion(plan: Plan, island: int, genomes: np.ndarray, means: np.ndarray) -> Champion:
    size = int(plan.configs[island].representation.sizes(genomes)[0])
    return Champion(
        island, genomes, {SIZE: size} | dict(zip(plan.goal.directions, means.tolist(), strict=True))
    )


def _standings(programs: list[Champion], plan: Plan) -> list[tuple[float, float]]:
    means = np.array([[one.validation[name] for name in plan.goal.directions] for one in programs])
    return plan.configs[0].standings(means)


def _by_size(programs: list[Champion], plan: Plan) -> list[Champion]:
    standings, kept = _standings(programs, plan), list[int]()
    for at in sorted(range(len(programs)), key=lambda at: (programs[at].validation[SIZE], standings[at])):
        if standings[at] < (standings[kept[-1]] if kept else (np.inf, np.inf)):
            kept.append(at)
    return [programs[at] for at in kept]
