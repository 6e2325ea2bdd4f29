"""The search for growing graphs: a few pupils take lessons, and the population keeps their best graduates."""

from typing import Any

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join, take
from islands.programs.gnp.growing.course import FEW, SETTLING, Course
from islands.programs.gnp.growing.genome import CREDITS, EPISODE, RIVALS, WORST
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.programs.gnp.growing.learner import PERIOD
from islands.programs.gnp.growing.pruning import tidy
from islands.search.population import Population
from islands.search.search import Candidates, Scored, Search, SearchConfig, SearchState

#: Only the best `growth.learners` are taught from the first progress on. A run of few generations waits
#: for so many, or for the second progress: a race on whole episodes shows nothing at first.
CHOSEN, TRIAL, CHOSEN_AT_LAST = 0.1, 10, 0.4
MOST_LESSONS = 4  # in a generation
SHORTEST, RACE = 4, 8  # periods, in any lesson and in one on whole episodes
DRAWS, STRETCH = 8000, 8  # a lesson with fewer draws is made longer, up to so many times
EXAM = 4  # episodes at least
FINAL = -2  # `due`, in the final round
RESTARTS = (0.05, 0.05, 0.9)  # by credit. On whole episodes a start costs least, and matters most
RUNGS = (4, 6, 9, 13, 20, 30, 45, 70, 100, 150, 250, 400, 650)  # of the ladder: most nodes on each


