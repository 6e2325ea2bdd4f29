import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.evaluators.errors import InputError
from islands.evaluators.local import LocalEvaluators
from islands.evolution.plan import make_plan
from islands.evolution.scoring import play, training_episodes
from islands.problems.allocation.baselines import Advised
from islands.problems.allocation.cases import SUIT
from islands.problems.allocation.outcomes import Outcomes
from islands.problems.allocation.settings import AllocationSettings
from islands.settings.load import load_settings

TABLES = Path(__file__).parents[4] / "shared" / "data" / "tables"
SMALL = {
    "generations": 4,
    "islands.population": 12,
    "migration.interval": 1,
    "archive.interval": 2,
    "training.episodes": 2,
    "validation.episodes": 4,
    "test.episodes": 20,
    "problem.front_episodes": 20,
    "report": False,
}


def problem(**keys):
    return make_plan(
        load_settings("allocation", {f"problem.{key}": value for key, value in keys.items()})
    ).problem


@pytest.fixture
def table(tmp_path):
    """Model N errs least on data set N mod 3. Of the shipped table's shape, to spare compiling."""
    lines = [
        f"d{dataset},m{model},{0.1 if dataset % 3 == model else 0.4},{0.01 * (1 + model + repeat)}"
        for dataset in range(6)
        for model in range(3)
        for repeat in range(4)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["set,who,wrong,wall", *lines]))
    return {
        "table": str(tmp_path / "t.csv"),
        "columns": "dataset=set,model=who,error=wrong,time=wall",
        "tick": 0.01,
    }


def rows(simulation):
    return {*zip(simulation.rows.pair, simulation.rows.ticks, strict=True)}


def test_rows_are_split_once_and_workers_know_only_the_training_rows(table):
    built = problem(**table)
    training, test = rows(built.environment), rows(built.testing)
    assert (len(training), len(test), len(training | test)) == (54, 18, 72)
    assert {ticks for _, ticks in training | test} == {1, 2, 3, 4, 5, 6}
    np.testing.assert_array_equal(built.testing.cases, built.environment.cases)


def test_whole_data_sets_can_be_held_out(table):
    built = problem(**table, test_datasets=["d1", "d2"], workers={"m1": 2})
    assert (list(built.environment.datasets), list(built.testing.datasets)) == ([0, 3, 4, 5], [1, 2])
    np.testing.assert_array_equal(built.testing.cases[1], built.testing.cases[2])
    assert list(built.testing.model) == [0, 1, 1, 2]


