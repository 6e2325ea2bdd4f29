"""A run's evolved controllers, by name: how each is played, and how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from islands.evaluators.errors import InputError
from islands.problems.problem import Player
from islands.programs.representation import Mode
from islands.programs.rule_sets.pool_view import PoolView
from islands.programs.rule_sets.tuned_view import TunedView
from islands.results.findings import Champion, Findings
from islands.results.held_out import HeldOut
from islands.results.run import Run
from islands.rules.matching import Matcher
from islands.rules.pruning import VIEWS
from islands.rules.table import GOOD
from islands.rules.tuning.controller import Sampler
from islands.search.population import SIZE
from islands.views.stored import StoredView
from islands.views.view import View


@dataclass
class _Program:
    member: Champion
    mode: Mode = "testing"

    def player(self, held_out: HeldOut) -> Player:
        config = held_out.plan.configs[self.member.island]
        try:
            if self.member.genomes.dtype != config.representation.dtype:
                raise ValueError("its genes are others")
            config.representation.check(self.member.genomes)
        except ValueError as error:
            raise InputError(
                f"the stored program is not of the kind that the code defines: {error}"
            ) from None
        size = int(config.representation.sizes(self.member.genomes)[0])
        return Player(config.controller(self.member.genomes, self.mode), about={"size": size})

    def view(self, run: Run) -> View:
        """A policy gets no rewards, so what is shown never learns."""
        if self.member.view:
            return StoredView(run.spaces, self.member.view)
        return run.representation(self.member).view(self.member.genomes)


@dataclass
class _Pool:
    findings: Findings
    name: str

    def player(self, held_out: HeldOut) -> Player:
        """Its C is chosen on validation episodes, the first time."""
        chosen, candidates = self.findings.c, held_out.plan.settings.rules.c

        @cache
        def matcher(c: float) -> Matcher:
            rules, strengths = VIEWS[self.name](self.findings.pool, c)
            return Matcher(held_out.plan.spaces, rules["key"], strengths)

        if self.name not in chosen:
            means = [held_out.validate(matcher(c), 1)[0] for c in candidates] if candidates[1:] else []
            chosen[self.name] = candidates[held_out.best(np.array(means)) if means else 0]
        best = matcher(chosen[self.name])
        return Player(best, about={"size": len(best.strengths)})

    def view(self, run: Run) -> View:
        chosen, candidates = self.findings.c, run.settings.rules.c
        c, is_settled = chosen.get(self.name, candidates[0]), self.name in chosen or len(candidates) == 1
        return PoolView(run.spaces, self.findings.pool, self.name, c, is_settled)


@dataclass
class _Tuned:
    findings: Findings
    name: str

    def player(self, held_out: HeldOut) -> Player:
        book = self.findings.books[self.name]
        return Player(Sampler(held_out.plan.spaces, book), about={"size": book.size})

    def view(self, run: Run) -> View:
        source = self.findings.pool[: None if run.settings.rules.tuning.source == "pool" else 0]
        return TunedView(run.spaces, self.findings.books, source, self.name)


def _evolved(findings: Findings, matching: bool = True) -> dict[str, _Program | _Pool | _Tuned]:
    found: dict[str, _Program | _Pool | _Tuned] = {}
    if champion := findings.champion:
        found = {"champion": _Program(champion), "champion-frozen": _Program(champion, "frozen")}
    found |= {f"front-{at}": _Program(member) for at, member in enumerate(findings.front)}
    found |= {f"size-{member.validation[SIZE]}": _Program(member) for member in findings.sizes}
    if matching and findings.pool["count"][:, GOOD].any():
        found |= {name: _Pool(findings, name) for name in VIEWS}
    return found | {name: _Tuned(findings, name) for name in findings.books}


def players(findings: Findings, held_out: HeldOut) -> dict[str, Callable[[], Player]]:
    """The evolved controllers and the baselines. Each is built only when called: some take a search."""
    plan = held_out.plan
    evolved = _evolved(findings, plan.settings.rules.matching)
    baselines = plan.problem.baselines(plan.spaces, held_out.validate, plan.score)
    found: dict[str, Callable[[], Player]] = {
        name: partial(one.player, held_out) for name, one in evolved.items()
    }
    found |= {name: partial(baselines.__getitem__, name) for name in baselines}
    return found | {name: partial(held_out.tuned, one) for name, one in plan.baselines.items()}


def views(run: Run) -> dict[str, Callable[[], View]]:
    return {name: partial(one.view, run) for name, one in _evolved(run.findings).items()}


def view_of(run: Run, name: str) -> View:
    known = views(run)
    if name in known:
        return known[name]()
    if not known:
        raise InputError(
            f"{run.folder} has no controller yet; `islands resume {run.folder}` finishes the run"
        )
    names = [one for one in known if not one.startswith("front-")]
    if front := len(run.findings.front):
        names.append(f"front-0 to front-{front - 1}" if front > 1 else "front-0")
    what = f"{name!r} is a baseline, which did not evolve" if name in run.summary["test"] else ""
    raise InputError(f"{what or f'{run.folder} has no controller {name!r}'}; choose from: {', '.join(names)}")
