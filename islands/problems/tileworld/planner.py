"""The `planner` baseline: it sees the whole map, and takes the fewest actions to the next drop."""

from copy import deepcopy
from typing import Any

import numpy as np

from islands.evaluators.environment import Environment
from islands.problems.tileworld.maps import AGENT, FLOOR, HOLE, TILE
from islands.problems.tileworld.world import MF, ST, TL, TR, World

FAR = 1 << 30
TURN_COST = 5  # to push a tile another way: turn, step, turn, step, turn


class PlannedWorld(World):
    """A world whose first judgment is the planner's action, for the `Obedient` controller.

    It plans afresh every step and treats other agents as obstacles, so it is good but not optimal.
    """

    is_behind = Environment.is_behind  # it never looks around

    def __init__(self, world: World) -> None:
        vars(self).update(deepcopy(vars(world)))
        states = 4 * len(self.grid)  # a state is cell * 4 + heading
        self.cost = np.zeros(states, np.int32)
        self.first_action = np.zeros(states, np.uint8)
        self.queue = np.zeros(states, np.int32)

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        self.here = self.cell[agent]
        self.front = np.int64(self.here) + self.ahead[self.heading[agent]]
        self.facing = self.grid[self.front]
        judgments[0] = self.plan(np.int64(self.here) * 4 + self.heading[agent])

    def plan(self, start: Any) -> int:
        """Breadth-first over positions and headings, until nothing nearer can beat the best push."""
        for state in range(len(self.cost)):
            self.cost[state] = FAR
        self.cost[start], self.queue[0], self.first_action[start] = 0, start, MF
        taken, added, best, chosen = 0, 1, FAR, ST
        while taken < added and self.cost[self.queue[taken]] < best:
            state = self.queue[taken]
            taken += 1
            cell, heading = state >> 2, state & 3
            front = cell + self.ahead[heading]
            if self.grid[front] == TILE:
                total = self.cost[state] + self.pushes(front, heading)
                if total < best:
                    best, chosen = total, self.first_action[state]
            forward = front * 4 + heading if self.grid[front] == FLOOR else state
            steps = (MF, forward), (TL, cell * 4 + (heading + 3 & 3)), (TR, cell * 4 + (heading + 1 & 3))
            for action, after in steps:
                if self.cost[after] == FAR:
                    self.cost[after], self.queue[added] = self.cost[state] + 1, after
                    self.first_action[after] = action if state == start else self.first_action[state]
                    added += 1
        return chosen

    def pushes(self, tile: Any, heading: Any) -> int:
        """The actions that drop a tile from behind it: straight on, or with one corner."""
        step, best, moved = self.ahead[heading], FAR, 0
        while moved < best:
            moved += 1
            tile += step
            if self.grid[tile] == HOLE:
                return min(best, moved)
            if self.grid[tile] != FLOOR:
                break
            for side in (self.ahead[heading + 1], self.ahead[heading + 3]):
                if self.is_free(tile - side) and self.is_free(tile - side - step):
                    length = 1
                    while self.grid[tile + length * side] == FLOOR:
                        length += 1
                    if self.grid[tile + length * side] == HOLE:
                        best = min(best, moved + TURN_COST + length)
        return best

    def is_free(self, cell: Any) -> bool:
        return self.grid[cell] == FLOOR or (self.grid[cell] == AGENT and cell == self.here)