@pytest.mark.parametrize("seed", range(30))
def test_no_row_is_on_both_sides_and_no_model_drops_out_of_a_data_set(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers([1, 0, 0], rng.integers(2, 8), (rng.integers(2, 7), 3))
    pair = np.repeat(np.arange(counts.size), counts.ravel())
    every = Outcomes.of(counts.shape, pair // 3, pair % 3, np.arange(len(pair)), np.ones(len(pair)))
    sides = every.split(rng.uniform(0.01, 0.99), rng)
    assert sorted([*sides[0].error, *sides[1].error]) == list(range(len(pair)))
    for side in sides:
        assert len(side.pair)
        np.testing.assert_array_equal(side.pair, pair[side.error.astype(int)])
        np.testing.assert_array_equal(side.counts[side.datasets] > 0, counts[side.datasets] > 0)


def test_with_one_row_a_pair_nothing_is_known_of_the_test(tmp_path):
    def built(errors):
        lines = [f"d{at},m{model},{error},{error}" for (at, model), error in np.ndenumerate(errors)]
        (tmp_path / "t.csv").write_text("\n".join(["dataset,model,error,time", *lines]))
        return problem(table=str(tmp_path / "t.csv"), tick=0.01)

    errors = np.random.default_rng(0).random((10, 3))
    one = built(errors)
    assert one.unseen
    assert len(one.testing.datasets) == 10 - len(one.environment.datasets) == 3
    errors[one.testing.datasets] = errors[one.testing.datasets, ::-1] / 2
    other = built(errors)
    np.testing.assert_array_equal(one.testing.cases, other.testing.cases)
    assert rows(one.environment) == rows(other.environment)
    assert not built(errors[:1]).unseen


def test_an_absent_model_is_nobodys_rival_on_a_held_out_data_set(tmp_path):
    (tmp_path / "t.csv").write_text(
        "dataset,model,error,time\na,m,0.1,1\na,n,0.2,1\na,o,0.3,1\nb,n,0,1\nb,o,0,1"
    )
    built = problem(table=str(tmp_path / "t.csv"), test_datasets=["b"])
    assert built.testing.cases[1, 1:, SUIT].tolist() == [1, 0]
    assert Advised(built.testing).under("error").given.tolist() == [0, 1]


def scores(preset, table, tmp_path, **keys):
    keys = SMALL | {"problem.table": str(table)} | keys
    summary = islands.run(preset, keys, out=tmp_path / "run", inline=True).summary
    return summary, {name: result["mean"] for name, result in summary["test"].items()}


@pytest.mark.slow
def test_the_steady_solver_beats_one_that_times_out(tmp_path):
    runs = [f"i,steady,10,ok\ni,flaky,{'30,timeout' if at else '1,ok'}\n" for at in range(9)]
    (tmp_path / "t.csv").write_text("instance,solver,runtime,status\n" + "".join(runs))
    keys = {"objectives": ["time"], "problem.tick": 1, "problem.tasks": 1, "generations": 40}
    _, tested = scores("allocation", tmp_path / "t.csv", tmp_path, **keys)
    assert tested["champion"] == tested["oracle"] == tested["best-model"] == 10 < tested["when-idle"]


@pytest.mark.parametrize("preset", ["allocation", "allocation-paper"])
@pytest.mark.slow
def test_a_table_of_times_is_ranked_on_time(preset, tmp_path):
    runs = [f"i{at},m{model},{2 + 5 * model}\n" for at in range(4) for model in range(2)]
    (tmp_path / "t.csv").write_text("instance,solver,runtime\n" + "".join(runs))
    keys = {"problem.tick": 1, "problem.tasks": 2, "islands.population": 30, "islands.count": 1}
    summary, tested = scores(preset, tmp_path / "t.csv", tmp_path, **keys)
    assert summary["score"] == "time"
    assert tested["best-model"] == 2 <= tested["champion"] < tested["random"]
    for result in summary[
        "test"
    ].values():  # with discarded work, so evolving on the error is evolving on time
        assert result["objectives"]["error"] == pytest.approx(result["mean"] / 7)
    if preset == "allocation":
        assert summary["hypervolume_ratio"] > 0.2 < summary["hypervolume_ratio_test"]
    (tmp_path / "t.csv").unlink()
    assert islands.evaluate(tmp_path / "run", "champion")["test"]["champion"]["mean"] == tested["champion"]


def test_a_run_of_the_first_reading_goes_on_with_its_own_rows_and_split(table, tmp_path):
    """It left failed runs out, and used a lone row on both sides."""
    file, folder = Path(table["table"]), tmp_path / "run"
    header, *lines = file.read_text().splitlines()
    file.write_text("\n".join([header, *lines[3:]]))
    keys = SMALL | {f"problem.{key}": value for key, value in table.items()} | {"problem.lone_rows": "shared"}
    whole = islands.run("allocation", keys | {"generations": 6}, out=tmp_path / "whole", inline=True).summary
    islands.run("allocation", keys, out=folder, inline=True)
    description, settings = (
        json.loads((folder / name).read_text()) for name in ("run.json", "settings.json")
    )
    del description["reading"], settings["problem"]["lone_rows"]
    (folder / "run.json").write_text(json.dumps(description))
    (folder / "settings.json").write_text(json.dumps(settings))
    file.write_text(file.read_text() + "\nd1,m1,,0.06")
    for generations in (5, 6):
        resumed = islands.resume(folder, {"generations": generations}, inline=True).summary
    assert (resumed["digest"], resumed["test"]) == (whole["digest"], whole["test"])
    assert (resumed["unseen"], resumed["hypervolume_ratio_test"]) == (False, None)


@pytest.mark.parametrize(
    ("before", "after", "unseen"),
    [
        ({}, {}, True),
        ({}, {"tasks": 7, "tick": 0.005}, True),
        ({}, {"split_seed": 1}, False),
        ({}, {"test_share": 0.5}, False),
        ({"test_share": 0.5}, {"test_share": 0.25}, True),
        ({}, {"test_datasets": ["d1"]}, False),
        ({"test_share": 0}, {"test_share": 0.3}, False),
        ({"test_datasets": ["d1", "d2"]}, {"test_datasets": ["d2"]}, True),
        ({"test_datasets": ["d1"]}, {"test_datasets": []}, False),
        ({}, {"models": ["m1", "m2"]}, False),
        ({"datasets": ["d0", "d1"]}, {"datasets": ["d2", "d3"]}, True),
    ],
)
def test_rows_are_unseen_only_if_the_run_never_trained_on_them(table, before, after, unseen):
    trained, tested = AllocationSettings(**table | before), AllocationSettings(**table | before | after)
    assert tested.build({}).is_unseen_by(trained) == unseen


def test_another_table_is_unseen_only_where_its_pairs_are_new(table, tmp_path):
    header, *lines = Path(table["table"]).read_text().splitlines()
    for rows, unseen in ((lines[::-1], False), ([f"new{line}" for line in lines], True)):
        (tmp_path / "other.csv").write_text("\n".join([header, *rows]))
        tested = AllocationSettings(**table | {"table": str(tmp_path / "other.csv")}).build({})
        assert tested.is_unseen_by(AllocationSettings(**table)) == unseen


def test_a_copy_is_not_interpreted_again(tmp_path):
    (tmp_path / "t.csv").write_text("dataset,model,error,time,status\na,m,0.1,1,ok\na,n,,9999,timeout\n")
    kept = problem(table=str(tmp_path / "t.csv")).inputs["table"]
    (tmp_path / "inputs").mkdir()
    (tmp_path / "run.json").touch()
    (copy := tmp_path / "inputs" / kept.name).write_bytes(kept.content())
    assert problem(table=str(copy)).inputs["table"].digest == kept.digest


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": ["m9"]}, "problem.models"),
        ({"workers": {"m9": 1}}, "problem.workers"),
        ({"test_datasets": [f"d{at}" for at in range(6)]}, "leave rows"),
        ({"tick": 1e-12}, "problem.tick"),
        ({"tasks": 100_000}, "past the limit"),
        ({"attributes": ["luck"]}, "luck"),
        ({"memory": "own"}, "no worker knows"),
    ],
)
def test_bad_keys_are_refused(table, keys, message):
    with pytest.raises(InputError, match=message):
        problem(**table | keys)


