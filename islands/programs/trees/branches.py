"""Programs as nested nodes, for the edits that a search makes a few at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.programs.trees.trees import Trees


@dataclass(eq=False)
class Branch:
    """A node with all that is below it. `step` is the genome's `momentum`."""

    function: int
    children: list["Branch"] = field(default_factory=list)
    value: float = 0.0
    step: float = 0.0

    def __iter__(self) -> Iterator["Branch"]:
        """Its nodes, in prefix order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @property
    def height(self) -> int:
        return max((1 + child.height for child in self.children), default=0)

    def replaced(self, changes: Mapping["Branch", "Branch"] = {}) -> "Branch":
        """A copy, in which each node among `changes` gives way to its entry there."""
        if self in changes:
            return changes[self].replaced({old: new for old, new in changes.items() if old is not self})
        return Branch(self.function, [one.replaced(changes) for one in self.children], self.value, self.step)


#: One tree for each output.
Program = list[Branch]


def program_of(kind: Trees, genomes: np.ndarray) -> Program:
    """The first of `genomes`."""

    def read(nodes: Iterator[tuple[Any, ...]]) -> Branch:
        function, value, step = next(nodes)
        return Branch(function, [read(nodes) for _ in range(kind.breeder.arities[function])], value, step)

    return [
        read(zip(*(tree[name].tolist() for name in ("function", "value", "momentum")), strict=True))
        for tree in kind.trees(genomes)[0]
    ]


def genomes_of(kind: Trees, programs: Sequence[Program]) -> np.ndarray:
    """They must be within the limits."""

    def flat(node: Branch) -> list[tuple[Any, ...]]:
        below = [row for child in node.children for row in flat(child)]
        return [(node.function, 1 + len(below), node.value, node.step), *below]

    genomes = np.zeros(len(programs), kind.dtype)
    trees = genomes.view(kind.tree_dtype)
    for at, root in enumerate(root for program in programs for root in program):
        columns = zip(*flat(root), strict=True)
        for name, column in zip(("function", "size", "value", "momentum"), columns, strict=True):
            trees[name][at, : len(column)] = column
    return genomes
