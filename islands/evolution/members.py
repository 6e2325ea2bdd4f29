"""Scored individuals, and what makes one better than another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evaluators.errors import InputError

SIZE = "size"  # an objective that every problem has: the program's nodes


class Members(NamedTuple):
    genomes: np.ndarray
    costs: np.ndarray  # [individual, objective]: lower is better
    violation: np.ndarray  # ranks before any cost; infinite after overflow or NaN

    def take(self, which: Any) -> "Members":
        return Members(take(self.genomes, which), self.costs[which], self.violation[which])

    @staticmethod
    def join(groups: Sequence["Members"]) -> "Members":
        genomes, costs, violation = zip(*groups, strict=True)
        return Members(join(genomes), np.concatenate(costs), np.concatenate(violation))


def take(records: np.ndarray, which: Any) -> np.ndarray:
    """`records[which]`. As plain bytes, numpy copies them many times faster than field by field."""
    return records.view((np.void, records.itemsize))[which].view(records.dtype)


def join(groups: Sequence[np.ndarray]) -> np.ndarray:
    raw = (np.void, groups[0].itemsize)
    return np.concatenate([group.view(raw) for group in groups]).view(groups[0].dtype)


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

    def rank(self, genomes: np.ndarray, means: np.ndarray, faulty: np.ndarray, sizes: Any) -> Members:
        """`means` is [individual, objective]; `sizes` is called only where size is an objective."""
        values = dict(zip(self.directions, means.T, strict=True))
        if SIZE in self.names and SIZE not in values:
            values[SIZE] = sizes(genomes)
        costs = np.column_stack([self.sign(name) * values[name] for name in self.names])
        violation = self.sign(self.constraint) * values[self.constraint] if self.constraint else 0.0
        broken = faulty | ~np.isfinite(costs).all(axis=1) | ~np.isfinite(violation)
        costs[broken] = np.inf
        return Members(genomes, costs, np.where(broken, np.inf, violation))


def by_first_objective(members: Members) -> np.ndarray:
    """Positions, best first. Later objectives break ties."""
    return np.lexsort((*members.costs.T[::-1], members.violation))