class Growth(Search):
    """A generation is some lessons, each in a round of its own, and a final round for the graduates.

    Its state has `pupils`, and during a generation `taught`, the lessons still `due` and their `length`.
    Once the best pupil settles, one more is its copy that shrinks. `ladder` has the best of each size.
    """

    def __init__(self, config: SearchConfig) -> None:
        super().__init__(config)
        self.graphs = graphs_of(config)
        self.settings = self.graphs.settings
        self.exam = max(EXAM, config.episodes)

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        if "taught" not in state:
            is_late = state["progress"] >= SETTLING
            state["taught"] = self.finishing(population, state) if is_late else self.selected(state, rng)
            state["due"], state["length"] = self.lessons(take(state["pupils"], state["taught"]), is_late)
        elif state["due"] >= 0:
            for course in self.courses(state, rng):
                course.after_lesson()
        if state["due"] > 0:
            for course in self.courses(state, rng):
                course.before_lesson(self.settings.rate)
            first = self.exam + (state["due"] - 1) * state["length"]
            episodes = range(first, first + state["length"])
            return Candidates(take(state["pupils"], state["taught"]), episodes, final=False)
        graduates = self.tidied(take(state["pupils"], state["taught"]))
        if state["due"] == 0 and (graduates["credit"] == EPISODE).any():
            return Candidates(graduates, range(self.exam), final=False)
        state["due"] = FINAL
        return Candidates(join([graduates, population.genomes]))

    def courses(self, state: SearchState, rng: np.random.Generator) -> list[Course]:
        return [
            Course(self.graphs.graph(state["pupils"][at]), state["progress"], at == self.config.size, rng)
            for at in state["taught"].tolist()
        ]

    def selected(self, state: SearchState, rng: np.random.Generator) -> np.ndarray:
        """The best pupils. While the very best has stalled, the others get most of the lessons."""
        pupils = state["pupils"] = state["pupils"][: self.config.size]  # an extended run grows again
        leader, *others = order = _ranked(pupils)
        progress, state["tried"] = state["progress"], state.get("tried", 0) + 1
        chosen = max(min(progress / CHOSEN, state["tried"] / TRIAL), progress / CHOSEN_AT_LAST)
        # Where every episode is the same, a race on whole episodes is exact, and wins in the end.
        is_exact = chosen > 1 and state.get("is_exact", False)
        is_idle = [_has_stalled(pupil) or (is_exact and pupil["credit"] != EPISODE) for pupil in pupils]
        for at in others:
            if is_idle[at]:
                self.restart(pupils, at, leader, rng)
        count = max(self.settings.learners, int(np.ceil(len(pupils) * (1 - chosen))))
        waits = count < len(pupils) and is_idle[leader] and rng.random() < 0.75
        return order[int(waits) :][:count]

    def restart(self, pupils: np.ndarray, at: int, leader: int, rng: np.random.Generator) -> None:
        """It begins anew or, with another kind of credit, as often goes on from the leader's graph."""
        fresh = self.graphs.random(len(CREDITS), rng)[rng.choice(len(CREDITS), p=RESTARTS)]
        credit = fresh["credit"]
        pupils[at] = pupils[leader] if credit != pupils["credit"][leader] and rng.random() < 0.5 else fresh
        for name in ("value", "worth", "noise", "use", "precision", "lessons", "best_lesson"):
            pupils[name][at] = 0
        pupils["credit"][at], pupils["standing"][at] = credit, WORST

    def finishing(self, population: Population, state: SearchState) -> np.ndarray:
        """The best graph so far, and its copy for as long as that can shrink."""
        if len(state["pupils"]) == self.config.size:
            known = join([state["pupils"], population.genomes])
            best = take(known, _ranked(known)[:1])
            state["pupils"] = join([best, state["pupils"][1:], best])
            state["ladder"]["standing"] = WORST  # pruned graphs take over: they have fewer rivals
        return np.array([0, self.config.size][: 1 + (state["pupils"]["nodes"][-1] > RUNGS[0])])

    def lessons(self, pupils: np.ndarray, is_late: bool) -> tuple[int, int]:
        """How many, and how long. A small graph needs less evidence, and gains more from changing often."""
        periods = -(-self.settings.episodes // PERIOD)
        periods = max(min(periods, SHORTEST), 2 * periods // max(2, len(pupils)))  # a crowd shares them
        count = MOST_LESSONS if is_late else self.settings.nodes // int(pupils["nodes"].max())
        count = min(count, MOST_LESSONS, periods // SHORTEST)
        count = max(1, count, periods // RACE * bool((pupils["credit"] == EPISODE).all()))
        in_an_episode = pupils["use"][pupils["credit"] != EPISODE].sum(axis=1).max(initial=0)
        draws = periods // count * PERIOD * in_an_episode
        stretch = int(np.clip(DRAWS / draws, 1, STRETCH)) if draws else 1
        return count, periods // count * stretch * PERIOD

    def tidied(self, genomes: np.ndarray, most: int = RIVALS) -> np.ndarray:
        for genome in genomes:
            tidy(self.graphs.graph(genome), 0.01, most)
        return genomes

    def tell(self, scored: Scored, state: SearchState) -> None:
        genomes, costs, violation = scored.population
        standings = np.column_stack([violation, costs[:, 0]]).clip(-WORST, WORST)
        if "pupils" not in state:
            genomes["standing"], genomes["lessons"] = WORST, 0  # those of another run may not compare
            state["pupils"], state["ladder"] = take(genomes, np.argsort(scored.asked)), genomes[:0].copy()
            return
        pupils, taught, costs = state["pupils"], state["taught"], scored.episode_costs[..., 0]
        if state["due"] == FINAL:
            del state["taught"]
            has_arrived = scored.asked >= len(taught) + self.config.size
            for migrant in genomes[has_arrived & (state["progress"] < SETTLING)]:
                _adopt(pupils, migrant)
            return
        if state["due"]:
            pupils[taught[scored.asked]] = genomes
            for at, standing, own in zip(taught[scored.asked], standings, costs, strict=True):
                _mark(pupils[at], standing, own.std() / np.sqrt(len(own)))
                _keep(state, pupils[at : at + 1], standing)
        else:  # lessons on whole episodes are mostly of mutants, so only an exam shows what was learned
            races = genomes["credit"] == EPISODE
            pupils["standing"][taught[scored.asked[races]]] = standings[races]
            state["is_exact"] = state.get("is_exact", True) and not np.ptp(costs[races], axis=1).any()
        state["due"] -= 1

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        return self.tidied(take(state["ladder"], _ranked(state["ladder"])), FEW)

    @property
    def evaluations(self) -> int:
        lessons = self.settings.episodes // self.config.episodes
        return self.config.size + min(self.settings.learners, self.config.size) * (1 + lessons)


def graphs_of(config: SearchConfig) -> GrowingGraphs:
    """For a search that makes its own graphs. It refuses the settings that such a search would ignore."""
    method = f"selection.method: {config.selection.method}"
    if not isinstance(config.representation, GrowingGraphs):
        raise InputError(f"{method} is a search of `representation: growing-gnp` alone")
    if config.breed != config.representation.breed or config.selection.parents != "tournament":
        raise InputError(
            f"{method} breeds no children, so it has no use for `variation` or "
            "`selection.parents`; choose another method, such as elitist"
        )
    return config.representation


def _ranked(genomes: np.ndarray) -> np.ndarray:
    return np.lexsort(genomes["standing"].T[::-1])


def _keep(state: SearchState, genome: np.ndarray, standing: np.ndarray) -> None:
    """The ladder holds the graph that did best in a lesson, for each range of sizes."""
    ladder, rung = state["ladder"], np.searchsorted(RUNGS, genome["nodes"])
    is_rival = np.searchsorted(RUNGS, ladder["nodes"]) == rung
    if not is_rival.any() or tuple(standing) < tuple(ladder["standing"][is_rival][0]):
        state["ladder"] = ladder = join([take(ladder, ~is_rival), genome])
        ladder["standing"][-1], ladder["heir"][-1] = standing, 0


def _mark(pupil: Any, standing: np.ndarray, error: float) -> None:
    """Note a lesson's result. A record must be beaten by more than chance would do."""
    pupil["lessons"] += 1
    is_first = pupil["lessons"] == 1
    pupil["standing"] = pupil["recent"] = standing if is_first else (pupil["recent"] + standing) / 2
    violation, cost = pupil["recent"]
    if is_first or (violation, cost + 2 * error) < tuple(pupil["record"]):
        pupil["record"], pupil["best_lesson"] = pupil["recent"], pupil["lessons"]


def _has_stalled(pupil: Any) -> bool:
    """Gains by credit for each step come slowly. On whole episodes, a new start is the better bet."""
    best = int(pupil["best_lesson"])
    patience = max(6, best // 4) if pupil["credit"] == EPISODE else max(12, best)
    return bool(pupil["lessons"] > best + patience)


def _adopt(pupils: np.ndarray, migrant: Any) -> None:
    """A migrant that stands above every pupil takes the place of the worst."""
    order = _ranked(pupils)
    if tuple(migrant["standing"]) < tuple(pupils["standing"][order[0]]):
        pupils[order[-1]] = migrant
