"""A generational search that suits one objective or several."""

import numpy as np

from islands.search.elitist import Elitist
from islands.search.nsga2 import by_front_and_crowding
from islands.search.population import Population


class Pareto(Elitist):
    """It ranks as NSGA-II does, but keeps only the elites, since each parent must be scored again."""

    def rank(self, population: Population) -> np.ndarray:
        return by_front_and_crowding(population)
