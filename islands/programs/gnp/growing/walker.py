"""Walks growing graphs."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Fields, next_lane
from islands.evaluators.intrinsics import choose, u64
from islands.evaluators.rng import draw
from islands.evaluators.spaces import Spaces
from islands.programs.gnp.growing.genome import RIVALS, branches_of, percents
from islands.rules.extraction import Traceable, Tracing

LANES = 16


class Walker(Traceable):
    """An agent leaves its node by a link, and goes on until it arrives at a processing node.

    So the link after an action is followed in the next step, and a judgment that is put there sees anew.
    A node is named by its first link's number, times 2**16, plus its function.
    """

    constants: tuple[str, ...] = ("judgments",)
    together = (2, LANES)
    tickets = 100  # that a link shares among its rivals

    def __init__(self, genomes: np.ndarray, spaces: Spaces, visits: int) -> None:
        self.visits, self.judgments, self.default_action = visits, len(spaces.results), spaces.default_action
        functions = genomes["function"].astype(np.int64)
        widths = branches_of(spaces)[functions] * (np.arange(functions.shape[1]) < genomes["nodes"][:, None])
        names = ((np.cumsum(widths, axis=1) - widths) << 16 | functions).astype(np.uint32)
        self.starts, self.links = names[:, 0].copy(), int(widths.sum(axis=1).max())
        # [link, 0, rival] is a target, and [link, 1, rival] the first ticket that is past that rival's.
        table = np.empty((len(genomes), self.links, 2, RIVALS), np.uint32)
        table[:, :, 0] = names[np.arange(len(genomes))[:, None, None], genomes["target"][:, : self.links]]
        table[:, :, 1] = self.bounds(genomes)[:, : self.links]
        self.table = table.reshape(-1, 2 * RIVALS)

    def bounds(self, genomes: np.ndarray) -> np.ndarray:
        return np.cumsum(percents(genomes), axis=2)

    def memory(self, spaces: Spaces) -> Fields:
        return [("node", np.uint32), ("offset", np.uint64), ("nodes", np.uint32, (spaces.agents,))]

    def begin(self, lane: Any) -> None:
        lane.offset = lane.individual * self.links
        for agent in range(len(lane.nodes)):
            lane.nodes[agent] = self.starts[lane.individual]

    def decide(self, lanes: Any, live: Any) -> None:
        # All lanes follow one link, then those that met a judgment follow another: no branch is a guess.
        waiting = live
        while waiting:
            number, waiting = next_lane(waiting)
            self.set_out(lanes[number])
        walking = live
        for _ in range(self.visits):
            waiting, walking = walking, u64(0)
            while waiting:
                number, waiting = next_lane(waiting)
                walking |= u64(self.follow(lanes[number])) << number
            if not walking:
                break
        while live:
            number, live = next_lane(live)
            self.arrive(lanes[number])

    def set_out(self, lane: Any) -> None:
        lane.node = lane.nodes[lane.agent]

    def follow(self, lane: Any) -> Any:
        """Follow one link, and return whether it led to a judgment."""
        function = u64(lane.node & 0xFFFF)
        result = lane.judgments[function]  # 0 for an action
        if function < self.judgments:
            self.note(lane, function, result)
        link = u64(lane.node >> 16) + u64(result)
        row, rival = self.table[lane.offset + link], u64(0)
        ticket = self.luck(lane, link) * u64(self.tickets) >> u64(32)
        for place in range(RIVALS - 1):
            rival += u64(ticket >= row[RIVALS + place])
        self.took(lane, link, rival)
        lane.node = node = row[rival]
        return (node & 0xFFFF) < self.judgments

    def arrive(self, lane: Any) -> None:
        function = np.int64(lane.node & 0xFFFF)
        lane.nodes[lane.agent] = lane.node
        lane.action = choose(function < self.judgments, self.default_action, function - self.judgments)
        if function >= self.judgments:
            self.note(lane, u64(function), np.uint8(0))

    def luck(self, lane: Any, link: Any) -> Any:
        return draw(lane)

    def took(self, lane: Any, link: Any, rival: Any) -> None:
        """The link drew this rival."""


class TracedWalker(Tracing, Walker):
    """Walks as `Walker` does, and records the rules."""
