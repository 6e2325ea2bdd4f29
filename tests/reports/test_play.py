import csv
import json
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pyarrow.parquet as pq
import pytest
from drawn import BRIEF, CELLS, Toll, queue
from PIL import Image, ImageSequence
from probe import SCRIPT
from typer.testing import CliRunner

import islands
from islands.cli.main import app
from islands.evaluators.rng import Stream, common_episodes
from islands.playback.recording import recording_of
from islands.playback.table import flat
from islands.reports.of_run import run_page
from islands.results.answer import answer_of
from islands.views.view import as_sheet


def scores(run, controller, episode):
    row = next(
        row for row in run.tests.to_pylist() if (row["controller"], row["episode"]) == (controller, episode)
    )
    return {name: row[name] for name in run.description["objectives"]}


def objectives(table):
    return json.loads(table.schema.metadata[b"islands.episode"])["objectives"]


def lit_cells(file):
    """In each frame. A GIF joins frames that are alike, and shows them longer."""
    with Image.open(file) as gif:
        return [
            int(np.asarray(frame.convert("L"))[0].argmax()) * CELLS // frame.width
            for frame in ImageSequence.Iterator(gif)
            for _ in range(frame.info["duration"] // 50)
        ]


def assert_recorded_as_played(run):
    """A compiled problem is recorded by the exported policy, and played by the compiled controller."""
    recording = recording_of(run, name := answer_of(run).controller)
    table = islands.play(run)
    assert objectives(table) == pytest.approx(scores(run, name, 0))
    assert recording.rows == as_sheet(flat(table)[: len(recording.rows)]).rows != []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["champion", "rules-tuned", "rules-pruned", "planner", "random"])
def test_an_episode_is_the_one_that_the_run_tested(tileworld, name):
    table = islands.play(tileworld, name, seed=4)
    assert objectives(table) == scores(tileworld, name, 4) and len(table) == 900
    assert np.sum(table["reward"]) == objectives(table)["tiles"]
    assert ("JF" in table.column_names) == (name != "planner")  # which looks at the map instead


@pytest.mark.slow
@pytest.mark.parametrize("name", ["binpacking", "jobshop", "inventory", "ant"])
def test_each_built_in_problem_plays_and_draws(published, name, tmp_path):
    assert_recorded_as_played(run := published(name))
    table = islands.play(run, "random", seed=1, out=tmp_path / "a.gif")
    assert objectives(table) == pytest.approx(scores(run, "random", 1))
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 200
    for row in table[:50].to_pylist() if run.spaces.features else ():
        assert row["offered"][row["choice"]] == [row[feature] for feature in run.spaces.features]


@pytest.mark.slow
def test_the_tile_world_and_allocation_are_recorded_as_played(tileworld, allocation):
    assert_recorded_as_played(tileworld)
    assert_recorded_as_played(allocation)
    for name in ("front-0", "oracle"):
        assert objectives(islands.play(allocation, name, seed=2)) == pytest.approx(
            scores(allocation, name, 2)
        )


def test_the_table_has_every_action_and_names_stay_text(hostile, tmp_path):
    table, trace = islands.play(hostile, "champion", seed=3, out=tmp_path / "a.csv"), 0
    for action in table["action"].to_pylist():
        trace = (trace * 31 + hostile.spaces.actions.index(action) + 1) % 1_000_003
    assert trace == scores(hostile, "champion", 3)["trace"]
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert {row[SCRIPT] for row in csv.DictReader(file)} >= {"'=1+1", "<script>"}
    assert (
        "\x1b"
        not in CliRunner().invoke(app, ["play", str(hostile.folder), "--controller", "champion"]).stdout
    )


def test_gymnasium_repeats_the_table_and_the_gif_shows_it(corridor, tmp_path):
    table = islands.play(corridor.folder, seed=2, out=tmp_path / "a.gif")
    key = common_episodes(corridor.settings.seed, Stream.TEST, 3, 1)[0][2]
    environment = gymnasium.make("Corridor-v0")
    places = [environment.reset(seed=int(key) >> 33)[0][0]]
    for row in table.to_pylist():
        assert row["obs[0]"] == places[-1] and row["action"] in row["allowed"].split(", ")
        observation, reward, *_ = environment.step(int(row["action"]))
        assert row["reward"] == reward
        places.append(observation[0])
    assert lit_cells(tmp_path / "a.gif") == places and len(places) == 26


