"""The decision tree with the least loss at a price for each question, found exactly, with twins merged."""

from typing import NamedTuple

import numpy as np

from islands.programs.gnp.growing.graphs import Node


class Diagram(NamedTuple):
    nodes: list[Node]  # an action is first, and the root last
    table: np.ndarray  # the action in each situation


class Fitter:
    """A region fixes some judgments' results. On each judgment's axis, the last place leaves it open."""

    def __init__(self, losses: np.ndarray, depth: int) -> None:
        """`losses` has an axis for each judgment, and then one for the action."""
        self.shape, self.depth = losses.shape[:-1], min(depth, losses.ndim - 1)
        for axis in range(len(self.shape)):
            losses = np.concatenate([losses, losses.sum(axis, keepdims=True)], axis)
        self.losses, self.least, self.matters = losses, losses.min(axis=-1), losses.max(axis=-1) > 0

    def diagram(self, price: float) -> Diagram:
        questions, nodes = self._questions(price), dict[Node, int]()

        def place_of(region: tuple[int, ...], depth: int) -> int:
            judgment = int(questions[depth][region])
            if judgment < 0:
                return nodes.setdefault((len(region) + int(self.losses[region].argmin()), ()), len(nodes))
            parts = [(*region[:judgment], at, *region[judgment + 1 :]) for at in range(self.shape[judgment])]
            places = {part: place_of(part, depth - 1) for part in parts if self.matters[part]}
            # A result on which nothing depends goes the way of the one before, which often is most like it.
            links, place = [], next(iter(places.values()))
            for part in parts:
                links.append(place := places.get(part, place))
            return nodes.setdefault((judgment, tuple(links)), len(nodes))

        place_of(self.shape, self.depth)
        return Diagram(list(nodes), self._table(list(nodes)))

    def _table(self, nodes: list[Node]) -> np.ndarray:
        results = np.indices(self.shape).reshape(len(self.shape), -1)
        tables, situations = np.empty((len(nodes), results.shape[1]), int), np.arange(results.shape[1])
        for table, (function, links) in zip(tables, nodes, strict=True):
            table[:] = (
                tables[np.take(links, results[function]), situations] if links else function - len(results)
            )
        return tables[-1]

    def _questions(self, price: float) -> list[np.ndarray]:
        """By the questions that may still be asked, and by region: the judgment to ask, or -1."""
        costs, questions = self.least, [np.full(self.least.shape, -1, np.int8)]
        for _ in range(self.depth):
            below, costs, asked = costs, self.least.copy(), questions[0].copy()
            for axis in range(len(self.shape)):
                before = (slice(None),) * axis
                whole = (*before, slice(-1, None))
                split = below[*before, :-1].sum(axis, keepdims=True) + price
                asked[whole][split < costs[whole]] = axis
                np.minimum(costs[whole], split, out=costs[whole])
            questions.append(asked)
        return questions
