"""Weighted sums to start from, and insertions that change nothing until their weights are tuned."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.programs.score_tree.trees import CONSTANT, ScoreTrees
from islands.programs.trees.branches import Branch, Program

MOVES = [*["term"] * 2, *["product"] * 4, *["factor"] * 3, "bend", "switch", "other"]
REACH = 0.35  # of a new weight: the share by which it may at first change what it joins
ATTEMPTS = 10  # for each insertion that is wanted


class Grower:
    """A new leaf's `step` says how far its weight should be tried."""

    def __init__(self, kind: ScoreTrees, rng: np.random.Generator) -> None:
        self.kind, self.rng, self.units = kind, rng, kind.breeder.units
        self.operators = {kind.names[function]: int(function) for function in kind.breeder.inner}
        self.can_add = "ADD" in self.operators
        self.inputs = kind.breeder.leaves[1:].tolist()
        # What all candidates share cannot tell them apart, except as a factor.
        features = len(kind.spaces.features)
        self.terms = self.inputs[-features:] if features else [CONSTANT, *self.inputs]

    def sums(self) -> Program:
        """For each output, a sum of the inputs with weights of 0, or of as many as fit. It needs ADD."""
        limits = self.kind.settings
        most = min((limits.max_nodes + 1) // 2, 2**limits.max_depth)
        first, *others = self.terms
        program = []
        for _ in self.kind.outputs:
            chosen = [first, *sorted(self.rng.permutation(others)[: most - 1].tolist())]
            program.append(self._sum([self._leaf(function, 0, 1) for function in chosen]))
        if self.kind.competing:  # only differences count, so one score can stay 0
            program[0] = self._leaf(CONSTANT, 0, 1)
        return program

    def grown(self, program: Program, count: int) -> Program:
        """With up to `count` insertions. It needs ADD."""
        program, limits = list(program), self.kind.settings
        for _ in range(ATTEMPTS * count):
            at = self.rng.integers(len(program))
            scale = max(map(self._magnitude, program if self.kind.competing else [program[at]]))
            changed = self._inserted(program[at].replaced(), scale or 1.0)
            if changed and changed.size <= limits.max_nodes and changed.height <= limits.max_depth:
                program[at] = changed
                if not (count := count - 1):
                    break
        return program

    def _inserted(self, root: Branch, scale: float) -> Branch | None:
        """It may write into `root`."""
        move = self._pick(MOVES)
        if move in ("term", "product", "other"):
            site = (
                root
                if move != "term" or self.rng.random() < 0.3
                else self._pick([root, *self._sums_in(root)])
            )
            step = REACH * (scale if site is root else self._magnitude(site))
            new = self._term(move, site, site is root, step)
            site = self._shallowest(site)
            return new and self._put(root, site, "ADD", new)
        site = self._pick([node for node in root if node.function != CONSTANT] or [root])
        if move == "factor":
            factor = self._sum([self._leaf(CONSTANT, 1, 0.05), self._leaf(self._pick(self.inputs), 0, REACH)])
            return self._put(root, site, self._pick(["MUL", "MUL", "DIV"]), factor)
        if move == "bend":
            twin = self._sum([site.replaced(), self._leaf(CONSTANT, 0, REACH * self._magnitude(site))])
            return self._put(root, site, self._pick(["MIN", "MAX"]), twin)
        if "IF" not in self.operators:
            return None
        test = [self._leaf(self._pick(self.inputs), 1, 0.1), self._leaf(CONSTANT, self.rng.normal() / 2, 0.3)]
        site.children = [self._sum(test), site.replaced(), site.replaced()]
        site.function, site.value, site.step = self.operators["IF"], 0, 0
        return root

    def _term(self, move: str, site: Branch, is_root: bool, step: float) -> Branch | None:
        """Something that is worth 0, to add to `site`."""
        if move == "term":
            present = {node.function for node in self._addends(site)}
            absent = [
                one for one in (self.terms if is_root else [CONSTANT, *self.inputs]) if one not in present
            ]
            return self._leaf(self._pick(absent), 0, step) if absent else None
        if "MUL" not in self.operators:
            return None
        factor = self._leaf(self._pick([one for one in self.terms if one != CONSTANT]), 1, 0.2)
        if move == "product":
            return Branch(self.operators["MUL"], [self._leaf(self._pick(self.inputs), 0, step), factor])
        others = [number for name, number in self.operators.items() if name not in ("ADD", "SUB", "MUL")]
        if not others:
            return None
        function = self._pick(others)
        more = self.rng.choice([CONSTANT, *self.inputs], self.kind.breeder.arities[function] - 1).tolist()
        call = Branch(function, [factor, *(self._leaf(one, self.rng.normal(), 0.3) for one in more)])
        return Branch(self.operators["MUL"], [self._leaf(CONSTANT, 0, step), call])

    def _put(self, root: Branch, site: Branch, operator: str, operand: Branch) -> Branch | None:
        if operator not in self.operators:
            return None
        site.children = [site.replaced(), operand]
        site.function, site.value, site.step = self.operators[operator], 0, 0
        return root

    def _leaf(self, function: int, weight: float, step: float) -> Branch:
        return Branch(function, [], weight * self.units[function], step * self.units[function])

    def _sum(self, terms: list[Branch]) -> Branch:
        half = len(terms) // 2
        return (
            Branch(self.operators["ADD"], [self._sum(terms[:half]), self._sum(terms[half:])])
            if half
            else terms[0]
        )

    def _adds(self, node: Branch) -> bool:
        return bool(node.children) and self.kind.names[node.function] in ("ADD", "SUB")

    def _addends(self, node: Branch) -> list[Branch]:
        return (
            [one for child in node.children for one in self._addends(child)] if self._adds(node) else [node]
        )

    def _sums_in(self, root: Branch) -> Iterator[Branch]:
        """The operands of operators that do not add."""
        return (child for node in root if not self._adds(node) for child in node.children)

    def _shallowest(self, node: Branch) -> Branch:
        """Where a term joins a sum without making it deeper, if it can."""
        while self._adds(node) and node.children[0].height != node.children[1].height:
            node = min(node.children, key=lambda child: child.height)
        return node

    def _magnitude(self, node: Branch) -> float:
        """A rough size of its value, where each input has its usual size."""
        if not node.children:
            return math.hypot(node.value, node.step) / self.units[node.function]
        name, sizes = self.kind.names[node.function], list(map(self._magnitude, node.children))
        if name in ("MUL", "DIV"):
            size = sizes[0] * sizes[1] if name == "MUL" else sizes[0] / (sizes[1] or 1)
        else:
            size = math.hypot(*sizes) if self._adds(node) else max(sizes[name == "IF" :])
        return min(size, 1e9)

    def _pick(self, options: Any) -> Any:
        return options[self.rng.integers(len(options))]


def tunable(kind: ScoreTrees, genomes: np.ndarray) -> np.ndarray:
    """The leaves of one program whose weights are worth tuning, as positions in its [tree, node].

    One factor of a product may stay as it is, and only the sign of a lone test counts.
    """
    trees = kind.trees(genomes)[0]
    free = trees["size"] == 1
    for tree, node in np.argwhere(trees["size"] > 1).tolist():
        name, first = kind.names[trees["function"][tree, node]], node + 1
        idle = first if name == "IF" else first + int(trees["size"][tree, first])
        if name in ("IF", "MUL", "DIV") and trees["value"][tree, idle]:
            free[tree, idle] = False
    return np.flatnonzero(free)
