"""Walks GNP graphs, choosing sub-nodes by Sarsa (Mabu, Hirasawa and Hu, 2007)."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Fields, next_lane
from islands.evaluators.intrinsics import choose, u64
from islands.evaluators.rng import draw
from islands.evaluators.spaces import Spaces
from islands.rules.extraction import Traceable, Tracing

LANES = 25  # enough to overlap, and few enough for the first-level cache


class Walker(Traceable):
    """With `inherits`, each genome's Q table is carried through its episodes in order, and returned."""

    constants = ("subnodes", "judgments")

    def __init__(
        self,
        genomes: np.ndarray,
        spaces: Spaces,
        *,
        visits: int,
        alpha: float,
        gamma: float,
        epsilon: float,
        inherits: bool,
    ) -> None:
        self.genomes, self.visits, self.inherits = genomes, visits, inherits
        self.alpha, self.gamma = np.float32(alpha), np.float32(gamma)
        self.explore_below = np.uint64(epsilon * 2**32)
        self.judgments, self.default_action = len(spaces.results), spaces.default_action
        self.subnodes = genomes["q"].shape[2]
        self.together = (LANES, 1) if inherits or len(genomes) >= LANES else (1, LANES)

    def memory(self, spaces: Spaces) -> Fields:
        # A lane numbers all sub-nodes in one sequence, and names a node by its first sub-node.
        nodes, subnodes, branches = self.genomes["link"].shape[1:]
        choices = nodes * subnodes
        return [
            ("node", np.uint32),
            ("last", np.uint32),
            ("nodes", np.uint32, (spaces.agents,)),
            ("lasts", np.uint32, (spaces.agents,)),  # each agent's last sub-node
            ("q", np.float32, (choices + 1,)),  # a first choice updates the spare entry
            ("functions", self.genomes["function"].dtype, (choices,)),
            ("actions", self.genomes["function"].dtype, (choices,)),  # if the step ends here
            ("links", np.min_scalar_type(choices), (choices, branches)),
        ]

    def prepare(self) -> None:
        self.learned = self.genomes["q"].reshape(len(self.genomes), -1).copy()

    def result(self) -> Any:
        return self.learned.reshape(self.genomes["q"].shape) if self.inherits else None

    def begin(self, lane: Any) -> None:
        genome = self.genomes[lane.individual]
        for choice in range(len(lane.functions)):
            node, subnode = divmod(choice, self.subnodes)
            lane.q[choice] = self.learned[lane.individual, choice]
            lane.functions[choice] = function = genome.function[node, subnode]
            lane.actions[choice] = choose(
                function < self.judgments, self.default_action, function - self.judgments
            )
            for result in range(lane.links.shape[1]):
                lane.links[choice, result] = genome.link[node, subnode, result] * self.subnodes
        for agent in range(len(lane.nodes)):
            lane.nodes[agent], lane.lasts[agent] = genome.start * self.subnodes, len(lane.functions)

    def decide(self, lanes: Any, live: Any) -> None:
        # All lanes visit one node, then those that met a judgment visit another, and so on.
        # No branch depends on what a lane meets, so the processor never guesses wrong.
        rates = self.alpha, self.gamma, self.explore_below
        waiting, walking = live, u64(0)
        while waiting:
            number, waiting = next_lane(waiting)
            lane = lanes[number]
            node, last, reward = lane.nodes[lane.agent], lane.lasts[lane.agent], lane.reward[lane.agent]
            walking |= u64(self.visit(lane, node, last, reward, rates)) << number
        for _ in range(self.visits - 1):
            waiting, walking = walking, u64(0)
            while waiting:
                number, waiting = next_lane(waiting)
                lane = lanes[number]
                walking |= u64(self.visit(lane, lane.node, lane.last, np.float32(-0.0), rates)) << number
        while live:
            number, live = next_lane(live)
            lane = lanes[number]
            agent, last = lane.agent, lane.last
            lane.nodes[agent], lane.lasts[agent], lane.action = lane.node, last, lane.actions[last]

    def visit(self, lane: Any, node: Any, last: Any, reward: Any, rates: Any) -> Any:
        """Visit one node, and return whether it was a judgment."""
        alpha, gamma, explore_below = rates
        q, subnodes, choice = lane.q, u64(self.subnodes), u64(node)
        if subnodes > 1:
            for other in range(u64(1), subnodes):
                choice = choose(q[node + other] > q[choice], node + other, choice)
            bits = draw(lane)
            choice = choose(bits < explore_below, node + bits % subnodes, choice)
            q[last] += alpha * (reward + gamma * q[choice] - q[last])
        function = lane.functions[choice]
        result = lane.judgments[function]  # 0 for an action
        self.note(lane, function, result)
        lane.node, lane.last = lane.links[choice, result], choice
        return function < self.judgments

    def end(self, lane: Any) -> None:
        if not self.inherits:
            return
        if lane.terminal and self.subnodes > 1:  # no later choice will collect the last reward
            for agent in range(len(lane.lasts)):
                lane.q[lane.lasts[agent]] += self.alpha * (lane.reward[agent] - lane.q[lane.lasts[agent]])
        for choice in range(len(lane.q) - 1):
            self.learned[lane.individual, choice] = lane.q[choice]


class TracedWalker(Tracing, Walker):
    """Walks as `Walker` does, and records the rules."""
