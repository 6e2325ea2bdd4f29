"""A GNP graph, without what no agent can reach."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.programs.gnp.graphs import Graphs
from islands.programs.gnp.policy import Graph
from islands.views.diagram import Arrow, Diagram
from islands.views.policies.base import Seen
from islands.views.view import Past, View, grouped, sentence


class GraphView(View):
    """Nodes keep the numbers that they have in the genome."""

    runtime, remembers = Graph, ("node",)

    def __init__(self, graphs: Graphs, genomes: np.ndarray) -> None:
        super().__init__(graphs.spaces)
        self.settings, genome = graphs.settings, genomes[0]
        self.start, self.q, self.best = int(genome["start"]), genome["q"], genome["q"].argmax(axis=1).tolist()
        self.names = [*(name for name, _ in self.judgments), *self.actions]
        greedy = genomes.copy()  # in which every sub-node is a copy of its node's best
        for field in ("function", "link"):
            greedy[field][0] = genome[field][np.arange(graphs.nodes), self.best][:, None]
        self.usual = graphs.reachable(greedy)[0]
        self.nodes = {
            node: [
                (function, links[: graphs.branches[function]])
                for function, links in zip(
                    genome["function"][node].tolist(), genome["link"][node].tolist(), strict=True
                )
            ]
            for node in np.flatnonzero(graphs.reachable(genomes)[0]).tolist()
        }
        self.caption = (
            f"A GNP graph: {len(self.nodes):,} of its {graphs.nodes:,} nodes can be reached. An agent starts "
            f"at node {self.start}, and takes the default action after "
            f"{self.settings.visits} judgments in a row."
        )
        self.legend = (
            "Blue nodes ask and orange ones act. Dark arrows are the shortest ways from the start. "
            "Point at a node to see all its links."
        )
        if self.settings.subnodes > 1:
            self.legend += " In brackets are a node's other sub-nodes; what only they reach is dashed."
            self.caption += (
                " At each node it takes the sub-node with the highest Q or, with chance "
                f"{self.settings.epsilon:g}, one at random. Without that chance it reaches "
                f"{self.usual.sum():,} nodes. Learning is frozen."
            )

    def branches(self, node: int, choice: int) -> list[tuple[str, int]]:
        """Where a sub-node leads, and on which results."""
        function, links = self.nodes[node][choice]
        if function >= len(self.judgments):
            return [("", links[0])]
        labels = self.judgments[function][1]
        return [(", ".join(labels[at] for at in results), to) for to, results in grouped(links).items()]

    def choices(self, node: int) -> list[int]:
        return np.argsort(-self.q[node], kind="stable").tolist()

    def describe(self, node: int, choice: int) -> tuple[str, str]:
        function = self.nodes[node][choice][0]
        links = "; ".join(f"{label} -> {to}".lstrip() for label, to in self.branches(node, choice))
        return f"{'ask' if function < len(self.judgments) else 'do'} {self.names[function]}", links

    def lines(self, limit: int | None) -> list[str]:
        lines, width = [], max(map(len, self.names)) + 4
        for node in self.nodes:
            for rank, choice in enumerate(self.choices(node)):
                what, links = self.describe(node, choice)
                q = f"Q {self.q[node, choice]:<z9.3g} " if self.settings.subnodes > 1 else ""
                lines.append(f"{'or' if rank else f'node {node}':>10}  {q}{what:{width}}  {links}")
        return lines

    def table(self, limit: int | None) -> pa.Table:
        return pa.Table.from_pylist(
            [
                {"node": str(node), "subnode": str(choice), "start": "yes" if node == self.start else ""}
                | dict(zip(("function", "links"), self.describe(node, choice), strict=True))
                | {"q": float(self.q[node, choice])}
                for node in self.nodes
                for choice in self.choices(node)
            ]
        )

    def diagram(self, limit: int | None) -> Diagram:
        diagram, places = Diagram(), {}
        diagram.add("start", "start")
        for node, subnodes in self.nodes.items():
            best, *others = (subnodes[choice][0] for choice in self.choices(node))
            rest = f" ({', '.join(self.names[other] for other in others)})" if others else ""
            places[node] = diagram.add(
                f"{node}: {self.names[best]}{rest}",
                "judgment" if best < len(self.judgments) else "action",
                not self.usual[node],
            )
        diagram.arrows.append(Arrow(0, places[self.start]))
        for node, subnodes in self.nodes.items():
            for rank, choice in enumerate(self.choices(node)):
                for label, to in self.branches(node, choice):
                    text = f"({self.names[subnodes[choice][0]]}) {label}".rstrip() if rank else label
                    diagram.arrows.append(Arrow(places[node], places[to], text, rank > 0))
        return diagram

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        node, program = self.start if past.node is None else past.node, self.program()
        if node not in self.nodes:
            raise InputError(f"--node: no agent can reach a node {node}")
        chances, lines = program.chances(seen, node), []
        asked: dict[int, str] = {}
        for _ in range(self.settings.visits):
            subnode = self.nodes[node][self.best[node]]
            function, here = subnode[0], node
            action, node = program.follow(subnode, seen)
            if action is not None:
                lines.append(f"node {here}: do {self.actions[action]}, and go on at node {node}")
                lines.append(f"Rule: {sentence([*asked.values()], self.actions[action])}")
                break
            asked[function] = self.condition(function, [seen.results[function]])
            lines.append(f"node {here}: {asked[function]}")
        else:
            default = self.actions[self.spaces.default_action]
            lines.append(f"The step is used up: do {default}, and go on at node {node}")
        return ["The walk without exploring:", *lines, self.chances(chances)]

    def data(self) -> dict[str, Any]:
        nodes = [(node, self.best[node], subnodes) for node, subnodes in self.nodes.items()]
        settings = self.settings
        return {"start": self.start, "epsilon": settings.epsilon, "visits": settings.visits, "nodes": nodes}
