"""What the views of all GNP graphs share."""

from collections.abc import Sequence
from typing import Any

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.views.diagram import Kind
from islands.views.policies.base import Seen
from islands.views.view import Past, View, grouped, sentence


class NodeView(View):
    """A function is a judgment's number or, counting on from the judgments, an action's."""

    remembers = ("node",)
    legend = "Blue nodes ask and orange ones act. Arrows are the shortest ways from the start."
    start: int
    nodes: dict[int, Any]  # those that an agent can reach

    def __init__(self, spaces: Spaces, visits: int) -> None:
        super().__init__(spaces)
        self.visits, self.names = visits, [*(name for name, _ in self.judgments), *self.actions]
        self.width = max(map(len, self.names)) + 4

    def labelled(self, function: int, links: Sequence[Any]) -> list[tuple[str, Any]]:
        """Each different link, after the results that take it."""
        if function >= len(self.judgments):
            return [("", links[0])]
        return [(self.results_named(function, results), to) for to, results in grouped(links).items()]

    def described(self, function: int, links: Sequence[Any]) -> tuple[str, str]:
        leads = "; ".join(f"{label} -> {to}".lstrip() for label, to in self.labelled(function, links))
        return f"{'ask' if function < len(self.judgments) else 'do'} {self.names[function]}", leads

    def vertex(self, node: int, function: int, remark: str = "") -> tuple[str, Kind]:
        return f"{node}: {self.names[function]}{remark}", (
            "judgment" if function < len(self.judgments) else "action"
        )

    def standing(self, past: Past) -> int:
        node = self.start if past.node is None else past.node
        if node not in self.nodes:
            raise InputError(f"--node: no agent can reach a node {node}")
        return node

    def told(self, walk: Sequence[tuple[int, int]], seen: Seen, following: int) -> list[str]:
        """One step in words, from its nodes with their functions."""
        lines, asked = [], dict[int, str]()
        for node, function in walk:
            if function >= len(self.judgments):
                action = self.names[function]
                lines.append(f"node {node}: do {action}, and go on at node {following}")
                return [*lines, f"Rule: {sentence([*asked.values()], action)}"]
            asked[function] = self.condition(function, [seen.results[function]])
            lines.append(f"node {node}: {asked[function]}")
        default = self.actions[self.spaces.default_action]
        return [*lines, f"The step is used up: do {default}, and go on at node {following}"]
