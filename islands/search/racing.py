"""A generational search that spends its episodes on the children that may be better than their parents."""

import math

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join, take
from islands.programs.trees.trees import Trees
from islands.search.elitist import Elitist
from islands.search.population import Population, by_first_objective
from islands.search.rounds import InRounds, Playing, Referee, Results
from islands.search.search import SearchConfig, SearchState
from islands.search.simplifying import Simplifier

ATTEMPTS = 4  # at breeding children that are new
#: The progress after which no long round begins, since the run would not use it, and might pass its budget.
LAST_CONTEST = 0.92
SIMPLIFYING = 0.05  # its share of the episodes


class Racing(InRounds):
    """Successive halving: the better half of the children goes on to twice as many episodes.

    `brood` is the children for each place. With 1, all go straight to the final round.
    """

    def __init__(self, config: SearchConfig, brood: int = 4) -> None:
        if not (isinstance(brood, int) and 1 <= brood <= 100):
            raise InputError("selection.arguments: `brood` must be a whole number from 1 to 100")
        super().__init__(config)
        self.brood = brood
        self.elitist, kind = Elitist(config), config.representation
        self.simplifier = Simplifier(kind) if isinstance(kind, Trees) else None

    def generation(
        self, population: Population, state: SearchState, rng: np.random.Generator, referee: Referee
    ) -> Playing[np.ndarray]:
        children = yield from self.raced_children(population, rng, referee)
        groups = [children, population.genomes[: self.elitist.elites]]
        bred = referee.spent
        allowed = state.get("credit", 0) + SIMPLIFYING * (
            bred + self.config.size * self.final_episodes(state)
        )
        if self.simplifier and allowed > 0 and 0.25 < referee.progress < LAST_CONTEST:
            simpler = yield from self.simplifier.simplified(population.genomes, state, rng, referee)
            groups.insert(0, simpler)
        state["credit"] = allowed - (referee.spent - bred)
        return self.distinct(join(groups))

    def raced_children(
        self, population: Population, rng: np.random.Generator, referee: Referee
    ) -> Playing[np.ndarray]:
        places, episodes = self.elitist.children, self.config.episodes
        if referee.is_steady:  # better programs may yet meet noise
            yield from referee.play(population.genomes[:2], 2, at_least=2)
        children = self.new_children(population, self.brood * places, rng)
        if self.brood == 1:
            return children
        results = yield from referee.play(children, math.ceil(episodes / 4))
        if not referee.is_steady:
            ahead = _unrepeated_first(results)[: math.ceil(self.brood / 2) * places]
            children = take(children, ahead)
            results = results.take(ahead).extended(
                (yield from referee.play(children, math.ceil(episodes / 2)))
            )
        return take(children, _unrepeated_first(results)[:places])

    def new_children(self, population: Population, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count`, within the limit of size, and each unlike the others and the parents."""
        known = self.distinct(population.genomes)
        both, wanted = known, len(known) + count
        is_flat = np.array_equal(population.costs[0], population.costs[-1])
        for attempt in range(ATTEMPTS):
            if (missing := wanted - len(both)) <= 0:
                break
            bred = self.elitist.offspring(population, missing + count // 4, rng)
            if is_flat and not attempt:  # nothing tells the parents apart, so look further afield too
                bred = join([bred[: count // 2], self.config.representation.random(count, rng)])
            both = self.distinct(join([both, self.fitting(bred)]))
        return both[len(known) : wanted] if len(both) > len(known) else known

    def distinct(self, genomes: np.ndarray) -> np.ndarray:
        """The first of each set of like programs."""
        firsts: dict[bytes, int] = {}
        for at, genes in enumerate(self.config.representation.genes(genomes)):
            firsts.setdefault(genes.tobytes(), at)
        return take(genomes, list(firsts.values()))

    def fitting(self, genomes: np.ndarray) -> np.ndarray:
        return take(genomes, self.fit(genomes))

    def fit(self, genomes: np.ndarray) -> np.ndarray:
        """Which are within the limit of size."""
        kind = self.config.representation
        return (
            kind.sizes(genomes) <= kind.most_nodes if isinstance(kind, Trees) else np.ones(len(genomes), bool)
        )

    def rank(self, population: Population) -> np.ndarray:
        order = by_first_objective(population)
        return order[np.argsort(~self.fit(population.genomes)[order], kind="stable")]

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        return state.get("sizes")

    @property
    def evaluations(self) -> int:
        return self.config.size * (1 + self.brood // 2)


def _unrepeated_first(results: Results) -> np.ndarray:
    """Positions, best first, but last those that repeat another's score: they most likely act as it does.

    Where most scores are repeats, the score is too coarse to tell that.
    """
    order = results.order()
    scores = np.column_stack([results.violation, results.costs])[order]
    repeats = np.r_[False, (scores[1:] == scores[:-1]).all(axis=1)]
    return order if repeats.mean() > 0.5 else order[np.argsort(repeats, kind="stable")]
