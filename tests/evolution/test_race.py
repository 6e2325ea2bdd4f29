"""Runs whose length a budget sets."""

from collections import defaultdict
from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import islands
from benchmarks.faults import ACTORS, living, until
from islands.cluster.race import field_size, winners_progress
from islands.cluster.watcher import Watcher
from islands.evolution.pacing import LEGS, by_doubling
from islands.search.elitist import Elitist

STEPS = 12_000_000
#: Island 0 cannot vary its programs, so it must lose.
RACE = {
    "problem.name": "tileworld",
    "islands": {
        "count": 3,
        "population": 20,
        "race": True,
        "overrides": {
            0: {"gnp": {"mutation_rate": 0, "crossover_rate": 0, "judgment_nodes": 1}},
            1: {"gnp.mutation_rate": 0.02},
            2: {"gnp.mutation_rate": 0.05, "training.episodes": 3},
        },
    },
    "training.episodes": 2,
    "migration": {"mode": "lagged", "interval": 3},
    "validation.episodes": 20,
    "rules.enabled": False,
    "test.episodes": 5,
    "report": False,
}
BUDGET = {"stop.agent_steps": STEPS}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("race"), count()

    def run(changes=BUDGET, inline=True, **options):
        return islands.run(RACE, changes, out=folder / str(next(numbers)), inline=inline, **options)

    return run


@pytest.fixture(scope="module")
def calm(run):
    return run()


class At(Watcher):
    def __init__(self, done, act):
        self.done, self.act = done, act

    def progress(self, state):
        if self.act and state.done >= self.done:
            act, self.act = self.act, None
            act(self)


def test_the_budget_is_spent_and_not_exceeded(calm):
    summary = calm.summary
    assert (summary["status"], summary["stopped_by"]) == ("finished", "agent_steps")
    assert 0.99 * STEPS <= summary["agent_steps"] <= STEPS
    assert (
        summary["agent_steps"] == sum(calm.history["agent_steps"].to_pylist()) + summary["validation_steps"]
    )


def test_those_behind_on_validation_are_stopped_and_the_winner_gets_their_steps(calm):
    legs = defaultdict(list)
    for row in calm.race.to_pylist():
        legs[row["leg"]].append(row)
    assert [len(rows) for rows in legs.values()] == [3] * 6 + [2] * 5 + [1] * 9
    for leg in (5, 10):
        assert min(legs[leg], key=lambda row: row["score"])["stopped"]
        assert sum(row["stopped"] for row in legs[leg]) == 1
    assert legs[5][0]["stopped"]
    [winner] = legs[19]
    assert winner["steps_to"] == pytest.approx(STEPS * (0.3 / 3 + 0.25 / 2 + 0.45), rel=0.02)
    assert winner["progress_to"] == 1
    assert "joined" in calm.migrations["fate"].to_pylist()


def test_the_champion_is_about_the_best_that_was_ever_validated(calm):
    *checks, closing = calm.validation.to_pylist()
    assert closing["score"] == calm.findings.champion.validation["tiles"]
    assert closing["score"] >= 0.8 * max(row["score"] for row in checks)  # on more episodes
    for island in range(3):
        scores = [row["score"] for row in checks if row["island"] == island]
        assert scores == sorted(scores)


def test_each_size_beats_the_smaller_ones_and_is_a_controller(calm):
    rows = calm.sizes.to_pylist()
    assert all(a["size"] < b["size"] and a["tiles"] < b["tiles"] for a, b in pairwise(rows))
    assert len(rows) > 1 and rows[-1]["tiles"] == calm.findings.champion.validation["tiles"]
    name = f"size-{rows[0]['size']}"
    assert islands.evaluate(calm, name)["test"][name]["size"] == rows[0]["size"]
    assert f"{rows[0]['size']} of its" in islands.show(calm, name)


@pytest.mark.parametrize("done", [0.12, 0.3, 0.8])
def test_it_resumes_as_if_never_stopped(run, calm, done):
    stopped = run(watcher=At(done, lambda watcher: setattr(watcher, "interrupted", True)))
    assert stopped.summary["status"] == "interrupted"
    resumed = islands.resume(stopped, inline=True)
    assert resumed.summary["digest"] == calm.summary["digest"]
    assert resumed.race.drop_columns("score").equals(calm.race.drop_columns("score"))


