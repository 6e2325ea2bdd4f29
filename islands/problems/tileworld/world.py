"""The tile-world's rules (Wang, Mabu and Hirasawa, after Pollack and Ringuette)."""

from typing import Any

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.intrinsics import choose
from islands.problems.tileworld.maps import AGENT, FLOOR, HOLE, OBSTACLE, TILE, Map

MF, TL, TR, ST = range(4)
FORWARD, BACKWARD, LEFT, RIGHT, NOTHING = range(5)
CONTENTS = ("floor", "obstacle", "tile", "hole", "agent")
DIRECTIONS = ("forward", "backward", "left", "right", "nothing")
ROWS, COLUMNS, CELLS = range(3)  # the parts of a list of tiles or holes
TURNS = np.array([0, 3, 1, 0], np.uint8)  # quarter turns to the right, by action
THD = 255 << 16  # its byte among an agent's bearings


def _bearings(rows: int, stride: int) -> np.ndarray:
    """For each offset between two cells, its direction from each heading, in two bits apiece."""
    ahead, right = np.meshgrid(-np.arange(-rows, rows), np.arange(-stride, stride), indexing="ij")
    bearings = np.zeros(ahead.shape, np.uint8)
    for heading in range(4):
        along, across = np.where(ahead > 0, FORWARD, BACKWARD), np.where(right > 0, RIGHT, LEFT)
        bearings |= np.where(abs(ahead) >= abs(right), along, across).astype(np.uint8) << 2 * heading
        ahead, right = right, -ahead
    return bearings.ravel()


