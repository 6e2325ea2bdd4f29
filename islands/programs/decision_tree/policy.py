"""A decision tree."""

from collections.abc import Sequence
from typing import Any

from islands.views.policies.base import Program, Seen


class DecisionTree(Program):
    """A node is (judgment, the next node for each result) or (action, the node where the next step begins).

    An agent's memory is that node.
    """

    start = 0

    def __init__(self, nodes: Sequence[tuple[int, Sequence[int] | int]], **spaces: Any) -> None:
        super().__init__(**spaces)
        self.nodes = nodes

    def step(self, seen: Seen, memory: int, rng: Any) -> tuple[int, int]:
        function, following = self.nodes[memory]
        while not isinstance(following, int):
            function, following = self.nodes[following[seen.results[function]]]
        return function, following
