import json
import shutil
import subprocess
import sys

import pyarrow.compute as pc
import pytest

import islands

TINY = {
    "representation": "gnp",
    **{"generations": 12, "islands.population": 20, "training.episodes": 2, "migration.interval": 3},
    **{"validation.episodes": 5, "test.episodes": 10, "rules.c": [0, 1]},
    "rules.tuning": {"rounds": 5, "episodes": 4, "size": 20, "pruning_rounds": 5},
}
CONTROLLERS = ["champion", "champion-frozen", "rules", "rules-pruned", "rules-ranked", "rules-weakened"]


def command(*args):
    return subprocess.run([sys.executable, "-m", "islands", *map(str, args)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return islands.run("tileworld-quick", TINY, out=tmp_path_factory.mktemp("runs") / "tiny", inline=True)


def test_the_summary_adds_up(run):
    summary, history = run.summary, run.history.to_pydict()
    assert (summary["status"], summary["generations"], summary["hosts"]) == ("finished", 12, 1)
    assert list(summary["test"]) == [*CONTROLLERS, "rules-tuned", "rules-compact", "random", "planner"]
    assert sorted(zip(history["island"], history["generation"], strict=True)) == [
        (i, g) for i in (0, 1) for g in range(12)
    ]
    migrants = run.migrations.filter(pc.field("fate") == "joined").num_rows
    assert migrants == sum(history["arrivals"]) == 2 * 3 * 2
    assert summary["agent_steps"] == ((2 * 12 * 20 + migrants) * 2 + 10 * 4) * 900
    assert summary["pool"]["compact"] == 20


def test_the_interval_is_the_t_interval_of_the_stored_episodes(run):
    from scipy import stats

    tiles = run.tests.filter(pc.field("controller") == "planner")["tiles"].to_numpy()
    test = run.summary["test"]["planner"]
    assert [test["mean"], *test["interval"]] == pytest.approx(
        [tiles.mean(), *stats.ttest_1samp(tiles, 0).confidence_interval()]
    )


def test_both_islands_feed_the_pool(run):
    assert set(run.rules["good_island"].drop_null().to_pylist()) == {0, 1}
    assert 1 < pc.max(run.rules["good_count"]).as_py() <= 2 * 12 * 5


def test_evaluate_gives_the_runs_own_scores_from_its_files(run):
    result = command("evaluate", run.folder, "--json")
    assert json.loads(result.stdout)["test"] == run.summary["test"]


def test_evaluate_can_change_the_world_but_not_the_controller(run):
    scores = islands.evaluate(run.folder, "planner", {"problem.steps": 30, "test.episodes": 7})["test"][
        "planner"
    ]
    assert scores["episodes"] == 7 and 5 < scores["mean"] < 25
    with pytest.raises(islands.InputError, match=r"cannot change `gnp\.subnodes`"):
        islands.evaluate(run.folder, set={"gnp.subnodes": 3})
    with pytest.raises(islands.InputError, match="no controller 'best'"):
        islands.evaluate(run.folder, "best")


def test_an_existing_run_is_never_overwritten(run):
    before = {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}
    result = command("run", "tileworld-quick", "--out", run.folder)
    assert result.returncode == 2 and "never overwritten" in result.stderr
    assert before == {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}


def test_a_champion_that_would_run_out_of_bounds_is_refused(run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "copy")
    stored = json.loads((folder / "champions.json").read_text())
    stored["champion"]["genome"]["link"][0][0][0] = 200
    (folder / "champions.json").write_text(json.dumps(stored))
    with pytest.raises(islands.InputError, match="damaged: a link leads past"):
        islands.evaluate(folder)


@pytest.mark.parametrize("change", [{"test": {"champion": {}}}, {"seconds": 3}, {"notes": None}])
def test_a_damaged_summary_is_named(run, tmp_path, change):
    folder = shutil.copytree(run.folder, tmp_path / "copy")
    (folder / "summary.json").write_text(json.dumps(run.summary | change))
    with pytest.raises(islands.InputError, match=rf"summary\.json is damaged: {next(iter(change))}"):
        islands.report(folder)


def test_the_test_episodes_choose_nothing(run, tmp_path):
    other = islands.run("tileworld-quick", TINY | {"test.episodes": 3}, out=tmp_path / "other", inline=True)
    assert (other.summary["digest"], other.summary["pool"]) == (run.summary["digest"], run.summary["pool"])


def test_gnp_can_trade_score_against_size(tmp_path):
    changes = {"objectives": ["tiles", "size"], "selection.method": "nsga2", "rules": {"enabled": False}}
    changes |= {"gnp.subnodes": 1, "generations": 30, "archive.interval": 5, "rules.tuning.enabled": False}
    front = islands.run(
        "tileworld-quick", TINY | changes, out=tmp_path / "run", inline=True
    ).front.to_pydict()
    assert len(front["size"]) > 1
    assert front["tiles"] == sorted(set(front["tiles"]), reverse=True)
    assert front["size"] == sorted(set(front["size"]), reverse=True)
