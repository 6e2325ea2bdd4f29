"""What both forms of tree share: the genome, its variation and its checks."""

from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.programs.representation import BuiltIn
from islands.programs.trees.breeder import Breeder, vary_trees
from islands.programs.trees.genome import Node, after, check_trees, tree_dtype
from islands.programs.trees.settings import TreeSettings


class Trees(BuiltIn):
    """`names` and `breeder.arities` are by function."""

    section = "tree", TreeSettings

    def set_up(
        self, settings: TreeSettings, spaces: Spaces, names: list[str], breeder: Breeder, trees: int = 1
    ) -> None:
        self.settings, self.spaces, self.names, self.breeder = settings, spaces, names, breeder
        self.dtype, self.tree_dtype = tree_dtype(settings.max_nodes, trees), tree_dtype(settings.max_nodes)

    @property
    def layout(self) -> Hashable:
        return self.dtype, self.settings.max_depth, *(self.names[function] for function in self.breeder.inner)

    @property
    def count(self) -> int:
        """The trees in a program."""
        return self.dtype.itemsize // self.tree_dtype.itemsize

    @property
    def most_nodes(self) -> int:
        """For searches that limit a whole program: `max_nodes` for each number decided, or for an action."""
        return max(self.count, self.settings.max_nodes * max(1, len(self.spaces.outputs)))

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        genomes = np.zeros(count, self.dtype)
        self._vary(genomes.view(self.tree_dtype), True, rng)
        return genomes

    def breed(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Of a program with several trees, one changes: the same in both mates."""
        if self.dtype == self.tree_dtype:
            return self._vary(parents, False, rng)
        trees, rows = self.trees(parents), np.arange(len(parents))
        which = rng.integers(trees.shape[1], size=len(parents))[rows // 2]
        trees[rows, which] = self._vary(trees[rows, which], False, rng)
        return parents

    def trees(self, genomes: np.ndarray) -> np.ndarray:
        """The same memory, as [individual, tree]."""
        return np.ascontiguousarray(genomes).view(self.tree_dtype).reshape(len(genomes), self.count)

    def sizes(self, genomes: np.ndarray) -> np.ndarray:
        return self.trees(genomes)["size"][:, :, 0].sum(axis=1, dtype=np.int64)

    def genes(self, genomes: np.ndarray) -> np.ndarray:
        trees = self.trees(genomes)
        used = np.s_[:, :, : trees["size"].max(initial=1)]
        values = trees["value"][used].view(np.uint32).astype(np.int64)
        genes = values << 32 | trees["size"][used].astype(np.int64) << 16 | trees["function"][used]
        return genes.reshape(len(genomes), -1)

    def check(self, genomes: np.ndarray) -> None:
        check_trees(self.trees(genomes).ravel(), self.breeder.arities, self.settings.max_depth)

    def nested(self, genome: np.void, node: int = 0) -> Node:
        """One tree as nested tuples."""
        function, children, child = int(genome["function"][node]), [], node + 1
        while child < after(genome, node):
            children.append(self.nested(genome, child))
            child = after(genome, child)
        return Node(function, self.names[function], float(genome["value"][node]), tuple(children))

    def _vary(self, trees: np.ndarray, fresh: bool, rng: np.random.Generator) -> np.ndarray:
        from islands.evaluators.jit import kernels

        packed = kernels.pack(self.breeder.prepared(), _blueprint(), (), single=True)
        kernels.run(vary_trees, packed, trees, fresh, rng.integers(2**64, dtype=np.uint64) | np.uint64(1))
        return trees


@cache
def _blueprint() -> Any:
    from islands.evaluators.jit import kernels

    return kernels.Blueprint(Breeder, ["vary"])
