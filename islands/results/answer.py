"""What a run comes to: its best controller, and its lead over the baselines.

Test episodes only measure. Every choice here is made on validation episodes, or not at all.
"""

import math
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.errors import InputError
from islands.results.catalogue import views
from islands.results.folder import home_of
from islands.results.interval import margin
from islands.results.run import Run
from islands.rules.pruning import VIEWS
from islands.search.population import SIZE
from islands.storage.places import named
from islands.views.drawing import clipped
from islands.views.stored import StoredView
from islands.views.typeset import Sheet
from islands.views.view import View, figure, legible

#: By problem, the control that is told more than programs are, so that it is no rival of theirs.
INFORMED = {"tileworld": "planner", "allocation": "oracle"}
LONGEST_FORMULA = 600  # `show` has the rest


class Estimate(NamedTuple):
    """A mean, with its 95% interval where it has one."""

    mean: float
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.mean):
            return "-"
        interval = "" if math.isnan(self.low) else f" ({figure(self.low)} to {figure(self.high)})"
        return figure(self.mean) + interval

    def __neg__(self) -> "Estimate":
        return Estimate(-self.mean, -self.high, -self.low)


class Lead(NamedTuple):
    """By how much the best controller beats another on the same episodes. Below 0, it is behind."""

    over: str
    by: Estimate
    feasible: bool  # the other one

    def __str__(self) -> str:
        name = legible(self.over) + " (infeasible)" * (not self.feasible)
        if math.isnan(self.by.mean):
            return f"not comparable with {name}"
        if self.by.low <= 0 <= self.by.high or not self.by.mean:
            return f"not clearly apart from {name}: its lead is {self.by}"
        return f"ahead of {name} by {self.by}" if self.by.mean > 0 else f"behind {name} by {-self.by}"


class Member(NamedTuple):
    """One of the front, with its means on validation episodes."""

    controller: str
    objectives: dict[str, float]
    size: int
    formula: str | None


@dataclass(frozen=True)
class Answer:
    controller: str
    formula: str | None
    size: int
    unit: str  # of its size: nodes or rules
    score: str  # the objective's name
    direction: str  # max or min
    #: Its score and its leads are on test episodes or, until it has been tested, on validation episodes.
    tested: bool
    episodes: str  # which those are, in words
    estimate: Estimate
    feasible: bool
    #: Over the best baseline. A run that has no validation scores to tell which that is has one for each.
    leads: list[Lead]
    #: Over the control that sees more than programs do.
    informed: Lead | None
    front: list[Member]
    export: str  # the command
    finished: bool
    notes: list[str]

    @property
    def headline(self) -> str:
        size = f"{self.size:,} {self.unit.removesuffix('s') if self.size == 1 else self.unit}"
        title = "Best controller" if self.finished else "Best so far"
        return f"{title}: {self.controller}, {size}" + ", infeasible" * (not self.feasible)

    @property
    def sentences(self) -> list[str]:
        """Its score, its leads and the notes."""
        better = "higher" if self.direction == "max" else "lower"
        found = [f"{legible(self.score)}: {self.estimate} on {self.episodes}; {better} is better."]
        kind = "the best baseline" if len(self.leads) == 1 else "a baseline"
        found += [f"Against {kind}, it is {lead}." for lead in self.leads]
        if self.informed:
            found.append(f"Against a control that sees more than programs do, it is {self.informed}.")
        return found + self.notes

    @property
    def lines(self) -> list[str]:
        """All but the front, for a terminal."""
        formula = [f"    {clipped(self.formula, LONGEST_FORMULA)}"] if self.formula else []
        return [self.headline, *formula, *self.sentences, f"To export it: {self.export}"]


def answer_of(run: Run) -> Answer | None:
    """None while no program has been validated."""
    if not (champion := run.findings.champion):
        return None
    known, tests, score = views(run), run.summary["test"], run.summary["score"]
    direction, notes = run.description["objectives"][score], []
    validated = {"champion": {"mean": champion.validation[score]}} | run.summary.get("validation", {})
    if (best := best_of({"test": tests, "validation": validated}, direction)) not in known:
        raise InputError(f"the results in {named(run.folder)} are damaged: they lack {best}")
    if best == "champion-frozen":
        notes.append("It is the champion as it is exported, without the learning that needs rewards.")
    baselines = list(run.baselines) or [name for name in tests if name not in known]
    informed = INFORMED.get(run.settings.problem.name, "")
    if is_informed := informed in baselines and run.settings.baselines.get(informed) is None:
        baselines.remove(informed)
    if run.baselines:
        baselines = [_first(baselines, validated, direction)]
    elif tests:
        notes.append("This run stored validation scores of its programs only, so no other could be picked.")
    tested = {best, *baselines} <= tests.keys()
    scores = tests if tested else validated

    def lead(name: str) -> Lead:
        gap = Estimate(_mean(scores[best]) - _mean(scores[name]))
        by = _difference(run, best, name) if tested else gap
        return Lead(name, by if direction == "max" else -by, _is_feasible(scores[name]))

    view = known[best]()
    return Answer(
        controller=best,
        formula=_formula(view),
        size=tests.get(best, {}).get("size", champion.validation[SIZE]),
        unit="rules" if best.startswith("rules") else "nodes",
        score=score,
        direction=direction,
        tested=tested,
        episodes=episodes_of(run.summary) if tested else "the validation episodes that picked it",
        estimate=estimate_of(scores[best]),
        feasible=_is_feasible(scores[best]),
        leads=list(map(lead, baselines)),
        informed=lead(informed) if is_informed and informed in scores else None,
        front=[_member(run, at, known[f"front-{at}"]()) for at in range(len(run.findings.front))],
        export=export_command(run, best),
        finished=run.summary["status"] == "finished",
        notes=notes,
    )