def test_a_larger_budget_goes_to_the_winner(run):
    short = run({"stop.agent_steps": STEPS // 4})
    longer = islands.resume(short, {"stop.agent_steps": STEPS // 2}, inline=True)
    assert 0.98 * STEPS / 2 <= longer.summary["agent_steps"] <= STEPS / 2
    assert set(longer.race["island"].to_pylist()[len(short.race) :]) == {short.race["island"][-1].as_py()}


def test_more_generations_become_a_larger_budget(run, tmp_path):
    short = run({"stop.agent_steps": STEPS // 4})
    with pytest.raises(islands.InputError, match="cannot take away"):
        islands.resume(short, {"stop.agent_steps": None}, inline=True)
    longer = islands.resume(short, {"generations": 150}, inline=True)
    winner = longer.race["island"][-1].as_py()
    assert longer.history["island"].to_pylist().count(winner) == pytest.approx(150, rel=0.1)
    assert longer.summary["generations"] == short.summary["generations"]  # those that were stopped stay so
    assert islands.replay(longer, tmp_path, inline=True).summary["digest"] == longer.summary["digest"]


@pytest.mark.parametrize("seed", [102, 103])
def test_a_budget_of_about_one_generation_is_replayed(run, tmp_path, seed):
    first = run({"stop.agent_steps": 230_000}, seed=seed)
    assert islands.replay(first, tmp_path, inline=True).summary["digest"] == first.summary["digest"]


def test_the_archive_is_paid_for(run):
    both = {"objectives": ["tiles", "size"], "selection.method": "nsga2", "stop.agent_steps": STEPS // 4}
    rare, often = (run(both | {"archive.interval": interval}).summary for interval in (1000, 1))
    assert often["generations"] < 0.8 * rare["generations"]


@pytest.mark.slow
def test_a_run_starts_from_a_race(tmp_path):
    given = {"problem.name": "inventory", "stop.agent_steps": 400_000, "test.episodes": 5, "report": False}
    first = islands.run(given, out=tmp_path / "first", inline=True)
    second = islands.run(given | {"start.population": first}, out=tmp_path / "second", inline=True)
    starts = [run.history["mean"][0].as_py() for run in (first, second)]
    assert starts[1] < starts[0] and second.settings.islands.count == first.settings.islands.count


@pytest.mark.parametrize(
    ("changes", "stop_at", "reason"),
    [
        ({"stop.seconds": 0.3}, None, "seconds"),
        (BUDGET, 0.4, "callback"),
        (BUDGET | {"stop.patience": 4}, None, "patience"),
        (BUDGET | {"stop.target": 1.5}, None, "target"),
        ({"generations": 10_000, "stop.patience": 8}, None, "patience"),
    ],
)
def test_replay_repeats_however_it_ended(run, tmp_path, changes, stop_at, reason):
    first = run(changes, watcher=At(stop_at or 2, lambda watcher: setattr(watcher, "satisfied", True)))
    assert (first.summary["status"], first.summary["stopped_by"]) == ("finished", reason)
    assert islands.replay(first, tmp_path, inline=True).summary["digest"] == first.summary["digest"]


def test_patience_counts_from_the_last_gain(run):
    ended = run({"generations": 10_000, "stop.patience": 8})
    checks = ended.validation.to_pylist()[:-1]
    best = max(row["score"] for row in checks)
    gained = min(row["generation"] for row in checks if row["score"] == best)
    assert ended.summary["generations"] == gained + 1 + 8


@settings(max_examples=30, derandomize=True)
@given(st.integers(1, 100))
def test_the_field_narrows_to_one_whose_progress_ends_at_1(entrants):
    sizes = [field_size(entrants, leg) for leg in range(LEGS)]
    assert sizes == sorted(sizes, reverse=True) and (sizes[0], sizes[-1]) == (entrants, 1)
    progress = [winners_progress(entrants, leg) for leg in range(LEGS + 1)]
    assert progress == sorted(set(progress)) and (progress[0], progress[-1]) == (0, 1)


def test_without_a_budget_progress_ends_at_each_doubling():
    assert [by_doubling(at - 1) for at in (5, 25, 26, 50, 75, 100, 400)] == [0.2, 1, 0.52, 1, 0.75, 1, 1]


@pytest.mark.slow
def test_on_ray_it_has_the_inline_digest_though_an_island_is_killed(run, calm, shared_ray):
    import psutil

    def kill(_):
        for actor in until(lambda: living(psutil.Process().children(recursive=True), ACTORS["island"])):
            actor.kill()

    assert run(inline=False, watcher=At(0.4, kill)).summary["digest"] == calm.summary["digest"]


@pytest.mark.slow
def test_a_free_running_race_is_replayed(run, tmp_path, shared_ray):
    free = run(BUDGET | {"migration.mode": "async"}, inline=False)
    assert free.summary["agent_steps"] <= STEPS
    assert islands.replay(free, tmp_path, inline=True).summary["digest"] == free.summary["digest"]


class Spendthrift(Elitist):
    """One generation costs as much as fifteen others."""

    def ask(self, population, state, rng):
        state["lived"] = state.get("lived", 0) + 1
        return super().ask(population, state, rng)._replace(episodes=range(30 if state["lived"] == 10 else 2))


def test_an_island_is_judged_by_its_last_generation_even_after_a_long_one(run):
    """It then has no room for some legs, and it is checked only after a generation."""
    raced = run(BUDGET | {"selection.method": Spendthrift, "validation.episodes": 200})
    [stopped] = {0, 1, 2} - {row["island"] for row in raced.race.to_pylist() if row["done"] > 0.31}
    lived = [row["generation"] for row in raced.history.to_pylist() if row["island"] == stopped]
    assert max(row["generation"] for row in raced.validation.to_pylist() if row["island"] == stopped) == max(
        lived
    )
    assert raced.summary["agent_steps"] <= STEPS
