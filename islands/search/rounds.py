"""Searches whose generation is written as one function, which waits for each round's results."""

import math
from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from islands.programs.genomes import take
from islands.programs.trees.entrants import episodes_each
from islands.search.population import Population
from islands.search.search import Candidates, Scored, Search, SearchState

#: Ranks on few episodes favour what is good in most, and overlook rare disasters. So their number rises.
FIRST, RISE = 0.4, 3.0
HEATS, CLEAR = 4, 1.5  # a program leaves a race when it is so many standard errors behind
T = TypeVar("T")
#: A part of a generation: it yields rounds, is sent their results, and returns a `T`.
Playing = Generator[Candidates, Scored, T]
MARGIN = 2.5  # by which a long round may cost more than the last one did


class Results(NamedTuple):
    """Of programs that met the same episodes, in the order in which they were asked for."""

    costs: np.ndarray  # [program, episode], of the first objective; 0 where the program is faulty
    violation: np.ndarray  # infinite where it is faulty

    @property
    def means(self) -> np.ndarray:
        return self.costs.mean(axis=1)

    def order(self) -> np.ndarray:
        """Positions, best first. Ties go to the first."""
        return np.lexsort((self.means, self.violation))

    def take(self, which: np.ndarray) -> "Results":
        return Results(self.costs[which], self.violation[which])

    def extended(self, more: "Results") -> "Results":
        """With further episodes of the same programs."""
        own, added = self.costs.shape[1], more.costs.shape[1]
        violation = (own * self.violation + added * more.violation) / (own + added)
        return Results(np.hstack([self.costs, more.costs]), violation)

    def behind(self, other: int) -> np.ndarray:
        """How far each is behind that program, in standard errors of their paired differences."""
        differences = self.costs - self.costs[other]
        errors = differences.std(axis=1) / np.sqrt(max(1, differences.shape[1] - 1))
        # Without noise, a difference in the last digits is still none.
        least = 1e-6 * abs(self.means[other]) + 1e-30
        gaps = differences.mean(axis=1) / np.maximum(errors, least)
        is_like = self.violation == self.violation[other]
        return np.where(is_like, gaps, np.where(self.violation > self.violation[other], np.inf, -np.inf))


class Referee:
    """Gives each round of one generation episodes of its own, so that no luck counts twice."""

    def __init__(self, episodes: int, state: SearchState) -> None:
        """The final round has the first `episodes`."""
        self.next, self.state, self.spent = episodes, state, 0
        self.progress = state.get("progress", 0.5)
        # Episodes may turn out much shorter than was planned for. The run then affords more of them.
        foreseen = state.get("played", 0) / max(self.progress, 0.01)
        #: How many episodes it takes to score a program roughly.
        self.usual = math.ceil(max(episodes, episodes_each(foreseen)) * (FIRST + RISE * self.progress**3))

    @property
    def is_steady(self) -> bool:
        return _is_steady(self.state)

    def affords(self, episodes: int) -> bool:
        """Is there room in the run for so many more? Better programs may play much longer ones."""
        return MARGIN * episodes * self.progress <= self.state.get("played", 0) * (1 - self.progress)

    def play(self, genomes: np.ndarray, episodes: int, at_least: int = 1) -> Playing[Results]:
        count = at_least if self.is_steady else max(at_least, episodes)
        self.next, self.spent = self.next + count, self.spent + count * len(genomes)
        self.state["played"] = self.state.get("played", 0) + count * len(genomes)
        scored = yield Candidates(genomes, range(self.next - count, self.next), final=False)
        back = np.argsort(scored.asked)
        violation = scored.population.violation[back]
        costs = np.where(np.isfinite(violation)[:, None], scored.episode_costs[back, :, 0], 0)
        return Results(costs.clip(-1e100, 1e100), violation)

    def race(self, genomes: np.ndarray) -> Playing[tuple[np.ndarray, Results]]:
        """Those that no other has clearly beaten in heats of rising length, and their results."""
        episodes = 4 * self.usual + 6
        left, results = np.arange(len(genomes)), (yield from self.play(genomes, episodes, at_least=2))
        for heat in range(HEATS):
            gaps = results.behind(results.order()[0])
            left, results = left[gaps < CLEAR], results.take(gaps < CLEAR)
            if heat + 1 == HEATS or len(left) == 1 or self.is_steady:
                break
            results = results.extended((yield from self.play(take(genomes, left), episodes << heat)))
        return left, results


class InRounds(Search):
    """Between generations, which is when checkpoints are made, the state is plain data."""

    def generation(
        self, population: Population, state: SearchState, rng: np.random.Generator, referee: Referee
    ) -> Playing[np.ndarray]:
        """Plays any rounds, and returns the programs of the final one."""
        raise NotImplementedError

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        if "rounds" not in state:
            state["rounds"] = self.generation(population, state, rng, Referee(self.config.episodes, state))
        try:
            return state["rounds"].send(state.pop("scored", None))
        except StopIteration as end:
            del state["rounds"]
            return Candidates(end.value, range(self.final_episodes(state)))

    def final_episodes(self, state: SearchState) -> int:
        """Rules are traced for many generations at once, which must then have as many episodes each."""
        return 1 if _is_steady(state) and not self.config.representation.gives_rules else self.config.episodes

    def tell(self, scored: Scored, state: SearchState) -> None:
        if "rounds" in state:
            state["scored"] = scored
        costs = scored.episode_costs[np.isfinite(scored.population.violation)]
        if costs.shape[1] > 1 and (costs != costs[:1, :1]).any():
            state["noise"] = int(state.get("noise") or (costs != costs[:, :1]).any())


def _is_steady(state: SearchState) -> bool:
    """Have programs differed from each other, and none from one episode to the next?"""
    return state.get("noise") == 0