class World(Environment):
    """`layout` holds what every world has; the counts say what is added at random to each."""

    judgments = dict.fromkeys(("JF", "JB", "JL", "JR"), CONTENTS) | dict.fromkeys(
        ("TD", "HD", "THD", "STD"), DIRECTIONS
    )
    actions = ("MF", "TL", "TR", "ST")
    default_action = ST
    objectives = {"tiles": "max", "shaped": "max"}
    constants = (
        *("layout", "compass", "compass_centre", "agents", "falls", "limited", "plenty"),
        *("shift", "cell_bits", "row_mask", "column_mask", "nowhere"),
    )

    def __init__(
        self,
        layout: Map,
        *,
        tiles: int = 0,
        holes: int = 0,
        agents: int = 0,
        obstacles: int = 0,
        steps: int = 300,
        sight: int | None = None,
        respawn: bool = True,
        falls: bool = False,
        shaping: float = 0.0,
    ) -> None:
        self.height, self.width = layout.cells.shape
        needed, floor = tiles + holes + agents + obstacles, layout.count(FLOOR)
        if needed > floor:
            raise InputError(
                f"the world is too small for its objects: {tiles} tiles, {holes} holes, {agents} agents "
                f"and {obstacles} obstacles need {needed} floor cells, and it has {floor}"
            )
        self.scattered = np.array([0, obstacles, tiles, holes, agents])  # by kind of cell
        self.agents, self.steps = agents + layout.count(AGENT), steps
        self.respawn, self.falls, self.shaping = respawn, falls, float(shaping)

        # A cell is row << shift | column, with a border of obstacles all round.
        self.shift = (self.width + 1).bit_length()
        border = (1, 1), (1, (1 << self.shift) - self.width - 1)
        self.layout = np.pad(layout.cells, border, constant_values=OBSTACLE).ravel()
        self.grid = np.zeros_like(self.layout)
        self.ahead = np.array([-1 << self.shift, 1, 1 << self.shift, -1] * 2, np.int32)  # by heading

        # A key is distance << cell_bits | cell, so the smallest is the nearest, ties in reading order.
        # Where keys fit 16 bits, one instruction compares 16 of them.
        self.cell_bits = (len(self.grid) - 1).bit_length()
        farthest = self.height + self.width - 2
        signed_gap = 2 * max(self.height, self.width)
        key = np.uint16 if self.cell_bits + signed_gap.bit_length() <= 16 else np.uint32
        self.nowhere = key(np.iinfo(key).max)
        self.limited = sight is not None and sight < farthest
        self.horizon = key((sight + 1 << self.cell_bits) - 1) if sight and self.limited else self.nowhere - 1
        # Then there is always something to see, and `look_around` need not ask.
        counts = tiles + layout.count(TILE) - 1, holes + layout.count(HOLE)
        self.plenty = respawn and not self.limited and min(counts) > 0
        self.column_mask = (1 << self.shift) - 1
        self.row_mask = (1 << self.cell_bits) - 1 - self.column_mask
        self.compass = _bearings(1 << self.cell_bits - self.shift, 1 << self.shift)
        self.compass_centre = len(self.compass) // 2 + (1 << self.shift)
        slots = max(1, tiles + layout.count(TILE), holes + layout.count(HOLE))
        self.tiles = np.zeros((3, -(-slots // 16) * 16), key)
        self.holes = np.zeros_like(self.tiles)

        self.cell = np.zeros(self.agents, np.uint32)
        self.heading = np.zeros(self.agents, np.uint8)
        self.fallen = np.zeros(self.agents, bool)
        # A byte each for TD, HD, THD and STD: the compass's entry, and 1 where there is nothing to see.
        self.bearings, self.unseen = np.zeros((2, self.agents), np.uint32)
        self.target = np.zeros(self.agents, np.uint32)  # the cell for which THD was found; 0 is none
        self.stale = np.zeros(self.agents, bool)
        self.progress = 0
        self.here, self.front, self.facing = np.uint32(0), np.uint32(0), np.uint8(0)  # `observe` tells `act`

    def reset(self) -> None:
        for cell in range(len(self.grid)):
            self.grid[cell] = self.layout[cell]
        for kind in range(OBSTACLE, AGENT + 1):
            for _ in range(self.scattered[kind]):
                self.spawn(kind + self.randint(4) if kind == AGENT else kind)
        for slot in range(self.tiles.shape[1]):
            self.tiles[CELLS, slot] = self.holes[CELLS, slot] = self.nowhere
        tiles = holes = agents = 0
        for cell in range(len(self.grid)):
            if self.grid[cell] == TILE:
                self.place(self.tiles, tiles, cell)
                tiles += 1
            elif self.grid[cell] == HOLE:
                self.place(self.holes, holes, cell)
                holes += 1
            elif self.grid[cell] >= AGENT:
                self.cell[agents], self.heading[agents] = cell, self.grid[cell] - AGENT
                self.grid[cell], self.stale[agents], self.fallen[agents] = AGENT, True, False
                self.target[agents] = 0
                agents += 1
        self.progress = 0

    def turn(self) -> int:
        agent = self._islands_next_in_order()
        while self.falls and agent >= 0 and self.fallen[agent]:
            agent = self._islands_next_in_order()
        return agent

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        if self.stale[agent]:  # with the type that `catch_up` gives, so that each is compiled once
            self.look_around(np.uint64(agent))
            self.look_from_tile(np.uint64(agent))
        cell, heading = np.int64(self.cell[agent]), self.heading[agent]
        front, right = self.ahead[heading], self.ahead[heading + 1]
        self.here, self.front = np.uint32(cell), np.uint32(cell + front)
        judgments[0] = self.facing = self.grid[np.uint32(cell + front)]
        judgments[1] = self.grid[np.uint32(cell - front)]
        judgments[2] = self.grid[np.uint32(cell - right)]
        judgments[3] = self.grid[np.uint32(cell + right)]
        directions = np.int64(self.bearings[agent]) >> 2 * np.int64(heading & 3) & 0x03030303
        if not self.plenty:
            unseen = np.int64(self.unseen[agent])
            directions = directions & ~(255 * unseen) | NOTHING * unseen
        for which in range(4):
            judgments[4 + which] = directions >> 8 * which & 255

    def act(self, agent: int, action: int) -> float:
        # Only pushes and falls branch. Chance picks among the rest, so no processor could guess them.
        here, front, facing, reward = self.here, self.front, self.facing, 0.0
        met = choose(action == MF, facing, np.uint8(OBSTACLE))
        if met == TILE:
            beyond = np.uint32(2 * np.int64(front) - np.int64(here))
            if self.grid[beyond] == FLOOR or self.grid[beyond] == HOLE:
                self.grid[here], self.grid[front] = FLOOR, AGENT
                self.cell[agent] = front
                reward = self.push(np.int64(front), np.int64(beyond))
        elif self.falls and met == HOLE:
            self.grid[here], self.fallen[agent] = FLOOR, True
        else:
            moves = met == FLOOR
            self.grid[here], self.grid[front] = choose(moves, FLOOR, AGENT), choose(moves, AGENT, facing)
            self.cell[agent], self.stale[agent] = choose(moves, front, here), moves
            self.heading[agent] = self.heading[agent] + TURNS[action] & 3
        return reward

    def is_behind(self) -> bool:
        return self.stale[np.uint64(self.next_agent)]

    def catch_up(self, stage: int) -> bool:
        if stage == 0:
            return self.look_around(np.uint64(self.next_agent))
        self.look_from_tile(np.uint64(self.next_agent))
        return False

    def outcome(self, objectives: Any) -> None:
        objectives[1] = objectives[0] + self.shaping * self.progress

    def push(self, tile: Any, beyond: Any) -> float:
        for agent in range(len(self.stale)):
            self.stale[agent] = True
        if self.grid[beyond] == FLOOR:
            self.grid[beyond] = TILE
            self.move(self.tiles, tile, beyond)
            if self.shaping:
                self.progress += self.distance_to_hole(tile) - self.distance_to_hole(beyond)
            return 0.0
        self.grid[beyond] = FLOOR
        for agent in range(len(self.target)):
            self.target[agent] = 0
        self.move(self.tiles, tile, self.spawn(TILE) if self.respawn else np.int64(self.nowhere))
        self.move(self.holes, beyond, self.spawn(HOLE) if self.respawn else np.int64(self.nowhere))
        return 1.0

    def spawn(self, kind: int) -> int:
        while True:
            cell = self.randint(self.height) + 1 << self.shift | self.randint(self.width) + 1
            if self.grid[cell] == FLOOR:
                self.grid[cell] = kind
                return cell

    def move(self, items: Any, cell: Any, target: Any) -> None:
        key, found = items.dtype.type, self.nowhere
        for slot in range(items.shape[1]):  # all slots at once: a search would end on a wrong guess
            found = min(found, key(choose(items[CELLS, slot] == key(cell), key(slot), self.nowhere)))
        self.place(items, found, target)

    def place(self, items: Any, slot: Any, cell: Any) -> None:
        items[ROWS, slot], items[COLUMNS, slot] = self.position(cell)
        items[CELLS, slot] = cell

    def position(self, item: Any) -> tuple[Any, Any]:
        """The row and column of a cell or key, each already shifted to where a key holds distance."""
        key = self.tiles.dtype.type
        row, column = np.int64(item) & self.row_mask, np.int64(item) & self.column_mask
        return key(row << self.cell_bits - self.shift), key(column << self.cell_bits)

    def look_around(self, agent: Any) -> bool:
        """Find the nearest things, which stay so until the agent or a tile moves. Is THD left to find?"""
        cell, key = self.cell[agent], self.tiles.dtype.type
        row, column = self.position(cell)
        tile = hole = second = self.nowhere
        for slot in range(self.tiles.shape[1]):
            tile = min(tile, _key(self.tiles, slot, row, column))
            hole = min(hole, _key(self.holes, slot, row, column))
        for slot in range(self.tiles.shape[1]):
            other = _key(self.tiles, slot, row, column)
            second = min(second, key(choose(other == tile, self.nowhere, other)))
        bearings = self.bearing(cell, tile) | self.bearing(cell, hole) << 8 | self.bearing(cell, second) << 24
        self.bearings[agent], self.stale[agent] = bearings | self.bearings[agent] & THD, False
        if not self.plenty:
            no_tile, no_hole = np.int64(tile > self.horizon), np.int64(hole > self.horizon)
            no_second = np.int64(second > self.horizon)
            self.unseen[agent] = no_tile | no_hole << 8 | (no_tile | no_hole) << 16 | no_second << 24
        before, self.target[agent] = self.target[agent], tile & (self.row_mask | self.column_mask)
        return self.limited | (self.target[agent] != before)

    def look_from_tile(self, agent: Any) -> None:
        """Find THD: among the holes that the agent sees, the nearest to its nearest tile."""
        tile, hole, key = self.target[agent], self.nowhere, self.tiles.dtype.type
        (row, column), (tile_row, tile_column) = self.position(self.cell[agent]), self.position(tile)
        for slot in range(self.holes.shape[1]):
            seen = not self.limited or _key(self.holes, slot, row, column) <= self.horizon
            hole = min(hole, key(choose(seen, _key(self.holes, slot, tile_row, tile_column), self.nowhere)))
        self.bearings[agent] = np.int64(self.bearings[agent]) & ~THD | self.bearing(tile, hole) << 16

    def bearing(self, origin: Any, target: Any) -> Any:
        offset = self.spread(target) - self.spread(origin)
        return np.int64(self.compass[np.uint32(offset + self.compass_centre)])

    def spread(self, item: Any) -> Any:
        """The cell in a grid twice as wide, where a difference of two cells names one offset."""
        return 2 * (np.int64(item) & self.row_mask) + (np.int64(item) & self.column_mask)

    def distance_to_hole(self, cell: Any) -> int:
        row, column = self.position(cell)
        nearest = self.nowhere
        for slot in range(self.holes.shape[1]):
            nearest = min(nearest, _key(self.holes, slot, row, column))
        return int(np.int64(nearest) >> self.cell_bits)


def _key(items: Any, slot: int, row: Any, column: Any) -> Any:
    key = items.dtype.type
    return key(key(_gap(items, ROWS, slot, row) + _gap(items, COLUMNS, slot, column)) | items[CELLS, slot])


def _gap(items: Any, part: int, slot: int, at: Any) -> Any:
    gap = np.int64(items[part, slot]) - np.int64(at)
    signed = np.int16(gap) if items.itemsize == 2 else np.int32(gap)  # so that it stays as narrow as a key
    return items.dtype.type(abs(signed))
