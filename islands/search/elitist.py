"""The generational search of both papers: the best few go on unchanged, and children replace the rest."""

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join, take
from islands.search.population import Population
from islands.search.search import Candidates, Search, SearchConfig, SearchState


class Elitist(Search):
    def __init__(self, config: SearchConfig) -> None:
        super().__init__(config)
        self.elites = config.selection.elites
        self.children = config.size - self.elites
        if self.children < 1:
            raise InputError(f"selection.elites must be below islands.population ({config.size})")

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        return self.with_elites(self.offspring(population, self.children, rng), population)

    def offspring(self, population: Population, count: int, rng: np.random.Generator) -> np.ndarray:
        parents = self.config.parents(population.costs, count, rng)
        return self.config.breed(take(population.genomes, parents), rng)

    def with_elites(self, children: np.ndarray, population: Population) -> Candidates:
        """Children come first, so that they win ties and neutral changes can drift."""
        return Candidates(join([children, population.genomes[: self.elites]]))

    @property
    def evaluations(self) -> int:
        return self.children + self.elites
