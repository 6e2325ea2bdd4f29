"""Grows, crosses and mutates trees (Šlapák and Neruda, section 3). It runs compiled."""

from copy import copy
from typing import Any

import numpy as np

from islands.evaluators.intrinsics import member
from islands.evaluators.rng import below, uniform
from islands.programs.trees.genome import (
    after,
    copy_subtree,
    depth_of,
    graft,
    height_of,
    set_node,
    tree_dtype,
)
from islands.programs.trees.settings import TreeSettings

LARGEST = 1e30  # values stop here, so that a genome can always be stored
ATTEMPTS = 8  # at a crossover that keeps both children within the limits
BRANCH_CHANCE = 0.6  # that a node of a ragged tree is not a leaf
SPROUT_DEPTH = 2  # of the subtrees that mutation grows


class Breeder:
    """`inner` and `leaves` are the functions to draw from. With `weighted`, every leaf has a value.

    By function, `units` are the usual sizes of values, and `unit_weights` says which begin at exactly that.
    For edits, `scaling` says which multiply or divide, `adding` is the sum or -1, and the first leaf is 1.
    """

    spare: np.ndarray
    path: np.ndarray
    wanted: np.ndarray
    counts: np.ndarray

    def __init__(
        self,
        settings: TreeSettings,
        arities: np.ndarray,
        inner: np.ndarray,
        leaves: np.ndarray,
        leaf_chances: np.ndarray,
        initial_depth: int,
        weighted: bool,
        units: np.ndarray | None = None,
        unit_weights: np.ndarray | None = None,
        edit_rate: float = 0,
        adding: int = -1,
        scaling: np.ndarray | None = None,
    ) -> None:
        self.arities, self.leaves, self.weighted = arities, leaves, weighted
        self.units = np.ones(len(arities)) if units is None else units
        self.unit_weights = np.zeros(len(arities), bool) if unit_weights is None else unit_weights
        self.edit_rate, self.adding = float(edit_rate), adding
        self.scaling = np.zeros(len(arities), bool) if scaling is None else scaling
        self.inner = inner[np.argsort(arities[inner], kind="stable")]
        self.inner_arities = arities[self.inner]
        self.leaf_edges = np.cumsum(leaf_chances / leaf_chances.sum())[:-1]
        self.max_nodes, self.max_depth = settings.max_nodes, settings.max_depth
        self.initial_depth, self.ramped = initial_depth, settings.initial == "ramped"
        self.compatible = settings.crossover == "compatible"
        self.crossover_rate = float(settings.crossover_rate)
        self.mutation_rate = float(settings.mutation_rate)
        self.subtree_mutation_rate = float(settings.subtree_mutation_rate)
        self.jitter_rate = float(settings.jitter_rate) * weighted
        self._islands_rng_state = np.uint64(1)

    def prepared(self) -> "Breeder":
        """A copy with working arrays of its own, so that threads can share this one."""
        twin = copy(self)
        twin.spare = np.zeros(1, tree_dtype(self.max_nodes))
        twin.path, twin.wanted = np.zeros((2, self.max_depth + 2), np.int64)
        twin.counts = np.zeros(len(self.arities), np.int64)
        return twin

    def vary(self, trees: Any, fresh: bool) -> None:
        """Fill `trees` with new ones, or else make children of them. Neighbours are mates."""
        editing = False
        for number in range(len(trees)):
            tree = trees[number]
            if fresh:
                depth = self.initial_depth
                if self.ramped and depth > 1:
                    depth = 1 + below(self, depth)
                self.grow(tree, depth, self.max_nodes, not self.ramped or number % 2 == 0)
                continue
            if number % 2 == 0 and self.edit_rate:
                editing = uniform(self) < self.edit_rate
                if editing and number + 1 < len(trees):
                    self.blend(tree, trees[number + 1])
            if editing:
                self.edit(tree)
                continue
            if number % 2 == 0 and number + 1 < len(trees) and uniform(self) < self.crossover_rate:
                self.cross(tree, trees[number + 1])
            if uniform(self) < self.subtree_mutation_rate:
                self.sprout(tree)
            self.mutate(tree)

    def grow(self, tree: Any, max_depth: int, room: int, full: bool) -> None:
        node, depth, promised = 0, 0, 1
        while node < promised:
            function = self.inner[below(self, len(self.inner))]
            arity = self.arities[function]
            tree["value"][node] = tree["momentum"][node] = 0
            if depth < max_depth and promised + arity <= room and (full or uniform(self) < BRANCH_CHANCE):
                tree["function"][node], self.path[depth], self.wanted[depth] = function, node, arity
                node, depth, promised = node + 1, depth + 1, promised + arity
                continue
            self.make_leaf(tree, node)
            node += 1
            while depth:  # close every subtree that this leaf completes
                self.wanted[depth - 1] -= 1
                if self.wanted[depth - 1]:
                    break
                depth -= 1
                tree["size"][self.path[depth]] = node - self.path[depth]

    def make_leaf(self, tree: Any, node: int) -> None:
        tree["function"][node] = self.leaves[_up_to(self.leaf_edges, uniform(self))]
        tree["size"][node] = 1
        if self.weighted:
            function = tree["function"][node]
            value = self.units[function] * (1.0 if self.unit_weights[function] else uniform(self))
            tree["value"][node] = value
            tree["momentum"][node] = (1 - 2 * below(self, 2)) * value / 3  # Eq. 1

    def sprout(self, tree: Any) -> None:
        node = below(self, after(tree, 0))
        room = self.max_nodes - after(tree, 0) + after(tree, node) - node
        self.grow(self.spare[0], min(SPROUT_DEPTH, self.max_depth - depth_of(tree, node)), room, False)
        graft(tree, node, self.spare[0], 0)

    def mutate(self, tree: Any) -> None:
        for node in range(after(tree, 0)):
            arity = self.arities[tree["function"][node]]
            if uniform(self) < self.mutation_rate:
                if arity:
                    first, last = _up_to(self.inner_arities, arity - 1), _up_to(self.inner_arities, arity)
                    self.swap_function(tree, node, self.inner, first, last)
                elif self.weighted:
                    momentum = tree["momentum"][node] * (1.1 - uniform(self) / 5)  # Eq. 2
                    tree["momentum"][node] = _bounded(momentum)
                    tree["value"][node] = _bounded(tree["value"][node] + momentum)
                else:
                    self.swap_function(tree, node, self.leaves, 0, len(self.leaves))
            if not arity and uniform(self) < self.jitter_rate:  # momentum alone never turns round
                self.jitter(tree, node, 0.5)

    def edit(self, tree: Any) -> None:
        """One small change, since a good formula seldom survives a large one."""
        kind, node = uniform(self), below(self, after(tree, 0))
        arity = self.arities[tree["function"][node]]
        if kind < 0.4 and self.insert(tree, node):
            return
        if kind < 0.6 and arity:  # an operand takes its place
            child = node + 1
            for _ in range(below(self, arity)):
                child = after(tree, child)
            copy_subtree(self.spare[0], 0, tree, child)
            graft(tree, node, self.spare[0], 0)
        elif kind < 0.6:
            self.make_leaf(tree, node)
        else:
            self.tune(tree)

    def insert(self, tree: Any, node: int) -> bool:
        """Put an operator above the node, as in `node + w*x` or `node * (1 + w*x)`, if there is room."""
        function, spare = self.inner[below(self, len(self.inner))], self.spare[0]
        is_factor, end = self.scaling[function] and self.adding >= 0, 1 + after(tree, node) - node
        length = end + self.arities[function] - 1 + 2 * is_factor
        if length > self.max_nodes:
            return False
        copy_subtree(spare, 1, tree, node)
        for leaf in range(end, length):
            self.make_leaf(spare, leaf)
            weight = (1 - 2 * below(self, 2)) * 2.0 ** (1 - below(self, 6))
            spare["value"][leaf] *= weight
            spare["momentum"][leaf] *= weight
        set_node(spare, 0, function, length, 0)
        if is_factor:
            set_node(spare, end, self.adding, 3, 0)
            set_node(spare, end + 1, self.leaves[0], 1, 1)
        if not self.fits(tree, node, spare, 0):
            return False
        graft(tree, node, spare, 0)
        return True

    def tune(self, tree: Any) -> None:
        """Change some of the weights, all by steps of one size, which may be large or small."""
        size, surely = 2.0 ** -below(self, 4), below(self, after(tree, 0))
        while tree["size"][surely] > 1:
            surely += 1
        for node in range(after(tree, 0)):
            if tree["size"][node] == 1 and (node == surely or uniform(self) < 0.3):
                self.jitter(tree, node, size)

    def jitter(self, tree: Any, node: int, size: float) -> None:
        least = 0.1 * self.units[tree["function"][node]]
        step = (uniform(self) - uniform(self)) * (abs(tree["value"][node]) + least) * size
        tree["value"][node] = _bounded(tree["value"][node] + step)

    def swap_function(self, tree: Any, node: int, functions: Any, first: int, last: int) -> None:
        """Another of `functions[first:last]`, if there is one."""
        if last - first > 1:
            other = functions[first + below(self, last - first - 1)]
            tree["function"][node] = functions[last - 1] if other == tree["function"][node] else other

    def cross(self, mother: Any, father: Any) -> None:
        for _ in range(ATTEMPTS):
            hers, his = below(self, after(mother, 0)), below(self, after(father, 0))
            if self.compatible:
                hers, his = self.most_compatible(mother, hers, father, his)
            if self.exchange(mother, hers, father, his):
                return

    def blend(self, mother: Any, father: Any) -> None:
        """Mix the weights where the mates are alike, and exchange half the subtrees where they differ.

        Relatives thus pool their improvements, and what noise has selected averages out.
        """
        hers, his = 0, 0
        while hers < after(mother, 0):
            if mother["function"][hers] == father["function"][his]:
                shift = uniform(self) * (np.float64(father["value"][his]) - mother["value"][hers])
                mother["value"][hers] += shift
                father["value"][his] -= shift
                hers, his = hers + 1, his + 1
                continue
            if below(self, 2):
                self.exchange(mother, hers, father, his)
            hers, his = after(mother, hers), after(father, his)

    def exchange(self, mother: Any, hers: int, father: Any, his: int) -> bool:
        if not (self.fits(mother, hers, father, his) and self.fits(father, his, mother, hers)):
            return False
        copy_subtree(self.spare[0], 0, mother, hers)
        graft(mother, hers, father, his)
        graft(father, his, self.spare[0], 0)
        return True

    def fits(self, tree: Any, node: int, donor: Any, top: int) -> bool:
        nodes = after(tree, 0) - (after(tree, node) - node) + (after(donor, top) - top)
        depth = depth_of(tree, node) + height_of(donor, top, self.path)
        return nodes <= self.max_nodes and depth <= self.max_depth

    def most_compatible(self, mother: Any, hers: int, father: Any, his: int) -> tuple[int, int]:
        """The best pair among the two nodes' children. A leaf stands for itself."""
        best, pair = -1.0, (hers, his)
        one = min(hers + 1, after(mother, hers) - 1)
        while one < after(mother, hers):
            other = min(his + 1, after(father, his) - 1)
            while other < after(father, his):
                compatibility = self.compatibility(mother, one, father, other)
                if compatibility > best:
                    best, pair = compatibility, (one, other)
                other = after(father, other)
            one = after(mother, one)
        return pair

    def compatibility(self, mother: Any, hers: int, father: Any, his: int) -> float:
        """The share of both subtrees' leaves that have a like partner in the other."""
        leaves, matched = 0, 0
        for node in range(hers, after(mother, hers)):
            if mother["size"][node] == 1:
                self.counts[mother["function"][node]] += 1
                leaves += 1
        for node in range(his, after(father, his)):
            if father["size"][node] == 1:
                leaves += 1
                if self.counts[father["function"][node]]:
                    self.counts[father["function"][node]] -= 1
                    matched += 2
        for node in range(hers, after(mother, hers)):
            self.counts[mother["function"][node]] = 0
        return matched / leaves


def vary_trees(breeders: Any, trees: Any, fresh: bool, rng_state: Any) -> None:
    breeder = member(breeders, 0)
    breeder._islands_rng_state = rng_state
    breeder.vary(trees, fresh)


def _up_to(ascending: Any, value: Any) -> int:
    """How many entries are at most `value`."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


def _bounded(value: float) -> float:
    return min(LARGEST, max(-LARGEST, value))
