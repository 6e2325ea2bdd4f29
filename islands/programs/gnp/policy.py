"""A GNP graph that has stopped learning."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from islands.views.policies.base import Program, Seen

Subnode = tuple[int, Sequence[int]]


class Graph(Program):
    """A node is (its number, its best sub-node, its sub-nodes), and a sub-node is (function, links).

    A function is a judgment's number or, counting on from the judgments and cuts, an action's.
    An agent's memory is the node that it visits next.
    """

    def __init__(
        self,
        nodes: Sequence[tuple[int, int, Sequence[Subnode]]],
        start: int,
        epsilon: float,
        visits: int,
        **spaces: Any,
    ) -> None:
        super().__init__(**spaces)
        self.nodes = {number: (best, subnodes) for number, best, subnodes in nodes}
        self.start, self.epsilon, self.visits = start, epsilon, visits

    def follow(self, subnode: Subnode, seen: Seen) -> tuple[int | None, int]:
        """The sub-node's action, if it has one, and the next node."""
        function, links = subnode
        if function < len(seen.results):
            return None, links[seen.results[function]]
        return function - len(seen.results), links[0]

    def step(self, seen: Seen, memory: int, rng: Any) -> tuple[int, int]:
        for _ in range(self.visits):
            choice, subnodes = self.nodes[memory]
            if len(subnodes) > 1 and (bits := int(rng.random() * 2**32)) < int(self.epsilon * 2**32):
                choice = bits % len(subnodes)
            action, memory = self.follow(subnodes[choice], seen)
            if action is not None:
                return action, memory
        return self.default_action, memory

    def chances(self, seen: Seen, memory: int) -> list[float]:
        chances, walking = [0.0] * len(self.actions), {memory: 1.0}
        for _ in range(self.visits):
            here, walking = walking, defaultdict(float)
            for node, reached in here.items():
                best, subnodes = self.nodes[node]
                for choice, subnode in enumerate(subnodes):
                    chance = reached * (self.epsilon / len(subnodes) + (choice == best) * (1 - self.epsilon))
                    action, following = self.follow(subnode, seen)
                    if action is None:
                        walking[following] += chance
                    else:
                        chances[action] += chance
        chances[self.default_action] += sum(walking.values())
        return chances
