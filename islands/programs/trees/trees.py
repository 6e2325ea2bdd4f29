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

    def set_up(self, settings: TreeSettings, spaces: Spaces, names: list[str], breeder: Breeder) -> None:
        self.settings, self.spaces, self.names, self.breeder = settings, spaces, names, breeder
        self.dtype = tree_dtype(settings.max_nodes)

    @property
    def layout(self) -> Hashable:
        return self.dtype, self.settings.max_depth, *(self.names[function] for function in self.breeder.inner)

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self._vary(np.zeros(count, self.dtype), True, rng)

    def breed(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._vary(parents, False, rng)

    def sizes(self, genomes: np.ndarray) -> np.ndarray:
        return genomes["size"][:, 0].astype(np.int64)

    def genes(self, genomes: np.ndarray) -> np.ndarray:
        used = slice(self.sizes(genomes).max(initial=1))
        values = genomes["value"][:, used].view(np.uint32).astype(np.int64)
        return values << 32 | genomes["size"][:, used].astype(np.int64) << 16 | genomes["function"][:, used]

    def check(self, genomes: np.ndarray) -> None:
        check_trees(genomes, self.breeder.arities, self.settings.max_depth)

    def nested(self, genome: np.void, node: int = 0) -> Node:
        """One genome as nested tuples."""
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
