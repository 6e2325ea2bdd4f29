"""Runs a user's search, and names the slips that would otherwise give a wrong result."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from islands.evaluators.errors import RunError
from islands.search.population import Population
from islands.search.search import Candidates, Scored, Search, SearchConfig, SearchState

_DATA = int | float | str | list | dict | set | np.ndarray | np.generic | np.random.Generator | None


def bred_from_copies(config: SearchConfig, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Breeding writes into the parents, and a slice of the population is not a copy."""
    return config.breed(np.array(parents, ndmin=1), rng) if np.size(parents) else parents


class Guarded(Search):
    """`own` is the user's object: `search`, or the one that it screens for."""

    def __init__(self, search: Search, own: Search) -> None:
        super().__init__(search.config)
        self.search, self.own, self.name = search, own, type(own).__name__

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        asked = self._call(self.search.ask, deepcopy(population), state, rng)
        if not isinstance(asked, Candidates):
            raise RunError(f"{self.name}: `ask` must return islands.Candidates")
        numbers = np.asarray([0] if asked.episodes is None else asked.episodes)
        if not (numbers.ndim == 1 and len(numbers) and numbers.dtype.kind in "iu" and numbers.min() >= 0):
            raise RunError(f"{self.name}: `episodes` must list the episodes' numbers, as range(3) does")
        return asked

    def tell(self, scored: Scored, state: SearchState) -> None:
        self._call(self.search.tell, deepcopy(scored), state)

    def rank(self, population: Population) -> np.ndarray:
        order = np.asarray(self._call(self.search.rank, deepcopy(population)))
        if order.dtype.kind not in "iu" or not np.array_equal(np.sort(order), range(len(population.costs))):
            raise RunError(f"{self.name}: `rank` must return each position once, best first")
        return order

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        return self._call(self.search.finalists, deepcopy(population), state)

    @property
    def evaluations(self) -> int:
        return self.search.evaluations

    def _call(self, method: Callable[..., Any], *args: Any) -> Any:
        before, result = self._attributes(), method(*args)
        for name, _ in self._attributes() - before:
            raise RunError(
                f"{self.name}: `{method.__name__}` changed self.{name}, which islands would share "
                f"and a checkpoint would lose. Keep it in state[{name!r}], and draw only from `rng`"
            )
        return result

    def _attributes(self) -> set[tuple[str, bytes]]:
        found = set()
        for name, value in vars(self.own).items():
            with suppress(pickle.PicklingError, AttributeError, TypeError):  # it holds more than data
                found.add((name, pickle.dumps(value) if isinstance(value, _DATA) else b""))
        return found
