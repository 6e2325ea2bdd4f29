"""Cuts from a tree what its score does not need, and keeps the best program of each size."""

import numpy as np

from islands.programs.genomes import join, take
from islands.programs.trees.branches import Branch, Program, genomes_of, program_of
from islands.programs.trees.trees import Trees
from islands.search.rounds import Playing, Referee, Results
from islands.search.search import SearchState

MOST_CUTS, MOST_RUNGS = 64, 16
TOLERANCE = 0.7  # standard errors by which a smaller program may seem worse
MOST_CAREFUL, SHORTLIST = 80, 5  # nodes that are cut one choice at a time, and the cuts in each choice
Cut = tuple[Branch, Branch]
Changes = dict[Branch, Branch]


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
        genome = genomes[:1]
        while self.kind.sizes(genome)[0] > most + MOST_CAREFUL:
            ladder = yield from self._ladder(genome, rng, referee)
            too_large = np.count_nonzero(self.kind.sizes(ladder) > most + MOST_CAREFUL)
            genome = take(ladder, [min(len(ladder) // 2, too_large)])
        genome = yield from self._within(genome, most, rng, referee)
        ladder = yield from self._ladder(genome, rng, referee)
        others = take(genomes, np.argsort(self.kind.sizes(genomes), kind="stable")[:2])
        field = join([ladder, others, state.get("sizes", others[:0])])
        results = yield from referee.play(field, 4 * referee.usual + 4)
        state["sizes"] = self._best_of_each_size(field, results)
        rungs = results.take(np.arange(len(ladder)))
        return take(ladder, np.flatnonzero(rungs.behind(rungs.order()[0]) <= TOLERANCE)[-1:])

    def _within(
        self, genome: np.ndarray, most: int, rng: np.random.Generator, referee: Referee
    ) -> Playing[np.ndarray]:
        """Cut down a leaf at a time, each chosen after the last: cuts that are cheap alone add up to ruin."""
        while (size := self.kind.sizes(genome)[0]) > most:
            program, made = program_of(self.kind, genome), Changes()
            cuts = [cut for cut in _cuts(program, rng) if cut[0].size - cut[1].size <= len(cut[0].children)]
            cuts = yield from self._cheapest_first(program, cuts, 1 + referee.usual, referee)
            while (size > most and cuts[SHORTLIST:]) or not made:
                changes = [dict([one]) | made for one in cuts[:SHORTLIST]]
                options = self._cut(program, changes)
                best, *others = (yield from referee.play(options, 2 * referee.usual + 2)).order()
                made, genome = changes[best], take(options, [best])
                cuts = [*(cuts[at] for at in others[:-1]), *cuts[SHORTLIST:]]
                cuts, size = [one for one in cuts if one[0] not in made], self.kind.sizes(genome)[0]
        return genome

    def _cheapest_first(
        self, program: Program, cuts: list[Cut], episodes: int, referee: Referee
    ) -> Playing[list[Cut]]:
        alone = self._cut(program, [dict([one]) for one in cuts[:MOST_CUTS]])
        return [cuts[at] for at in (yield from referee.play(alone, episodes)).order()]

    def _cut(self, program: Program, changes: list[Changes]) -> np.ndarray:
        return genomes_of(self.kind, [[root.replaced(one) for root in program] for one in changes])

    def _ladder(self, genome: np.ndarray, rng: np.random.Generator, referee: Referee) -> Playing[np.ndarray]:
        """The program with ever more cuts, of which those that cost least on their own come first."""
        program = program_of(self.kind, genome)
        if not (cuts := sorted(_cuts(program, rng), key=lambda cut: cut[0].size - cut[1].size)):
            return genome
        made: list[Changes] = [{}]
        for node, child in (yield from self._cheapest_first(program, cuts, 1 + referee.usual // 2, referee)):
            made.append({node: child} | made[-1])
        ladder = self._cut(program, made)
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


def _cuts(program: Program, rng: np.random.Generator) -> list[Cut]:
    """In random order."""
    cuts = [(node, child) for root in program for node in root for child in node.children]
    return [cuts[at] for at in rng.permutation(len(cuts))]
