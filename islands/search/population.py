"""Scored individuals, and what makes one better than another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join, take

SIZE = "size"  # an objective that every problem has: the program's nodes


class Population(NamedTuple):
    genomes: np.ndarray
    costs: np.ndarray  # [individual, objective]: lower is better
    violation: np.ndarray  # ranks before any cost; infinite after overflow or NaN

    def take(self, which: Any) -> "Population":
        return Population(take(self.genomes, which), self.costs[which], self.violation[which])

    @staticmethod
    def join(groups: Sequence["Population"]) -> "Population":
        genomes, costs, violation = zip(*groups, strict=True)
        return Population(join(genomes), np.concatenate(costs), np.concatenate(violation))


@dataclass(frozen=True)
class Goal:
    """Which of an environment's objectives to pursue."""

    names: tuple[str, ...]
    directions: Mapping[str, str]  # all of the environment's objectives
    constraint: str | None

    def __post_init__(self) -> None:
        for name in self.names:
            if name not in self.directions and name != SIZE:
                known = ", ".join([*self.directions, SIZE])
                raise InputError(f"objectives: {name!r} is not one of this problem's ({known})")

    @property
    def pursued(self) -> str:
        """The first of the environment's own objectives among `names`."""
        return next(name for name in (*self.names, *self.directions) if name in self.directions)

    def sign(self, name: str) -> float:
        """Times this, a value is a cost, and a cost a value."""
        return -1.0 if self.directions.get(name) == "max" else 1.0

    def costs(self, values: np.ndarray, sizes: Any) -> np.ndarray:
        """From values [individual, episode, each of `directions`] to costs [..., each of `names`]."""
        own, costs = list(self.directions), np.empty((*values.shape[:2], len(self.names)))
        for at, name in enumerate(self.names):
            costs[..., at] = self.sign(name) * (
                values[..., own.index(name)] if name in own else sizes[:, None]
            )
        return costs

    def population(
        self, genomes: np.ndarray, means: np.ndarray, faulty: Any = False, sizes: Any = None
    ) -> Population:
        """`means` is [individual, objective]. `sizes` are needed only where size is pursued."""
        costs, violation = self.costs(means[:, None], sizes)[:, 0], np.zeros(len(means))
        if self.constraint:
            violation = self.sign(self.constraint) * means[:, list(self.directions).index(self.constraint)]
        broken = faulty | ~np.isfinite(costs).all(axis=1) | ~np.isfinite(violation)
        costs[broken] = np.inf
        return Population(genomes, costs, np.where(broken, np.inf, violation))


def by_first_objective(population: Population) -> np.ndarray:
    """Positions, best first. Later objectives break ties."""
    return np.lexsort((*population.costs.T[::-1], population.violation))
