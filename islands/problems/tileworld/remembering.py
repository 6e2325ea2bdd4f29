"""The tile-world with three more judgments: the last two actions, and whether the last changed nothing."""

from typing import Any

import numpy as np

from islands.problems.tileworld.maps import Map
from islands.problems.tileworld.world import World

_EARLIER = ("none", *World.actions)


class RememberingWorld(World):
    judgments = World.judgments | {"LAST": _EARLIER, "BEFORE": _EARLIER, "UNCHANGED": ("no", "yes")}
    reset_world, observe_world, act_in_world = World.reset, World.observe, World.act

    def __init__(self, layout: Map, **options: Any) -> None:
        super().__init__(layout, **options)
        self.past = np.zeros((self.agents, 10), np.uint8)  # the last observation, then the last two actions

    def reset(self) -> None:
        self.reset_world()
        for agent in range(self.agents):
            self.past[agent, 8] = self.past[agent, 9] = 0

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        self.observe_world(agent, judgments, measurements)
        past, unchanged = self.past[agent], self.past[agent, 8] != 0
        for which in range(8):
            unchanged &= past[which] == judgments[which]
            past[which] = judgments[which]
        judgments[8], judgments[9], judgments[10] = past[8], past[9], unchanged

    def act(self, agent: int, action: int) -> float:
        self.past[agent, 8], self.past[agent, 9] = action + 1, self.past[agent, 8]
        return self.act_in_world(agent, action)
