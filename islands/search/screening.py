"""Breeds several children for each place, and scores in full only those that do best on one episode."""

import numpy as np

from islands.programs.genomes import take
from islands.search.elitist import Elitist
from islands.search.population import Population
from islands.search.search import Candidates, Scored, Search, SearchState


class Screening(Search):
    """Most children are worse than their parents, and one episode is enough to tell."""

    def __init__(self, search: Elitist, candidates: int) -> None:
        super().__init__(search.config)
        self.search, self.candidates = search, candidates

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        if "passed" in state:
            return self.search.with_elites(state.pop("passed"), population)
        state["bred"] = self.search.offspring(population, self.search.children * self.candidates, rng)
        # An episode that the final round does not have, so that luck in it does not count twice.
        return Candidates(state["bred"], [self.config.episodes], final=False)

    def tell(self, scored: Scored, state: SearchState) -> None:
        if "bred" in state:
            state["passed"] = take(state.pop("bred"), scored.asked[: self.search.children])
        else:
            self.search.tell(scored, state)

    def rank(self, population: Population) -> np.ndarray:
        return self.search.rank(population)

    @property
    def evaluations(self) -> int:
        return self.search.evaluations