def best_of(summary: dict[str, Any], direction: str) -> str | None:
    """The evolved controller with the best validation score, among those that an export plays like."""
    validated = summary["validation"]
    if "champion" not in validated:
        return None
    champion = "champion-frozen" if _learns(summary["test"]) else "champion"
    rules = [
        name for name in validated if not (name.startswith("champion") or validated[name].get("baseline"))
    ]
    return _first([champion, *rules], validated, direction) if rules else champion


def export_command(run: Run, controller: str) -> str:
    """As Python or, for a kind of program that has no such form, as a table."""
    view = views(run)[controller]()
    is_refused = isinstance(view, StoredView) and "refusal" in view.stored
    form = "csv --out program.csv" if is_refused else "python --out policy.py"
    # An extension's results become the run's only once it has finished.
    folder = legible(shlex.quote(named(home_of(run.folder) if run.status == "finished" else run.folder)))
    return f"islands export {folder} --controller {controller} --format {form}"


def estimate_of(entry: dict[str, Any]) -> Estimate:
    """Of an entry under a summary's `test` or `validation`."""
    return Estimate(_mean(entry), *map(_number, entry.get("interval", ())))


def episodes_of(result: dict[str, Any]) -> str:
    """Those under `test`, in words."""
    count = next((test["episodes"] for test in result["test"].values()), 0)
    return f"{count:,} {'test episodes' if result.get('unseen', True) else 'episodes on training data'}"


def scores_sheet(result: dict[str, Any], brief: bool = False) -> Sheet:
    """Of a summary, or of what `evaluate` returns. `brief` leaves out the front and `aside`."""
    left_out = aside(result) if brief else []
    rows = [
        [
            legible(name) + " (infeasible)" * (not _is_feasible(test)),
            str(estimate_of(test)),
            str(estimate_of(test["champion_minus"])) if "champion_minus" in test else "",
            figure(test.get("size")),
        ]
        for name, test in result["test"].items()
        if not (brief and name.startswith("front-")) and name not in left_out
    ]
    return Sheet(["controller", legible(result["score"]), "champion minus it", "size"], rows, 1)


def aside(summary: dict[str, Any]) -> list[str]:
    """The tested controllers that would only be in the answer's way: the papers' matchers, and a twin."""
    twin = [] if _learns(summary["test"]) else ["champion-frozen"]
    return [name for name in (*twin, *VIEWS) if name in summary["test"] and name != summary.get("best")]


def front_sheet(front: list[Member]) -> Sheet:
    rows = [
        [
            one.controller,
            *map(figure, one.objectives.values()),
            figure(one.size),
            clipped(one.formula or "", 200),
        ]
        for one in front
    ]
    headings = ["controller", *map(legible, front[0].objectives), "size", "formula"]
    width = len(headings) - (not any(one.formula for one in front))
    return Sheet(headings[:width], [row[:width] for row in rows], 1)


def _first(names: list[str], validated: dict[str, Any], direction: str) -> str:
    """On the constraint, and then on the score."""

    def standing(name: str) -> list[float]:
        entry, sign = validated[name], -1 if direction == "max" else 1
        return np.nan_to_num([_number(entry.get("violation", 0)), sign * _mean(entry)], nan=np.inf).tolist()

    return min(names, key=standing)


def _learns(tests: dict[str, Any]) -> bool:
    """Do the champion and its frozen self play differently at all? Which does better is not asked."""
    paired = tests.get("champion-frozen", {}).get("champion_minus")
    return bool(paired and (paired["mean"] or any(paired["interval"])))


def _difference(run: Run, first: str, second: str) -> Estimate:
    names, scores = np.array(run.tests["controller"]), np.array(run.tests[run.summary["score"]])
    differences = scores[names == first] - scores[names == second]
    mean, half = float(differences.mean()), float(margin(differences))
    return Estimate(mean, mean - half, mean + half)


def _member(run: Run, at: int, view: View) -> Member:
    means = run.findings.front[at].validation
    objectives = {name: means[name] for name in run.settings.objectives if name != SIZE}
    return Member(f"front-{at}", objectives, int(means[SIZE]), _formula(view))


def _formula(view: View) -> str | None:
    return (text := view.formula()) and legible(text)


def _is_feasible(entry: dict[str, Any]) -> bool:
    return entry.get("feasible", not _number(entry.get("violation", 0)) > 0)


def _mean(entry: dict[str, Any]) -> float:
    return _number(entry["mean"])


def _number(stored: float | None) -> float:
    return math.nan if stored is None else float(stored)
