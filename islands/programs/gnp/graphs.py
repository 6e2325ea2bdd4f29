"""GNP genomes and their variation (Wang, Mabu and Hirasawa, section II)."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.spaces import Spaces
from islands.programs.gnp.controller import TracedWalker, Walker
from islands.programs.gnp.settings import GnpSettings
from islands.programs.representation import BuiltIn, Mode


class Graphs(BuiltIn):
    """The judgment nodes come first, then the processing nodes. A genome has:

    start                         the node to which the start node links
    function[node, subnode]       a judgment's number or, counting on from the judgments, an action's
    link[node, subnode, result]   the next node; an action follows link 0
    q[node, subnode]
    """

    section, adjustable, gives_rules = ("gnp", GnpSettings), ("epsilon", "alpha", "gamma"), True

    def __init__(self, settings: GnpSettings, spaces: Spaces, objects: Any = None) -> None:
        super().__init__(settings, spaces)
        judgments, actions = len(spaces.results), len(spaces.actions)
        self.nodes = settings.judgment_nodes + settings.processing_nodes
        judges = np.arange(self.nodes) < settings.judgment_nodes
        self.lowest, self.choices = np.where(judges, 0, judgments), np.where(judges, judgments, actions)
        self.branches = np.array([*spaces.results, *[1] * actions])  # by function
        shape, node = (self.nodes, settings.subnodes), np.min_scalar_type(self.nodes - 1)
        self.dtype = np.dtype(
            [
                ("q", np.float32, shape),
                ("function", np.min_scalar_type(judgments + actions), shape),
                ("link", node, (*shape, max(spaces.results))),
                ("start", node),
            ],
            align=True,
        )

    @property
    def layout(self) -> Hashable:
        return self.dtype, self.settings.judgment_nodes

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each layer of sub-nodes holds every function equally often, as far as the counts divide."""
        genomes = np.zeros(count, self.dtype)
        genomes["start"] = rng.integers(self.nodes, size=count)
        genomes["link"] = rng.integers(self.nodes, size=genomes["link"].shape, dtype=np.uint16)
        border = self.settings.judgment_nodes
        for first, last in ((0, border), (border, self.nodes)):
            layers = genomes["function"][:, first:last]
            offsets = rng.integers(self.choices[first], size=(count, 1, 1)) * (last - first)
            layers[:] = (
                self.lowest[first] + (np.arange(last - first)[:, None] + offsets) % self.choices[first]
            )
            layers[:, :, 1:] = rng.permuted(layers[:, :, 1:], axis=1)
        return genomes

    def breed(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        share = self.settings.crossover_share
        pairs = min(len(parents) // 2, int(np.ceil(share * len(parents) / 2 - 1e-9)))
        self.cross(parents[:pairs], parents[pairs : 2 * pairs], rng)
        self.mutate(parents[2 * pairs :], rng)
        return parents

    def cross(self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator) -> None:
        """Swap same-numbered nodes, with their Q values."""
        rate = self.settings.crossover_rate
        nodes, starts = _some((len(mothers), self.nodes), rate, rng), _some(mothers.shape, rate, rng)
        for field, where in (("function", nodes), ("link", nodes), ("q", nodes), ("start", starts)):
            mothers[field][where], fathers[field][where] = fathers[field][where], mothers[field][where]

    def mutate(self, genomes: np.ndarray, rng: np.random.Generator) -> None:
        """Redraw links and functions. A node keeps its type."""
        for field in ("start", "link"):
            where = _some(genomes[field].shape, self.settings.mutation_rate, rng)
            genomes[field][where] = rng.integers(self.nodes, size=len(where[0]))
        where = _some(genomes["function"].shape, self.settings.mutation_rate, rng)
        genomes["function"][where] = self.lowest[where[1]] + rng.integers(self.choices[where[1]])

    def reachable(self, genomes: np.ndarray) -> np.ndarray:
        """[individual, node]: can any results lead there from the start?"""
        reached = np.zeros((len(genomes), self.nodes), bool)
        reached[np.arange(len(genomes)), genomes["start"]] = True
        fresh = reached.copy()
        while fresh.any():
            individuals, nodes = np.nonzero(fresh)
            links = genomes["link"][individuals, nodes]
            real = np.arange(links.shape[-1]) < self.branches[genomes["function"][individuals, nodes], None]
            fresh[:] = False
            fresh[np.broadcast_to(individuals[:, None, None], links.shape)[real], links[real]] = True
            fresh &= ~reached
            reached |= fresh
        return reached

    def sizes(self, genomes: np.ndarray) -> np.ndarray:
        return self.reachable(genomes).sum(axis=1)

    def genes(self, genomes: np.ndarray) -> np.ndarray:
        return np.hstack(
            [genomes[field].reshape(len(genomes), -1) for field in ("start", "function", "link")]
        )

    def check(self, genomes: np.ndarray) -> None:
        if max(genomes["start"].max(initial=0), genomes["link"].max(initial=0)) >= self.nodes:
            raise ValueError(f"a link leads past the last of the {self.nodes} nodes")
        if genomes["function"].max(initial=0) >= len(self.branches):
            raise ValueError("a node has a function that this problem does not have")

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Walker(genomes, self.spaces, **self._rates(mode))

    def view(self, genomes: np.ndarray) -> Any:
        from islands.programs.gnp.view import GraphView

        return GraphView(self, genomes)

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        return TracedWalker(genomes, self.spaces, **self._rates("training")).trace(self.spaces, sources)

    def inherit(self, genomes: np.ndarray, learned: Any) -> None:
        genomes["q"] = learned

    def _rates(self, mode: Mode) -> dict[str, Any]:
        settings = self.settings
        return {
            "visits": settings.visits,
            "alpha": 0.0 if mode == "frozen" else settings.alpha,
            "gamma": settings.gamma,
            "epsilon": settings.epsilon,
            "inherits": mode == "training",
        }


def _some(shape: tuple[int, ...], chance: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Positions, each chosen with that chance, without drawing a number for every one."""
    total = int(np.prod(shape))
    return np.unravel_index(
        rng.choice(total, rng.binomial(total, chance), replace=False, shuffle=False), shape
    )
