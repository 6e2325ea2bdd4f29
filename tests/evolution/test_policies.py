"""Users' policies, constraints and migration, through whole runs."""

import numpy as np
import pytest

import islands
from islands.evolution.plan import make_plan
from islands.settings.load import load_settings

SMALL = {
    "generations": 6,
    "representation": "decision-tree",
    "islands": {"count": 2, "population": 16},
    "selection.elites": 0,
    "training": {"episodes": 2, "fresh": False, "shared": True},
    "validation": {"episodes": 2, "finalists": 2},
    "test.episodes": 4,
    "rules.enabled": False,
    "report": False,
}
CLONING = {"tree": {"crossover_rate": 0, "mutation_rate": 0, "subtree_mutation_rate": 0}}


class Digits(islands.Environment):
    """Its score spells the actions, so programs that act differently never tie."""

    judgments, actions = {"time": list("abcd")}, ("0", "1", "2")
    steps, compiles = 4, False

    def reset(self):
        self.time = 0

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.time

    def act(self, agent, action):
        self.time += 1
        return action * 3.0 ** (self.time - 1)


class Limited(Digits):
    objectives, constraint = {"reward": "max", "excess": "min"}, "excess"

    def __init__(self, limit):
        self.limit = limit

    def outcome(self, objectives):
        objectives[1] = max(0, self.limit - objectives[0])


def run(folder, changes, environment=Digits):
    return islands.run(SMALL, changes, environment=environment, inline=True, out=folder)


def column(result, name, island=0):
    return result.history[name].to_numpy()[result.history["island"].to_numpy() == island]


def last(costs, count, rng):
    return np.full(count, costs[:, 0].argmax())


def first(costs, count, rng):
    return np.arange(count)


def test_a_users_selection_picks_the_parents(tmp_path):
    result = run(tmp_path, CLONING | {"selection.parents": last, "migration.mode": "none"})
    best, worst = column(result, "best"), column(result, "worst")
    assert best[0] > worst[0] and (best[1:] == worst[0]).all()


def test_a_users_policy_picks_the_emigrants(tmp_path):
    result = run(tmp_path, {"migration": {"emigrants": last, "interval": 1, "count": 1}})
    sent = [row for row in result.migrations.to_pylist() if row["source"] == 0]
    assert [row["home_score"] for row in sent] == column(result, "worst").tolist()
    assert column(result, "worst")[0] < column(result, "best")[0]


def test_a_users_policy_picks_whom_migrants_replace(tmp_path):
    changes = CLONING | {"selection.elites": 15, "migration": {"emigrants": last, "interval": 1, "count": 8}}
    usual = run(tmp_path / "usual", changes)
    own = run(tmp_path / "own", changes | {"migration.replace": first})
    assert column(own, "best")[1] < column(own, "best")[0] == column(usual, "best")[1]


def test_only_a_feasible_individual_reaches_a_target(tmp_path):
    never = run(tmp_path / "never", {"stop.target": 1}, Limited(1000))
    assert (never.summary["stopped_by"], never.summary["generations"]) == ("generations", 6)
    assert column(never, "violation").tolist() == (1000 - column(never, "best")).tolist()
    assert not never.summary["test"]["champion"]["feasible"]
    assert never.summary["notes"][-1].startswith("The champion is infeasible: its mean excess is 9")
    soon = run(tmp_path / "soon", {"stop.target": 1}, Limited(5))
    assert (soon.summary["stopped_by"], soon.summary["generations"]) == ("target", 1)
    assert soon.summary["test"]["champion"]["feasible"]


class Huge(Digits):
    judgments, measurements = {}, ("x",)

    def observe(self, agent, judgments, measurements):
        measurements[0] = 1e200


def test_programs_that_overflow_rank_last_and_are_counted_aloud(tmp_path, caplog):
    result = run(tmp_path, {"representation": "score-tree", "tree.initial_depth": 3}, Huge)
    count = result.summary["faulty"]
    assert 0 < count == result.history["faulty"].to_numpy().sum()
    assert f"In {count} of 192 evaluations the program overflowed" in caplog.text
    assert result.summary["test"]["champion"]["mean"] == 80


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({}, None),
        ({"generations": 11}, None),
        ({"migration.mode": "none", "generations": 3}, None),
        ({"generations": 10}, "islands 0, 1: after migration.interval"),
        ({"generations": 14, "migration.mode": "lagged"}, "islands 0, 1: after migration.interval"),
        ({"islands.overrides.1.migration.interval": 500}, "island 1: after migration.interval"),
        ({"islands.overrides.1.tree.max_nodes": 31}, "islands 0, 1: no other island"),
        ({"islands": {"count": 3, "overrides.1.representation": "gnp"}}, "island 1: no other island"),
    ],
)
def test_a_run_says_where_no_migrant_can_move(changes, note):
    notes = make_plan(load_settings({"representation": "decision-tree"}, changes)).problem.notes
    assert [note in one for one in notes] == [True] * bool(note)
