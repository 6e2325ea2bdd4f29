"""A grown GNP graph."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from islands.views.policies.base import Program, Seen

Link = Sequence[tuple[int, int]]


class GrownGraph(Program):
    """A node is (its number, its function, its links). A link lists (next node, chance in percent).

    A function is a judgment's number or, counting on from the judgments and cuts, an action's. A judgment
    has a link for each result, and an action has one. An agent's memory is the node at which it stands.
    """

    start = 0

    def __init__(self, nodes: Sequence[tuple[int, int, Sequence[Link]]], visits: int, **spaces: Any) -> None:
        super().__init__(**spaces)
        self.nodes, self.visits = {number: (function, links) for number, function, links in nodes}, visits

    def link(self, node: int, seen: Seen) -> Link:
        function, links = self.nodes[node]
        return links[seen.results[function] if function < len(seen.results) else 0]

    def action(self, node: int, seen: Seen) -> int | None:
        function = self.nodes[node][0]
        return None if function < len(seen.results) else function - len(seen.results)

    def step(self, seen: Seen, memory: int, rng: Any) -> tuple[int, int]:
        for _ in range(self.visits):
            tickets = [node for node, percent in self.link(memory, seen) for _ in range(percent)]
            memory = tickets[int(rng.random() * 100)]
            if (action := self.action(memory, seen)) is not None:
                return action, memory
        return self.default_action, memory

    def chances(self, seen: Seen, memory: int) -> list[float]:
        chances, walking = [0.0] * len(self.actions), {memory: 1.0}
        for _ in range(self.visits):
            here, walking = walking, defaultdict(float)
            for node, reached in here.items():
                for following, percent in self.link(node, seen):
                    if (action := self.action(following, seen)) is None:
                        walking[following] += reached * percent / 100
                    else:
                        chances[action] += reached * percent / 100
        chances[self.default_action] += sum(walking.values())
        return chances
