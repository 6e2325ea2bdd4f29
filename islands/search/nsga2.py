"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with constrained domination."""

import numpy as np

from islands.search.elitist import Elitist
from islands.search.population import Population
from islands.search.search import Search, SearchConfig


class Nsga2(Elitist):
    """All parents compete with as many children."""

    def __init__(self, config: SearchConfig) -> None:
        Search.__init__(self, config)
        self.elites = self.children = config.size

    def rank(self, population: Population) -> np.ndarray:
        return by_front_and_crowding(population)


def fronts(costs: np.ndarray, violation: np.ndarray) -> np.ndarray:
    """Each individual's front, from 0. A smaller violation dominates whatever the costs."""
    import moocore

    ranks, done = np.zeros(len(costs), np.int64), 0
    for group in _groups(violation):
        if len(group) > 1 and np.isfinite(violation[group[0]]):
            own = costs[group]
            ranks[group] = moocore.pareto_rank(own if own.shape[1] > 1 else np.hstack([own, own]))
        ranks[group] += done - ranks[group].min()
        done = ranks[group].max() + 1
    return ranks


def crowding(costs: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The crowding distance within each front, as a mean over objectives. A flat objective adds nothing."""
    distances = np.zeros(len(costs))
    for values in np.nan_to_num(costs, posinf=0).T:
        order = np.lexsort((values, ranks))
        ordered, border = values[order], np.diff(ranks[order]) != 0
        first, last = np.r_[True, border], np.r_[border, True]
        span = (ordered[last] - ordered[first])[np.cumsum(first) - 1]
        gaps = np.where(first | last, np.inf, np.roll(ordered, -1) - np.roll(ordered, 1))
        distances[order] += np.where(span > 0, gaps / np.where(span > 0, span, 1), 0)
    return distances / costs.shape[1]


def distinct(population: Population) -> np.ndarray:
    """The positions of the first individual with each score."""
    scores = np.column_stack([population.violation, population.costs])
    order = np.lexsort(scores.T)
    return np.sort(order[np.r_[True, (scores[order][1:] != scores[order][:-1]).any(axis=1)]])


def by_front_and_crowding(population: Population) -> np.ndarray:
    """Positions, best first. Among equal violations, repeats of a score come last, or they take over."""
    firsts = distinct(population)
    ranks, distances = np.full(len(population.costs), len(population.costs)), np.zeros(len(population.costs))
    ranks[firsts] = fronts(population.costs[firsts], population.violation[firsts])
    distances[firsts] = crowding(population.costs[firsts], ranks[firsts])
    return np.lexsort((population.costs[:, 0], -distances, ranks, population.violation))


def best_front(population: Population, most: int) -> np.ndarray:
    """The positions of the first front, without repeats, thinned to `most` by dropping the most crowded."""
    front = distinct(population)
    front = front[fronts(population.costs[front], population.violation[front]) == 0]
    while len(front) > most:
        distances = crowding(population.costs[front], np.zeros(len(front), np.int64))
        front = np.delete(front, np.argsort(distances, kind="stable")[: max(1, (len(front) - most) // 8)])
    return front


def _groups(values: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(values[order][1:] != values[order][:-1]) + 1)
