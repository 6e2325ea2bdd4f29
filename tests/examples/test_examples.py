import ast
import runpy
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.rng import keys
from islands.evaluators.sampling import record
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.compile_check import check_compilation
from islands.problems.tileworld import maps
from islands.problems.tileworld.world import World

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
SANTA_FE = EXAMPLES.parents[1] / "shared/data/santafe_trail.txt"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.mark.parametrize("name", ["ant", "own_primitive", "own_representation", "own_search"])
def test_it_is_short_and_needs_only_islands_and_numpy(name):
    text = (EXAMPLES / f"{name}.py").read_text()
    imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(node, "module", node.names[0].name) for node in imports} == {"islands", "numpy"}
    assert len(text.splitlines()) < 100


@pytest.mark.skipif(not SANTA_FE.exists(), reason="the Santa Fe trail is not here")
@pytest.mark.parametrize("representation", ["gnp", "decision-tree"])
def test_the_ant_eats_the_santa_fe_trail(tmp_path, representation):
    summary = example("ant")["evolve"](SANTA_FE, representation, out=tmp_path, inline=True).summary
    assert (summary["test"]["champion"]["mean"], summary["notes"]) == (89, [])
    assert summary["evaluations"] <= 200_000


def test_trail_files(tmp_path):
    read, file = example("ant")["read_trail"], tmp_path / "trail.txt"
    file.write_bytes(b"\xef\xbb\xbfs # \r\n\r\n.#\r\n")
    assert read(file).tolist() == [["S", "#"], [".", "#"]]
    file.write_text("S#\n\n.\n")
    with pytest.raises(islands.InputError, match="line 3"):
        read(file)


def test_the_plain_tile_world_is_the_built_in_one():
    plain = check_compilation(example("tileworld")["TileWorld"](maps.DEFAULT_LAYOUT.split())).environment
    built_in = World(maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3)
    assert plain._islands_execution.compiled == "all"
    spaces, worlds = Spaces.of(plain), keys(3, np.arange(200))
    plays = [open_arena(world, spaces).play for world in (plain, built_in)]
    ours, theirs = (
        play(Batch(RandomActions(spaces), worlds, worlds[None])).objectives[..., 0] for play in plays
    )
    assert np.array_equal(ours, theirs)
    assert ours.sum() > 50
    assert np.array_equal(record(plays[0], plain, 0).turns, record(plays[1], built_in, 0).turns)


def test_the_gymnasium_task_beats_random_play(tmp_path):
    pytest.importorskip("gymnasium")
    test = example("gymnasium_task")["evolve"](changes={"generations": 2}, out=tmp_path, inline=True).summary[
        "test"
    ]
    assert test["champion"]["interval"][0] > test["random"]["interval"][1]


def test_ones_own_table(tmp_path):
    module = example("own_table")
    module["measure"](tmp_path / "own.csv")
    run = module["evolve"](tmp_path / "own.csv", generations=3, out=tmp_path / "run", inline=True)
    assert run.summary["status"] == "finished"
    assert run.front.num_rows > 0
