"""Cuts from a tree what its score does not need, and keeps the best program of each size."""

import numpy as np

from islands.programs.genomes import join, take
from islands.programs.trees.branches import Branch, genomes_of, program_of
from islands.programs.trees.trees import Trees
from islands.search.rounds import Playing, Referee, Results
from islands.search.search import SearchState

MOST_CUTS, MOST_RUNGS = 64, 16
TOLERANCE = 0.7  # standard errors by which a smaller program may seem worse


class Simplifier:
    """A cut puts one of a node's children in its place."""

    def __init__(self, kind: Trees) -> None:
        self.kind = kind

    def simplified(
        self,
        genomes: np.ndarray,
        state: SearchState,
        rng: np.random.Generator,
        referee: Referee,
        room: int = 0,
    ) -> Playing[np.ndarray]:
        """The smallest form of the first program that is as good as any, with `room` nodes to spare.

        All that it plays, and the smallest of the other programs, compete for a place in `state["sizes"]`.
        """
        most = max(self.kind.most_nodes - room, self.kind.count)
        while True:
            ladder = yield from self._ladder(genomes[:1], rng, referee)
            if (sizes := self.kind.sizes(ladder))[-1] <= most:
                break
            genomes = ladder[len(ladder) // 2 :]
        others = take(genomes, np.argsort(self.kind.sizes(genomes), kind="stable")[:2])
        field = join([ladder, others, state.get("sizes", others[:0])])
        results = yield from referee.play(field, 4 * referee.usual + 4)
        state["sizes"] = self._best_of_each_size(field, results)
        fitting = np.flatnonzero(sizes <= most)
        rungs = results.take(fitting)
        return take(ladder, fitting[rungs.behind(rungs.order()[0]) <= TOLERANCE][-1:])

    def _ladder(self, genome: np.ndarray, rng: np.random.Generator, referee: Referee) -> Playing[np.ndarray]:
        """The program with ever more cuts, of which those that cost least on their own come first."""
        program = program_of(self.kind, genome)

        def cut(changes: list[dict[Branch, Branch]]) -> np.ndarray:
            return genomes_of(self.kind, [[root.replaced(one) for root in program] for one in changes])

        cuts = [(node, child) for root in program for node in root for child in node.children]
        if not cuts:
            return genome
        cuts = [cuts[at] for at in rng.permutation(len(cuts))]
        cuts = sorted(cuts, key=lambda pair: pair[0].size - pair[1].size)[:MOST_CUTS]
        results = yield from referee.play(cut([dict([one]) for one in cuts]), 1 + referee.usual // 2)
        made: list[dict[Branch, Branch]] = [{}]
        for node, child in (cuts[at] for at in results.order()):
            made.append({node: child} | made[-1])
        ladder = cut(made)
        firsts = np.sort(np.unique(self.kind.sizes(ladder), return_index=True)[1])
        return take(
            ladder, firsts[np.unique(np.linspace(0, len(firsts) - 1, MOST_RUNGS).round().astype(int))]
        )

    def _best_of_each_size(self, genomes: np.ndarray, results: Results) -> np.ndarray:
        """Those within the limit that no smaller program matches."""
        sizes = self.kind.sizes(genomes)
        order = np.lexsort((sizes, results.means, results.violation))
        smallest = np.minimum.accumulate(np.r_[self.kind.most_nodes + 1, sizes[order]])
        return take(genomes, order[sizes[order] < smallest[:-1]])
