"""Edits one growing graph, in its genome."""

from typing import Any

import numpy as np

from islands.programs.gnp.growing.genome import LINK_FIELDS, NODE_FIELDS, RIVALS


class Graph:
    """Node 0 is a processing node, at which agents start. `owner` is each link's node."""

    def __init__(self, genome: Any, branches: np.ndarray, judgments: int) -> None:
        self.genome, self.branches, self.judgments = genome, branches, judgments
        self._read()

    def _resize(self, count: int) -> None:
        self.genome["nodes"] = count
        self._read()

    def _read(self) -> None:
        """It writes nothing, since a genome that came through Ray is read-only."""
        genome = self.genome
        self.count = count = int(genome["nodes"])
        self.function, self.heir, self.age, self.loss, self.precision = (
            genome[name][:count] for name in NODE_FIELDS
        )
        self.widths, self.acts = self.branches[self.function], self.function >= self.judgments
        self.first = np.cumsum(self.widths) - self.widths
        self.owner = np.repeat(np.arange(count), self.widths)
        self.target, self.chance, self.value, self.use = (
            genome[name][: len(self.owner)] for name in LINK_FIELDS
        )

    def links_of(self, node: int) -> np.ndarray:
        return self.first[node] + np.arange(self.widths[node])

    def flows(self) -> np.ndarray:
        """How often each node is left in an episode."""
        return np.bincount(self.owner, self.use, self.count)

    def fits(self, function: int) -> bool:
        has_links = len(self.owner) + self.branches[function] <= len(self.genome["use"])
        return self.count < len(self.genome["function"]) and has_links

    def add(self, function: int, like: Any, shares: Any) -> int:
        """A node whose links are copies of the links `like`, and get these shares of their use."""
        node, start = self.count, len(self.owner)
        self.genome["function"][node] = function
        self._resize(node + 1)
        for name in LINK_FIELDS:
            self.genome[name][start : len(self.owner)] = self.genome[name][like]
        self.use[start:] *= shares
        return node

    def split(self, link: int, judgment: int, shares: Any) -> int:
        """Insert a judgment. Each branch starts as a copy of the link, so nothing changes at first."""
        node = self.add(judgment, link, shares)
        self.fix(link, node)
        return node

    def clone(self, link: int, rival: int) -> int:
        """Give a rival its own copy of its target. A copy of a processing node is a new memory."""
        original = self.target[link, rival]
        links = self.links_of(original)
        flow = self.use[link] * self.chance[link, rival]
        share = flow / max(flow, self.use[links].sum(), 1e-9)
        node = self.add(self.function[original], links, share)
        self.use[links] *= 1 - share
        self.target[link, rival] = node
        return node

    def fix(self, link: Any, node: Any) -> None:
        self.target[link], self.chance[link] = 0, 0
        self.target[link, 0], self.chance[link, 0] = node, 1

    def offer(self, links: np.ndarray, nodes: Any, chances: Any) -> None:
        """Make each node a rival on its link, with at least that chance. The weakest may have to go."""
        held, rows = self.chance[links], np.arange(len(links))
        is_there = (self.target[links] == np.reshape(nodes, (-1, 1))) & (held > 0)
        places = np.where(is_there, -1, held).argmin(axis=1)
        held[rows, places] = np.maximum(held[rows, places] * is_there[rows, places], chances)
        self.target[links, places], self.chance[links] = nodes, held / held.sum(axis=1, keepdims=True)

    def drop(self, weakest: float, most: int = RIVALS) -> None:
        """Remove the rivals whose chance is below `weakest`, and all but the `most` likeliest."""
        if most < RIVALS:
            np.put_along_axis(
                self.chance, np.argsort(-self.chance, axis=1, kind="stable")[:, most:], 0, axis=1
            )
        self.chance *= self.chance >= np.minimum(weakest, self.chance.max(axis=1, keepdims=True))
        self.chance /= self.chance.sum(axis=1, keepdims=True)

    def bypass(self, nodes: np.ndarray, heirs: np.ndarray) -> None:
        """Lead every link to one of `nodes` to its heir instead."""
        leads_to = np.arange(self.count)
        leads_to[nodes] = heirs
        self.target[:] = leads_to[self.target]
        for rival in range(1, RIVALS):
            for earlier in range(rival):
                moved = self.chance[:, rival] * (self.target[:, rival] == self.target[:, earlier])
                self.chance[:, earlier] += moved
                self.chance[:, rival] -= moved

    def reached(self, followed: np.ndarray) -> np.ndarray:
        """By node: do the rivals that are marked in `followed` lead there from the start?"""
        sources, targets = self.owner[np.nonzero(followed)[0]], self.target[followed]
        reached = np.arange(self.count) == 0
        while not reached[found := targets[reached[sources]]].all():
            reached[found] = True
        return reached

    def sweep(self, weakest: float = 0.0) -> None:
        """Remove the nodes that no rival with a chance above `weakest` reaches."""
        kept = self.reached(self.chance > weakest)
        if kept.all():
            return
        numbers = np.where(kept, np.cumsum(kept) - 1, 0)
        self.chance *= kept[self.target]
        self.target[:] = numbers[self.target]
        for names, mask in ((NODE_FIELDS, kept), (LINK_FIELDS, kept[self.owner])):
            for name in names:
                column = self.genome[name]
                left = column[: len(mask)][mask]
                column[: len(left)], column[len(left) :] = left, 0
        self._resize(int(kept.sum()))
        self.drop(0)
