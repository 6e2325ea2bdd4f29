"""What a run found: its champion, its front and its rules. All are chosen on validation episodes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from islands.cluster.state import State
from islands.evolution.members import SIZE, Members, join
from islands.evolution.nsga2 import best_front
from islands.evolution.representation import Mode
from islands.problems.problem import Player
from islands.runs.plan import Plan
from islands.runs.trials import Trials
from rules.matching import Matcher
from rules.pruning import VIEWS
from rules.table import GOOD
from rules.tuning.controller import Sampler
from rules.tuning.rulebook import Rulebook


class Champion(NamedTuple):
    island: int
    genomes: np.ndarray  # of length 1
    validation: dict[str, float]  # each objective's mean, and the size


@dataclass
class Findings:
    pool: np.ndarray
    champion: Champion | None = None
    front: list[Champion] = field(default_factory=list)
    #: The C of Eq. 1 for each view of the pool, once it has been chosen.
    c: dict[str, float] = field(default_factory=dict)
    books: dict[str, Rulebook] = field(default_factory=dict)


def find(state: State, trials: Trials) -> Findings:
    plan = trials.plan
    findings = Findings(state.pool[np.lexsort(state.pool["key"].T)])
    finalists = _finalists(state, trials)
    if finalists:
        means = np.array([[one.validation[name] for name in trials.names] for one in finalists])
        findings.champion = finalists[trials.best(means)]
        if len(plan.goal.names) > 1:
            sizes = np.array([one.validation[SIZE] for one in finalists])
            ranked = plan.goal.rank(np.arange(len(means)), means, np.zeros(len(means), bool), lambda _: sizes)
            front = best_front(ranked, plan.settings.archive.size)
            findings.front = [
                finalists[at] for at in front[np.argsort(ranked.costs[front, 0], kind="stable")]
            ]
    return findings


def _finalists(state: State, trials: Trials) -> list[Champion]:
    """Each island's best; with several objectives, its archive and its last front too."""
    plan, entrants = trials.plan, defaultdict(list)
    for island, (generation, members, archive) in enumerate(state.snapshots):
        if generation and members:
            groups: list[Members] = [members.take(slice(plan.settings.validation.finalists))]
            if len(plan.goal.names) > 1:
                groups += [
                    members.take(best_front(members, plan.settings.archive.size)),
                    *filter(None, [archive]),
                ]
            entrants[id(plan.recipes[island])].append((island, join([group.genomes for group in groups])))
    finalists = []
    for group in entrants.values():  # islands with the same settings share one batch
        islands = [island for island, genomes in group for _ in genomes]
        genomes, recipe = join([genomes for _, genomes in group]), plan.recipes[islands[0]]
        means = trials.validate(recipe.controller(genomes, "testing"), len(genomes))
        for at, (row, size) in enumerate(
            zip(means.tolist(), recipe.representation.sizes(genomes).tolist(), strict=True)
        ):
            scores = {SIZE: size} | dict(zip(trials.names, row, strict=True))
            finalists.append(Champion(islands[at], genomes[at : at + 1], scores))
    return finalists


def players(findings: Findings, trials: Trials) -> dict[str, Callable[[], Player]]:
    """Every controller of a run, by name. Each is built only when called: some take a search."""
    plan = trials.plan
    found: dict[str, Callable[[], Player]] = {}
    if findings.champion:
        found["champion"] = partial(_member, plan, findings.champion)
        found["champion-frozen"] = partial(_member, plan, findings.champion, "frozen")
    found |= {f"front-{at}": partial(_member, plan, member) for at, member in enumerate(findings.front)}
    if plan.settings.rules.matching and findings.pool["count"][:, GOOD].any():
        found |= {view: partial(_matcher, findings, trials, view) for view in VIEWS}
    found |= {name: partial(_sampler, plan, book) for name, book in findings.books.items()}
    controls = plan.problem.controls(plan.senses, trials.validate, plan.score)
    return found | {name: partial(controls.__getitem__, name) for name in controls}


def _member(plan: Plan, member: Champion, mode: Mode = "testing") -> Player:
    return Player(plan.recipes[member.island].controller(member.genomes, mode))


def _sampler(plan: Plan, book: Rulebook) -> Player:
    return Player(Sampler(plan.senses, book))


def _matcher(findings: Findings, trials: Trials, view: str) -> Player:
    @cache
    def matcher(c: float) -> Matcher:
        rules, strengths = VIEWS[view](findings.pool, c)
        return Matcher(trials.plan.senses, rules["key"], strengths)

    if view not in findings.c:
        candidates = trials.plan.settings.rules.c
        means = [trials.validate(matcher(c), 1)[0] for c in candidates] if len(candidates) > 1 else []
        findings.c[view] = candidates[trials.best(np.array(means)) if means else 0]
    return Player(matcher(findings.c[view]))