def test_a_run_has_baselines_and_a_front_and_keeps_its_table(table, tmp_path):
    keys = SMALL | {f"problem.{key}": value for key, value in table.items()}
    run = islands.run("allocation", keys, out=tmp_path / "run", inline=True)
    tested = {name: result["mean"] for name, result in run.summary["test"].items()}
    assert tested["oracle"] == tested["threshold"] == pytest.approx(0.1)
    assert tested["best-model"] == pytest.approx(0.3, abs=0.03)
    assert 0 < run.summary["hypervolume_ratio"] < 1.1
    assert len(run.summary["front"]["evolved"]) == len(run.front)

    for changes, unseen in (({"problem.split_seed": 1}, False), ({"problem.error_floor": 0.01}, True)):
        assert islands.evaluate(run, "champion", changes)["unseen"] == unseen

    file = Path(table["table"])
    file.write_text(file.read_text().replace("0.4", "0.5"))
    with pytest.raises(InputError, match="has changed"):
        islands.evaluate(tmp_path / "run")
    file.unlink()
    assert islands.evaluate(tmp_path / "run", "champion")["test"]["champion"]["mean"] == tested["champion"]


def test_baselines_do_not_depend_on_the_attributes_that_strategies_see(table, tmp_path):
    keys = SMALL | {f"problem.{key}": value for key, value in table.items()}
    one, more = (
        islands.run("allocation", keys | extra, out=tmp_path / str(len(extra)), inline=True).summary["test"]
        for extra in ({"problem.attributes": ["busy"]}, {})
    )
    for name in ("when-idle", "threshold", "best-model", "oracle"):
        assert one[name]["objectives"] == more[name]["objectives"]


def test_graphs_and_both_trees_share_one_run(table, tmp_path):
    kinds = {0: {"representation": "gnp"}, 1: {"representation": "decision-tree"}}
    keys = SMALL | {f"problem.{key}": value for key, value in table.items()}
    keys |= {"islands.count": 4, "islands.overrides": kinds, "rules.matching": False}
    run = islands.run("allocation", keys, out=tmp_path / "run", inline=True)
    assert set(run.migrations["source"].to_pylist()) == set(run.migrations["target"].to_pylist()) == {2, 3}
    assert set(run.rules["good_island"].drop_null().to_pylist()) == {0, 1}


@pytest.mark.skipif(not TABLES.exists(), reason="needs the shared tables")
@pytest.mark.parametrize("path", sorted(TABLES.glob("*")), ids=lambda path: path.name)
def test_the_copy_of_a_real_table_reads_as_the_table_does(path, tmp_path):
    kept = problem(table=str(path)).inputs["table"]
    (tmp_path / kept.name).write_bytes(kept.content())
    assert problem(table=str(tmp_path / kept.name)).inputs["table"].digest == kept.digest


def test_duplicates_play_once_and_change_no_score():
    plan = make_plan(load_settings("allocation"))
    config, arena = plan.configs[0], LocalEvaluators(plan.problem.environment, plan.spaces)
    rng = np.random.default_rng(0)
    genomes = config.representation.random(150, rng)
    episodes = training_episodes(config, 0, 0, len(genomes))
    once, each = (
        play(one, arena, genomes, "training", *episodes) for one in (config, replace(config, duplicates=None))
    )
    np.testing.assert_array_equal(once.population.costs, each.population.costs)
    np.testing.assert_array_equal(once.population.violation, each.population.violation)
    played = once.turns > 0
    assert 20 < played.sum() < 120
    assert (once.turns == each.turns)[played].all()
