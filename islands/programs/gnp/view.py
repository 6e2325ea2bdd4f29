"""A GNP graph, without what no agent can reach."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.programs.gnp.graphs import Graphs
from islands.programs.gnp.nodes import NodeView
from islands.programs.gnp.policy import Graph
from islands.views.diagram import Arrow, Diagram
from islands.views.policies.base import Seen
from islands.views.view import Past


class GraphView(NodeView):
    """Nodes keep the numbers that they have in the genome."""

    runtime = Graph

    def __init__(self, graphs: Graphs, genomes: np.ndarray) -> None:
        super().__init__(graphs.spaces, graphs.settings.visits)
        self.settings, genome = graphs.settings, genomes[0]
        self.start, self.q, self.best = int(genome["start"]), genome["q"], genome["q"].argmax(axis=1).tolist()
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
        if self.settings.subnodes > 1:
            self.legend += " In brackets are a node's other sub-nodes; what only they reach is dashed."
            self.caption += (
                " At each node it takes the sub-node with the highest Q or, with chance "
                f"{self.settings.epsilon:g}, one at random. Without that chance it reaches "
                f"{self.usual.sum():,} nodes. Learning is frozen."
            )

    def choices(self, node: int) -> list[int]:
        return np.argsort(-self.q[node], kind="stable").tolist()

    def lines(self, limit: int | None) -> list[str]:
        lines = []
        for node in self.nodes:
            for rank, choice in enumerate(self.choices(node)):
                what, links = self.described(*self.nodes[node][choice])
                q = f"Q {self.q[node, choice]:<z9.3g} " if self.settings.subnodes > 1 else ""
                lines.append(f"{'or' if rank else f'node {node}':>10}  {q}{what:{self.width}}  {links}")
        return lines

    def table(self, limit: int | None) -> pa.Table:
        return pa.Table.from_pylist(
            [
                {"node": str(node), "subnode": str(choice), "start": "yes" if node == self.start else ""}
                | dict(zip(("function", "links"), self.described(*self.nodes[node][choice]), strict=True))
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
            places[node] = diagram.add(*self.vertex(node, best, rest), not self.usual[node])
        diagram.arrows.append(Arrow(0, places[self.start]))
        for node, subnodes in self.nodes.items():
            for rank, choice in enumerate(self.choices(node)):
                for label, to in self.labelled(*subnodes[choice]):
                    text = f"({self.names[subnodes[choice][0]]}) {label}".rstrip() if rank else label
                    diagram.arrows.append(Arrow(places[node], places[to], text, rank > 0))
        return diagram

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        node, program = self.standing(past), self.program()
        chances, walk = program.chances(seen, node), []
        for _ in range(self.visits):
            subnode = self.nodes[node][self.best[node]]
            walk.append((node, subnode[0]))
            action, node = program.follow(subnode, seen)
            if action is not None:
                break
        return ["The walk without exploring:", *self.told(walk, seen, node), self.chances(chances)]

    def data(self) -> dict[str, Any]:
        nodes = [(node, self.best[node], subnodes) for node, subnodes in self.nodes.items()]
        settings = self.settings
        return {"start": self.start, "epsilon": settings.epsilon, "visits": settings.visits, "nodes": nodes}
