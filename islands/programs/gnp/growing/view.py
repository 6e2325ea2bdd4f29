"""A grown graph, without what no agent can reach."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.programs.gnp.growing.genome import percents
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.programs.gnp.growing.policy import GrownGraph, Link
from islands.programs.gnp.nodes import NodeView
from islands.views.diagram import Arrow, Diagram
from islands.views.policies.base import Seen
from islands.views.view import Past


class GrownView(NodeView):
    """Nodes keep the numbers that they have in the genome."""

    runtime, start = GrownGraph, 0

    def __init__(self, graphs: GrowingGraphs, genomes: np.ndarray) -> None:
        super().__init__(graphs.spaces, graphs.settings.visits)
        graph = graphs.graph(genomes.copy()[0])
        chances = percents(genomes)[0, : len(graph.use)]
        links = [
            tuple(rival for rival in zip(*own, strict=True) if rival[1])
            for own in zip(graph.target.tolist(), chances.tolist(), strict=True)
        ]
        self.nodes = {
            node: (int(graph.function[node]), [links[link] for link in graph.links_of(node)])
            for node in np.flatnonzero(graph.reached(chances > 0)).tolist()
        }
        self.caption = (
            f"A grown GNP graph of {len(self.nodes):,} nodes. In each step, an agent follows links from the "
            "node at which it stands until it comes to an action. It starts at node 0, without that node's "
            f"action, and takes the default action after {self.visits} links in a row."
        )
        if any(len(link) > 1 for _, own in self.nodes.values() for link in own):
            self.caption += " A link with several targets draws one, by the chances that are given."
            self.legend += " A link's less likely targets are dashed."

    def describe(self, node: int) -> tuple[str, str]:
        function, links = self.nodes[node]
        return self.described(function, [_targets(link) for link in links])

    def lines(self, limit: int | None) -> list[str]:
        described = ((node, *self.describe(node)) for node in self.nodes)
        return [f"{f'node {node}':>10}  {what:{self.width}}  {links}" for node, what, links in described]

    def table(self, limit: int | None) -> pa.Table:
        rows = ((str(node), "yes" if node == self.start else "", *self.describe(node)) for node in self.nodes)
        names = ("node", "start", "function", "links")
        return pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows])

    def diagram(self, limit: int | None) -> Diagram:
        diagram = Diagram()
        diagram.add("start", "start")
        places = {node: diagram.add(*self.vertex(node, own[0])) for node, own in self.nodes.items()}
        diagram.arrows.append(Arrow(0, places[self.start]))
        for node, (function, links) in self.nodes.items():
            for label, link in self.labelled(function, [_likeliest_first(link) for link in links]):
                for rank, (to, percent) in enumerate(link):
                    text = f"{label} {percent}%".lstrip() if percent < 100 else label
                    diagram.arrows.append(Arrow(places[node], places[to], text, rank > 0))
        return diagram

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        node, program = self.standing(past), self.program()
        chances, walk = program.chances(seen, node), []
        for _ in range(self.visits):
            if program.action(node, seen) is None:
                walk.append((node, self.nodes[node][0]))
            node = _likeliest_first(program.link(node, seen))[0][0]
            if program.action(node, seen) is not None:
                walk.append((node, self.nodes[node][0]))
                break
        return ["The likeliest walk:", *self.told(walk, seen, node), self.chances(chances)]

    def data(self) -> dict[str, Any]:
        return {"visits": self.visits, "nodes": [(node, *own) for node, own in self.nodes.items()]}


def _likeliest_first(link: Link) -> Link:
    return tuple(sorted(link, key=lambda rival: (-rival[1], rival[0])))


def _targets(link: Link) -> str:
    rivals = _likeliest_first(link)
    return " or ".join(f"{to} ({percent}%)" if percent < 100 else str(to) for to, percent in rivals)
