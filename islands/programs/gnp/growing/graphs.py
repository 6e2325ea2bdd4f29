"""The kind of program `growing-gnp`."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.spaces import Spaces
from islands.programs.gnp.growing.entrants import entrants
from islands.programs.gnp.growing.genome import (
    CREDITS,
    EPISODE,
    RIVALS,
    WORST,
    branches_of,
    dtype_of,
    percents,
)
from islands.programs.gnp.growing.graph import Graph
from islands.programs.gnp.growing.learner import Learner
from islands.programs.gnp.growing.settings import GrowthSettings
from islands.programs.gnp.growing.variation import mutate
from islands.programs.gnp.growing.walker import TracedWalker
from islands.programs.representation import BuiltIn, Mode

#: Of a graph without memory: a function and, for a judgment, the nodes that its results lead to.
Node = tuple[int, tuple[int, ...]]


class GrowingGraphs(BuiltIn):
    section, gives_rules, needs_own_search = ("growth", GrowthSettings), True, True

    def __init__(self, settings: GrowthSettings, spaces: Spaces, objects: Any = None) -> None:
        super().__init__(settings, spaces)
        self.branches, self.dtype = branches_of(spaces), dtype_of(spaces, settings.nodes)

    @classmethod
    def entrants(cls, spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
        return entrants(spaces, episodes, objectives)

    def graph(self, genome: Any) -> Graph:
        """Edits to it change the genome."""
        return Graph(genome, self.branches, len(self.spaces.results))

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Only processing nodes, as rivals of each other. Where credit is `auto`, the kinds take turns."""
        genomes, actions = np.zeros(count, self.dtype), len(self.spaces.actions)
        nodes, named = min(actions, self.settings.nodes // 2), ("near", "far", "episode")
        rivals, credit = min(nodes, RIVALS), self.settings.credit
        genomes["nodes"], genomes["standing"] = nodes, WORST
        genomes["credit"] = np.resize(CREDITS, count) if credit == "auto" else named.index(credit)
        taken = rng.permuted(np.tile(np.arange(actions), (count, 1)), axis=1)[:, :nodes]
        genomes["function"][:, :nodes] = len(self.spaces.results) + taken
        targets = rng.permuted(np.tile(np.arange(nodes), (count, nodes, 1)), axis=2)
        genomes["target"][:, :nodes, :rivals] = targets[..., :rivals]
        genomes["chance"][:, :nodes, :rivals] = 1 / rivals
        return genomes

    def holds(self, nodes: list[Node]) -> bool:
        links = sum(len(targets) or 1 for _, targets in nodes)
        return len(nodes) <= self.settings.nodes and links <= self.dtype["use"].shape[0]

    def of_diagram(self, nodes: list[Node]) -> np.ndarray:
        """The genome of nodes that it `holds`. The first is an action, and each action leads to the last."""
        genomes = np.zeros(1, self.dtype)
        genomes["nodes"], genomes["credit"], genomes["standing"] = len(nodes), EPISODE, WORST
        genomes["function"][0, : len(nodes)] = [function for function, _ in nodes]
        graph = self.graph(genomes[0])
        graph.fix(slice(None), [target for _, targets in nodes for target in targets or [len(nodes) - 1]])
        return genomes

    def breed(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        for genome in parents:
            graph = self.graph(genome)
            for _ in range(rng.geometric(0.4)):
                mutate(graph, rng)
        return parents

    def sizes(self, genomes: np.ndarray) -> np.ndarray:
        graphs, chances = map(self.graph, genomes), percents(genomes)
        return np.array(
            [one.reached(own[: len(one.use)] > 0).sum() for one, own in zip(graphs, chances, strict=True)],
            int,
        )

    def genes(self, genomes: np.ndarray) -> np.ndarray:
        favourites = np.take_along_axis(
            genomes["target"], genomes["chance"].argmax(axis=2)[..., None], axis=2
        )
        return np.hstack([genomes["function"], favourites[..., 0]])

    def check(self, genomes: np.ndarray) -> None:
        for genome in genomes:
            functions = genome["function"]
            if functions.max() >= len(self.branches) or functions[0] < len(self.spaces.results):
                raise ValueError("a node has a function that this problem does not have there")
            links = self.branches[functions[: genome["nodes"]]].sum()
            if not 1 <= genome["nodes"] <= len(functions) or links > len(genome["use"]):
                raise ValueError("it has more nodes than `growth.nodes` has room for, or none")
            if genome["target"].max() >= genome["nodes"]:
                raise ValueError(f"a link leads past the last of the {genome['nodes']} nodes")
            chances = genome["chance"][:links]
            if not ((chances >= 0).all() and (abs(chances.sum(axis=1) - 1) < 1e-3).all()):
                raise ValueError("a link's chances do not add up to 1")
            if genome["credit"] not in CREDITS or genome["rate"] or genome["heir"].any():
                raise ValueError("it is in the middle of a lesson")

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        learns = mode == "training" and bool(genomes["rate"].any())
        return Learner(genomes, self.spaces, self.settings.visits, learns)

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        return TracedWalker(genomes, self.spaces, self.settings.visits).trace(self.spaces, sources)

    def inherit(self, genomes: np.ndarray, learned: Any) -> None:
        genomes[:] = learned

    def view(self, genomes: np.ndarray) -> Any:
        from islands.programs.gnp.growing.view import GrownView

        return GrownView(self, genomes)
