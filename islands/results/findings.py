"""What a run found: its champion, its front and its rules. All are chosen on validation episodes."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from islands.cluster.state import State
from islands.programs.genomes import join
from islands.results.held_out import HeldOut
from islands.rules.tuning.rulebook import Rulebook
from islands.search.nsga2 import best_front
from islands.search.population import SIZE, Population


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


def find(state: State, held_out: HeldOut) -> Findings:
    plan = held_out.plan
    findings = Findings(state.pool[np.lexsort(state.pool["key"].T)])
    finalists = _finalists(state, held_out)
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
    return findings


def _finalists(state: State, held_out: HeldOut) -> list[Champion]:
    """Each island's best; with several objectives, its archive and its last front too."""
    plan, entrants = held_out.plan, defaultdict(list)
    for island, (generation, population, archive, _) in enumerate(state.snapshots):
        if generation and population:
            groups: list[Population] = [population.take(slice(plan.settings.validation.finalists))]
            if len(plan.goal.names) > 1:
                groups += [
                    population.take(best_front(population, plan.settings.archive.size)),
                    *filter(None, [archive]),
                ]
            entrants[id(plan.configs[island])].append((island, join([group.genomes for group in groups])))
    finalists = []
    for group in entrants.values():  # islands with the same settings share one batch
        islands = [island for island, genomes in group for _ in genomes]
        genomes, config = join([genomes for _, genomes in group]), plan.configs[islands[0]]
        means = held_out.validate(config.controller(genomes, "testing"), len(genomes))
        for at, (row, size) in enumerate(
            zip(means.tolist(), config.representation.sizes(genomes).tolist(), strict=True)
        ):
            scores = {SIZE: size} | dict(zip(held_out.names, row, strict=True))
            finalists.append(Champion(islands[at], genomes[at : at + 1], scores))
    return finalists