def test_the_command_prints_json_and_writes_parquet(corridor, tmp_path):
    words = ["play", str(corridor.folder), "--seed", "1", "--json", "--out", str(tmp_path / "a.parquet")]
    printed = json.loads(CliRunner().invoke(app, words).stdout)
    assert printed.pop("turns") == pq.read_table(tmp_path / "a.parquet").to_pylist() != []
    assert printed == {"controller": "champion", "seed": 1, "objectives": scores(corridor, "champion", 1)}


@pytest.mark.parametrize(
    ("trouble", "reason"), [("crashes", "code 139"), ("raises", "no display"), ("meddles", "another way")]
)
def test_a_failure_to_draw_costs_only_the_pictures(tmp_path, capfd, trouble, reason):
    problem = {"name": "gymnasium", "id": "drawn:Corridor-v0", "arguments": {"trouble": trouble}}
    run = islands.run(BRIEF, {"problem": problem}, out=tmp_path, inline=True)
    recording = recording_of(run, "champion")
    assert run.status == "finished" and len(recording.rows) == recording.film.length == 25
    assert reason in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Hello" not in "".join(capfd.readouterr())
    with pytest.raises(islands.InputError, match=reason):
        islands.play(run, out=tmp_path / "a.gif")


def test_your_own_environment_draws_and_keeps_its_names(tmp_path):
    run = islands.run(BRIEF, environment=Toll(), out=tmp_path, inline=True)
    table = islands.play(run, objects=[Toll()], out=tmp_path / "a.gif")
    assert table.column_names == ["turn", "reward (observed)", "turn (observed)", "action", "reward"]
    assert lit_cells(tmp_path / "a.gif")[:-1] == table["reward (observed)"].to_pylist()


@pytest.mark.slow
def test_a_function_has_a_row_for_each_number(tmp_path):
    problem = islands.FromFunction(queue, ("size", "=1+1"), {"gap": "min"})
    run = islands.run(BRIEF, {"representation": "score-tree"}, environment=problem, out=tmp_path, inline=True)
    rows = islands.play(run, seed=1, objects=[problem]).to_pylist()
    assert [row["=1+1"] for row in rows] == [2, 2, 2, 1]
    gap = sum(abs(row["rule"] - row["size"]) for row in rows[:3]) + abs(rows[3]["rule"])
    assert gap == pytest.approx(scores(run, "champion", 1)["gap"]) == rows[3]["reward"]
    assert len(recording_of(run, "champion").rows) == 4


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["gymnasium", "envpool"])
def test_cart_pole_has_a_frame_for_each_turn(tmp_path, engine):
    pytest.importorskip("pygame")
    pytest.importorskip(engine)
    problem = {"name": "gymnasium", "id": "CartPole-v1", "engine": engine}
    assert_recorded_as_played(run := islands.run(BRIEF, {"problem": problem}, out=tmp_path, inline=True))
    recording = recording_of(run, "champion")
    assert len(recording.frames) == min(500, len(recording.rows)) + 1


def test_a_report_plays_the_recording_and_imports_no_code(corridor, tmp_path):
    folder = shutil.copytree(corridor.folder, tmp_path / "run")
    script = "import islands, sys; islands.report(sys.argv[1])"
    script += "; assert not {'drawn', 'gymnasium', 'numba'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    assert 'id="episode-data"' in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "change",
    [
        {"digest": "of an earlier end"},
        {"frames": ['"><img src=x>']},
        {"film": {"lines": [[0, 1, [[["a", 1]]]]]}},
    ],
)
def test_a_stale_or_damaged_recording_is_not_shown(corridor, tmp_path, change):
    folder = shutil.copytree(corridor.folder, tmp_path / "run")
    (folder / "episode.json").write_text(
        json.dumps(json.loads((folder / "episode.json").read_text()) | change)
    )
    [text] = run_page(folder).sections["Episode"]
    assert "islands play" in text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"out": "a.png"}, "must end in .csv, .parquet or .gif"),
        ({"seed": -1}, "--seed must be"),
        ({"controller": "nobody"}, "no controller 'nobody'; it has: champion"),
        ({"out": "a.gif"}, "cannot draw itself"),
    ],
)
def test_bad_input_is_named(hostile, given, message):
    with pytest.raises(islands.InputError, match=message):
        islands.play(hostile, **given)
