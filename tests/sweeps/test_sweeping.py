"""Whole sweeps, in this process and on Ray."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.cluster.session import ray_session
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.problems.tileworld.maps import DEFAULT_LAYOUT
from islands.sweeps.stored import Sweep

TINY = {
    **{"generations": 6, "islands.population": 8, "selection.elites": 1, "training.episodes": 1},
    **{"validation.episodes": 2, "test.episodes": 2, "report": False},
    **{"rules.enabled": False, "rules.tuning.enabled": False, "gnp.epsilon": 0.1},
    **{"migration.mode": "lagged", "migration.interval": 2, "migration.lag": 1},
}
BASE = {"extends": "tileworld-quick", **TINY}
MODULE = """
import os, pathlib, time

def broken(parents, rng, representation):
    raise ZeroDivisionError("my own mistake")

def dies_once(parents, rng, representation):
    folder = pathlib.Path({folder!r})
    if not (folder / "died").exists():
        if list(folder.glob("out/runs/dies/seed-0/checkpoints/*.ckpt")):
            (folder / "died").touch()
            os._exit(1)
        time.sleep(1)
    return representation.breed(parents, rng)
"""


def sweep(source, changes=None, **options):
    return islands.sweep({"report": False} | source, changes, **options)


def timeless(result):
    kept = [name for name in result.runs.column_names if not name.startswith("seconds.")]
    return result.runs.select(kept).to_pylist()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return sweep({"base": BASE, "seeds": 3}, out=tmp_path_factory.mktemp("whole"), inline=True)


def test_a_sweep_s_runs_are_those_that_run_gives(tmp_path):
    conditions = {"tiles": {}, "tasks": {"extends": "allocation-paper"}}
    result = sweep({"base": BASE, "seeds": [5, 7], "conditions": conditions}, out=tmp_path / "s", inline=True)
    rows = {(row["condition"], row["seed"]): row for row in result.runs.to_pylist()}
    for name, preset in (("tiles", "tileworld-quick"), ("tasks", "allocation-paper")):
        alone = islands.run(preset, TINY, seed=7, out=tmp_path / name, inline=True).summary
        assert rows[name, 7]["digest"] == alone["digest"] != rows[name, 5]["digest"]
        assert rows[name, 7]["test.champion.mean"] == alone["test"]["champion"]["mean"]
    stored = result.run("tiles", 5)
    assert (
        islands.evaluate(stored.folder, "champion")["test"]["champion"] == stored.summary["test"]["champion"]
    )


def test_curves_average_the_runs(whole):
    rows = [row for row in whole.curves.to_pylist() if row["measure"] == "best"]
    best = [whole.run("base", seed).history["best"].to_numpy().reshape(2, 6).max(axis=0) for seed in range(3)]
    assert [row["mean"] for row in rows if row["axis"] == "generation"] == pytest.approx(
        np.mean(best, axis=0)
    )
    last = {row["axis"]: row for row in rows}
    assert last["agent_steps"]["x"] == max(whole.runs["agent_steps"].to_pylist())
    assert last["seconds"]["mean"] == last["agent_steps"]["mean"] == last["generation"]["mean"]


def test_interrupted_and_given_more_seeds_it_gives_the_same_table(whole, tmp_path):
    class Impatient(Watcher):
        def advance(self, done, total):
            if done > 1.1 and not self.interrupted:
                signal.raise_signal(signal.SIGINT)

    half = sweep({"base": BASE, "seeds": 2}, out=tmp_path, inline=True, watcher=Impatient())
    assert half.runs["status"].to_pylist() == ["finished", "interrupted"]
    assert half.outcome["status"] == "interrupted" and set(half.summary["n"].to_pylist()) == {1}
    first, lived = half.run("base", 0).summary, half.run("base", 1).history["seconds"][0]
    again = sweep({"base": BASE, "seeds": 3}, out=tmp_path, inline=True)
    assert timeless(again) == timeless(whole)
    assert again.run("base", 0).summary == first and again.run("base", 1).history["seconds"][0] == lived


def test_changed_settings_are_refused_and_a_moved_map_is_not(tmp_path):
    room = DEFAULT_LAYOUT  # another size would be compiled anew
    for name, text in (("a", room), ("b", room), ("c", room.replace(".", "#", 1))):
        (tmp_path / name).write_text(text)

    def go(map, **changes):
        source = {"base": BASE | {"problem.map": str(tmp_path / map)}, "seeds": 1, "conditions": {"mine": {}}}
        return sweep(source, changes, out=tmp_path / "out", inline=True)

    assert go("a").runs == go("b", timeout=5).runs
    with pytest.raises(InputError, match=r"`mine` has changed .* `problem\.map` holds something else"):
        go("c")
    with pytest.raises(InputError, match=r"`mine` has changed .* `generations` was 6 and is now 7"):
        go("a", generations=7)
    assert Sweep(tmp_path / "out").outcome["status"] == "finished"


def test_an_edit_to_a_helper_is_refused_and_a_comment_is_not(tmp_path):
    (tmp_path / "swept_policy.py").write_text(
        "from swept_helper import SHARE\n"
        "def pick(costs, count, rng): return rng.integers(len(costs) // SHARE, size=count)"
    )
    base = BASE | {"selection.parents": "swept_policy:pick", "code_folder": str(tmp_path)}

    def go(helper):
        (tmp_path / "swept_helper.py").write_text(helper)
        for name in ("swept_policy", "swept_helper"):  # as in a new process
            sys.modules.pop(name, None)
        return sweep({"base": base, "seeds": 1}, out=tmp_path / "out", inline=True)

    assert go("SHARE = 2").runs == go("# a half\nSHARE  =  2\n").runs
    with pytest.raises(InputError, match="the module `swept_helper` was edited"):
        go("SHARE = 4")


@pytest.mark.parametrize("form", [str, Path.as_uri])
def test_somebody_else_s_folder_is_left_alone(tmp_path, form):
    (tmp_path / "summary.json").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        sweep({"base": BASE, "seeds": 1}, out=form(tmp_path), inline=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_run_without_a_score_is_not_averaged_away(whole, tmp_path, caplog):
    folder = shutil.copytree(whole.folder, tmp_path / "copy")
    file = folder / "runs/base/seed-1/summary.json"
    summary = json.loads(file.read_text())
    summary["test"]["champion"]["mean"], summary["test"]["planner"]["mean"] = None, np.nan
    del summary["test"]["random"]
    file.write_text(json.dumps(summary))
    pairs = [["base/champion", "base/champion-frozen"]]
    result = islands.sweep({"base": BASE, "seeds": 3, "compare": pairs}, out=folder, inline=True)
    means = {
        row["metric"]: row["n"]
        for row in result.summary.to_pylist()
        if row["metric"].split(".")[::2] == ["test", "mean"]
    }
    assert means == {"test.champion-frozen.mean": 3} and not len(result.comparisons)
    for name in ("champion", "planner", "random"):
        assert f"`{name}` of `base`, which is missing or NaN for seed 1." in caplog.text
    assert len(result.outcome["notes"]) == 3


def test_a_damaged_run_fails_alone_and_a_mended_condition_starts_afresh(whole, tmp_path):
    def broken(parents, rng, representation):
        raise ZeroDivisionError

    source = {"base": BASE, "seeds": 3}
    assert sweep(source, {"variation": broken}, out=tmp_path, inline=True).outcome["runs"] == {"failed": 3}
    assert timeless(sweep(source, out=tmp_path, inline=True)) == timeless(whole)

    run = tmp_path / "runs/base/seed-0"
    (run / "summary.json").write_text('{"status": "interrupted"}')
    shutil.rmtree(run / "checkpoints")
    (run / "checkpoints").mkdir()
    (run / "checkpoints/00000005.ckpt").write_text("cut short")
    shutil.rmtree(tmp_path / "runs/base/seed-2")
    assert sweep(source, out=tmp_path, inline=True).runs["status"].to_pylist() == [
        "failed",
        *["finished"] * 2,
    ]


def test_on_ray(whole, tmp_path, capsys):
    """A module that workers cannot import, an error, a dead worker, actors for one run, and no free CPU."""
    import ray

    from islands.sweeps import dispatch

    (tmp_path / "sweepers_own.py").write_text(MODULE.format(folder=str(tmp_path)))
    source = {
        "base": BASE | {"code_folder": str(tmp_path), "checkpoint.seconds": 0.01},
        "seeds": 1,
        "conditions": {
            "broken": {"variation": "sweepers_own:broken"},
            "dies": {"variation": "sweepers_own:dies_once"},
            "plain": {"seeds": 3},
        },
    }
    digests = whole.runs["digest"].to_pylist()
    with ray_session():
        result = sweep(source, out=tmp_path / "out")
        assert result.outcome["status"] == "failed" and "my own mistake" in result.runs["error"][0].as_py()
        assert (tmp_path / "died").exists()
        assert result.runs["digest"].to_pylist() == [None, digests[0], *digests]

        spread = sweep(
            {"base": BASE, "seeds": 1, "parallel": "islands"}, {"evaluators.count": 1}, out=tmp_path / "b"
        )
        assert spread.runs["digest"].to_pylist() == digests[:1]

        hog = ray.remote(num_cpus=ray.cluster_resources()["CPU"])(
            type("Hog", (), {"pid": lambda _: os.getpid()})
        )
        hog = hog.remote()
        ray.get(hog.pid.remote())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(dispatch, "NO_ROOM_SECONDS", 0)
            example = runpy.run_path(str(Path(__file__).parents[2] / "examples/sweep.py"), run_name="example")
            changes = {key: value for key, value in TINY.items() if key != "migration.mode"}
            assert example["main"](tmp_path / "example", 2, changes).outcome["runs"] == {"finished": 6}
    assert "best - median" in capsys.readouterr().out


def test_it_finishes_when_the_reader_of_its_messages_has_gone(whole, tmp_path):
    (tmp_path / "sweep.yaml").write_text(json.dumps({"base": BASE, "seeds": 3, "report": False}))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "islands", "sweep", "sweep.yaml", "--inline", "--out", "out"]
    subprocess.run(command, cwd=tmp_path, stderr=writer, check=True)
    os.close(writer)
    assert timeless(Sweep(tmp_path / "out")) == timeless(whole)
