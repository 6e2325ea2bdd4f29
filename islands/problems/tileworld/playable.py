"""One tile-world to step through by hand."""

from typing import Any

import numpy as np

from islands.evaluators.errors import InputError
from islands.evaluators.rng import keys
from islands.problems.tileworld.maps import AGENT, Map, parse_map
from islands.problems.tileworld.world import World


class TileWorld:
    """Runs the same rules as evolution does, uncompiled."""

    def __init__(self, world: World, key: Any = 0) -> None:
        self.world = world
        world._islands_start(key)

    @classmethod
    def from_text(cls, text: str, respawn: bool = False, seed: int = 0, **options: Any) -> "TileWorld":
        """`options` are `sight` and `falls`; `seed` decides where things respawn."""
        return cls(World(parse_map(text), respawn=respawn, **options), keys(seed)[0])

    @property
    def agents(self) -> int:
        return self.world.agents

    def observe(self, agent: int) -> tuple[int, ...]:
        """(JF, JB, JL, JR, TD, HD, THD, STD)."""
        if agent not in range(self.agents):
            raise InputError(f"there is no agent {agent}: this world has {self.agents}")
        judgments = [0] * 8
        self.world.observe(agent, judgments, ())
        return tuple(map(int, judgments))

    def act(self, agent: int, action: int) -> int:
        """Take the action (0 MF, 1 TL, 2 TR, 3 ST) and return the reward."""
        if action not in range(4):
            raise InputError(f"there is no action {action}: they are 0 MF, 1 TL, 2 TR and 3 ST")
        self.observe(agent)
        return 0 if self.world.fallen[agent] else int(self.world.act(agent, action))

    def to_text(self) -> str:
        world, present = self.world, ~self.world.fallen
        cells = world.grid.copy()
        cells[world.cell[present]] = AGENT + world.heading[present]
        return Map(np.reshape(cells, (world.height + 2, -1))[1:-1, 1 : world.width + 1]).text()
