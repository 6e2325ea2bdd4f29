import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands import InputError, TileWorld
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.controller import Controller, Obedient
from islands.evaluators.rng import below, keys
from islands.evaluators.spaces import Spaces
from islands.problems.tileworld import maps
from islands.problems.tileworld.planner import PlannedWorld
from islands.problems.tileworld.remembering import RememberingWorld
from islands.problems.tileworld.settings import TileWorldSettings
from islands.problems.tileworld.world import MF, ST, TL, TR, World

TRACES = [json.loads(line) for line in Path(__file__).with_name("traces.jsonl").read_text().splitlines()]
STEPS = {"^": (-1, 0), ">": (0, 1), "v": (1, 0), "<": (0, -1)}


def default_world(**options):
    return World(maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3, **options)


def read_off(text, cell, sight=None):
    """An observation, read straight from the map text."""
    grid = {(r, c): symbol for r, line in enumerate(text.split()) for c, symbol in enumerate(line)}
    (row, column), (down, east) = cell, STEPS[grid[cell]]

    def distance(one, other):
        return abs(one[0] - other[0]) + abs(one[1] - other[1])

    def nearest(symbol, origin):
        seen = [at for at in grid if grid[at] == symbol and distance(at, cell) <= (sight or 9999)]
        return [*sorted(seen, key=lambda at: (distance(at, origin), at)), None, None] if origin else [None]

    def direction(origin, target):
        if target is None:
            return 4
        rows, columns = target[0] - origin[0], target[1] - origin[1]
        ahead, right = rows * down + columns * east, rows * east - columns * down
        return (0 if ahead > 0 else 1) if abs(ahead) >= abs(right) else (3 if right > 0 else 2)

    sides = [(down, east), (-down, -east), (-east, down), (east, -down)]
    around = [".#TO".find(grid.get((row + r, column + c), "#")) % 5 for r, c in sides]
    tile, second = nearest("T", cell)[:2]
    hole, hole_of_tile = nearest("O", cell)[0], nearest("O", tile)[0] if tile else None
    far = [
        direction(cell, tile),
        direction(cell, hole),
        direction(tile, hole_of_tile),
        direction(cell, second),
    ]
    return (*around, *far)


@pytest.mark.parametrize("trace", TRACES, ids=range(len(TRACES)))
def test_every_move_of_an_independent_simulator_agrees(trace):
    world = TileWorld.from_text(trace["map"])
    for agent, observation, action, reward in trace["moves"]:
        assert list(world.observe(agent)) == observation
        assert world.act(agent, action) == reward


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(6, 70), st.integers(6, 40), st.none() | st.integers(1, 6))
def test_observations_are_those_read_off_the_map_and_nothing_is_lost(seed, width, height, sight):
    items = width * height // 12
    rules = World(maps.walled(width, height), tiles=items, holes=items, agents=2, obstacles=2, sight=sight)
    world, rng = TileWorld(rules, keys(seed)[0]), np.random.default_rng(seed)
    for turn in range(16):
        text = world.to_text()
        cell = tuple(int(part) - 1 for part in divmod(rules.cell[turn % 2], 1 << rules.shift))
        assert world.observe(turn % 2) == read_off(text, cell, sight)
        assert (text.count("T"), text.count("O"), sum(map(text.count, STEPS))) == (items, items, 2)
        world.act(turn % 2, rng.choice([MF, MF, MF, TL, TR]))


class Recorder(Controller):
    """Acts at random, mostly forward, and writes down all that it sees and does."""

    def prepare(self):
        self.log, self.at = np.zeros((900, 10), np.int64), np.zeros(1, np.int64)

    def pick(self, lane):
        row = self.log[self.at[0]]
        self.at[0] += 1
        for which in range(8):
            row[which] = lane.judgments[which]
        row[8], row[9] = lane.agent, max(0, below(lane, 8) - 5)
        return row[9]

    def result(self):
        return self.log[: self.at[0]]


