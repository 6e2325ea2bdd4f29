"""Fits graphs of rising size to a plan, until one is as good as the plan is certain."""

from collections.abc import Iterator

import numpy as np

from islands.programs.genomes import join
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.search.planning.fitting import Diagram, Fitter
from islands.search.planning.model import Model

PRICES = 30  # of a question: each is at most half the last
ACTING = 0.75  # of a graph's nodes, at most
FITS = 3  # at one price
ELSEWHERE = 1e-6  # the weight of situations that the plan avoids, where acting well may cost no node
ROUNDING = 1e-9


class Ladder:
    """A graph loses its visits to each situation, times the regret of its action there."""

    def __init__(self, graphs: GrowingGraphs, model: Model, values: np.ndarray) -> None:
        self.graphs, self.model, self.regrets = graphs, model, values.max(axis=0) - values
        plan, tries = values.argmax(axis=0), model.tries.sum(axis=0)
        visits = model.visits(plan)
        worth = model.worth(plan, visits)
        self.enough = worth - model.error(values, visits) - ROUNDING * abs(worth)
        self.visits = visits + ELSEWHERE * tries / max(1, tries.sum())
        # A price on questions does not keep many actions within `growth.nodes`, so the least used are barred.
        by_use = np.argsort(-np.bincount(plan, self.visits, len(values)), kind="stable")
        self.regrets[by_use[int(ACTING * graphs.settings.nodes) :]] = 2 * self.regrets.max(axis=0)
        self.fitter = self._fitter(self.visits)

    def genomes(self) -> np.ndarray:
        """Those that no smaller one matches, best first."""
        found, price = list[tuple[float, Diagram]](), np.inf
        for _ in range(PRICES):
            found += (fits := list(self._fits(price)))
            if not fits or fits[-1][0] >= self.enough:
                break
            # No question pays a price above all that is still lost.
            loss = (self.visits * np.take_along_axis(self.regrets, fits[0][1].table[None], 0)).sum()
            price = min(price, loss) / 2
        rungs, best = list[np.ndarray](), -np.inf
        for worth, diagram in sorted(found, key=lambda fit: (len(fit[1].nodes), -fit[0])):
            if worth > best and best < self.enough:
                rungs, best = [self.graphs.of_diagram(diagram.nodes), *rungs], worth
        return join(rungs)

    def _fits(self, price: float) -> Iterator[tuple[float, Diagram]]:
        """Each with its worth. A graph's visits are unknown until it is fitted, so each informs the next."""
        seen, tables, fitter = [self.visits], set[bytes](), self.fitter
        while self.graphs.holds((diagram := fitter.diagram(price)).nodes):
            if diagram.table.tobytes() in tables:
                return
            tables.add(diagram.table.tobytes())
            seen.append(self.model.visits(diagram.table))
            yield (worth := self.model.worth(diagram.table, seen[-1])), diagram
            if worth >= self.enough or len(tables) == FITS:
                return
            fitter = self._fitter(np.mean(seen, axis=0))

    def _fitter(self, visits: np.ndarray) -> Fitter:
        losses = (visits * self.regrets).T.reshape(*self.graphs.spaces.results, -1)
        return Fitter(losses, self.graphs.settings.visits - 1)