@pytest.mark.parametrize(
    "make",
    [
        default_world,
        lambda: World(
            maps.walled(70, 40), tiles=400, holes=400, agents=3, sight=3, falls=True, respawn=False
        ),
    ],
    ids=["default", "wide keys, sight, falls, static"],
)
def test_the_compiled_world_with_bounds_checks_is_the_python_one(make):
    arena, drops = Arena(make(), checked=True), 0
    for key in keys(7, np.arange(4)):
        scores = arena.play(Batch(Recorder(), np.array([key]), np.array([[key]])))
        world, total = TileWorld(make(), key), 0
        for *observation, agent, action in scores.result.tolist():
            assert list(world.observe(agent)) == observation
            total += world.act(agent, action)
        assert (scores.objectives[0, 0, 0], scores.turns[0, 0]) == (total, len(scores.result))
        drops += total
    assert drops > 0


def test_an_environment_that_would_write_past_its_lane_is_refused():
    with pytest.raises(ValueError, match=r"more .* or agents"):
        Arena(default_world(), Spaces.of(World(maps.parse_map(">TO"))))


def test_a_drop_clears_both_cells_and_respawns_only_where_asked():
    static, dynamic = (TileWorld.from_text(">TO\n...", respawn=respawn) for respawn in (False, True))
    assert (static.act(0, MF), dynamic.act(0, MF)) == (1, 1)
    assert static.to_text() == ".>.\n...\n"
    assert sorted(dynamic.to_text().replace("\n", "")) == sorted(">TO...")


def test_a_hole_blocks_an_agent_unless_it_can_fall():
    blocked, fallen = (TileWorld.from_text(">O", falls=falls) for falls in (False, True))
    blocked.act(0, MF), fallen.act(0, MF)
    assert (blocked.to_text(), fallen.to_text()) == (">O\n", ".O\n")


def test_shaping_pays_for_pushes_towards_a_hole_but_the_score_does_not():
    world = TileWorld.from_text(">T..O", shaping=0.25)
    objectives = [sum(world.act(0, MF) for _ in range(3)), 0]
    world.world.outcome(objectives)
    assert objectives == [1, 1.5]


def test_context_is_the_last_two_actions_and_whether_nothing_changed():
    world = RememberingWorld(maps.parse_map(">#\nTO"))
    world._islands_start(1)
    seen = []
    for action in (MF, TR, ST, ST):
        judgments = [0] * 11
        world.observe(0, judgments, ())
        seen.append([int(result) for result in judgments[8:]])
        world.act(0, action)
    assert seen == [[0, 0, 0], [MF + 1, 0, 1], [TR + 1, MF + 1, 0], [ST + 1, TR + 1, 1]]


def test_the_planner_goes_round_a_tile_to_turn_a_corner():
    text = ".....\n>T...\n.....\n..O.."  # one push east, five actions to get above it, two pushes south
    for steps, dropped in ((7, 0), (8, 1)):
        world = TileWorld(PlannedWorld(World(maps.parse_map(text), respawn=False)))
        assert sum(world.act(0, world.observe(0)[0]) for _ in range(steps)) == dropped


def test_the_planner_is_near_the_eighty_of_another_implementation():
    worlds = keys(3, np.arange(20))
    scores = Arena(PlannedWorld(default_world())).play(Batch(Obedient(), worlds, worlds[None]))
    assert 70 < scores.objectives[..., 0].mean() < 90


@pytest.mark.parametrize(
    "text", ["#T>\r\n.O.\r\n", "\n\n  #t>  \n\n.o.", "# T >\n. O .\n", "#\tT\t>\n.\tO\t."]
)
def test_a_map_as_people_type_it_is_the_same_map(text):
    assert maps.parse_map(text).text() == "#T>\n.O.\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("...\n..\n", "line 2.*ragged"),
        ("..\n.x", "line 2.*'x'"),
        ("\n \n", "empty"),
        ("." * 1001, "at most 1000"),
    ],
)
def test_a_bad_map_is_refused_by_line(text, message):
    with pytest.raises(InputError, match=message):
        maps.parse_map(text)


def test_a_map_that_leaves_nothing_to_chance_is_not_unseen(tmp_path):
    def on_map(text, **more):
        (path := tmp_path / f"{len(text)}.txt").write_text(text)
        return TileWorldSettings(**{"map": str(path), "respawn": False} | more)

    fixed = on_map(">TO.")
    assert not fixed.build({}).unseen
    assert not fixed.build({}).is_unseen_by(fixed)
    assert on_map(">TO..").build({}).is_unseen_by(fixed)
    assert on_map(">TO.", tiles=2).build({}).unseen
