"""Every learner goes the way of the objective that is pursued."""

import numpy as np
import pytest

import islands
from islands.evaluators.controller import Reward
from islands.evaluators.user.compile_check import check_compilation
from islands.evaluators.user.rewards import reward_for

SETTINGS = {
    "generations": 4,
    "islands": {"count": 1, "population": 12},
    "gnp": {"judgment_nodes": 4, "processing_nodes": 4},
    "selection.elites": 1,
    "training.episodes": 3,
    "validation": {"episodes": 8, "finalists": 3},
    "test.episodes": 20,
    "rules": {
        "c": [0.1],
        "tuning": {"enabled": True, "rounds": 40, "episodes": 8, "rate": 0.3, "size": None},
    },
    "report": False,
}


class Costs(islands.Environment):
    """A right guess costs 1 and a wrong one 10."""

    judgments, actions = {"coin": ("heads", "tails")}, ("heads", "tails")
    steps, compiles, objectives = 10, False, {"cost": "min"}

    def reset(self):
        self.spent, self.noise = 0.0, self.random()

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.coin = self.randint(2)

    def act(self, agent, action):
        cost = 1.0 if action == self.coin else 10.0
        self.spent += cost
        return cost


class NegatedInAct(Costs):
    objectives = {"cost": "max"}

    def act(self, agent, action):
        return -Costs.act(self, agent, action)


class NegatedInOutcome(Costs):
    objectives = {"cost": "max"}

    def outcome(self, objectives):
        objectives[0] = -objectives[0]


class CountedApart(NegatedInAct):
    objectives = {"cost": "min"}

    def outcome(self, objectives):
        objectives[0] = self.spent


class OnlyAtTheEnd(CountedApart):
    def act(self, agent, action):
        return 0.0 * Costs.act(self, agent, action)


class BesideAnother(Costs):
    objectives = {"noise": "max", "cost": "min"}

    def act(self, agent, action):
        return 0.0 * Costs.act(self, agent, action) + self.noise

    def outcome(self, objectives):
        objectives[1] = self.spent


class Shaped(NegatedInAct):
    objectives = {"cost": "min"}

    def outcome(self, objectives):
        objectives[0] = self.spent > 10  # random play never avoids it


def run(environment, folder, **changes):
    return islands.run(SETTINGS, changes, environment=environment, inline=True, out=folder)


@pytest.fixture(scope="module")
def minimised(tmp_path_factory):
    return run(Costs, tmp_path_factory.mktemp("costs"))


def test_rules_are_tuned_towards_the_cheapest_policy(minimised):
    assert minimised.summary["test"]["rules-tuned"]["mean"] < 12  # 10 at best, and 55 at random


@pytest.mark.parametrize(("twin", "sign"), [(NegatedInAct, -1), (NegatedInOutcome, -1), (CountedApart, 1)])
def test_an_objective_negated_and_turned_gives_the_same_controllers(minimised, twin, sign, tmp_path):
    other = run(twin, tmp_path)
    ours, theirs = minimised.findings.champion.genomes, other.findings.champion.genomes
    assert ours["q"].any() and ours.tobytes() == theirs.tobytes()
    assert len(minimised.rules) and minimised.rules.equals(other.rules)
    assert len(minimised.tuned) and minimised.tuned.equals(other.tuned)
    assert np.array_equal(minimised.tests["cost"], sign * other.tests["cost"].to_numpy())


@pytest.mark.parametrize("environment", [OnlyAtTheEnd, BesideAnother])
def test_an_objective_that_the_rewards_say_nothing_of_is_paid_at_the_end(environment, tmp_path):
    tests = run(environment, tmp_path, objectives=["cost"], **{"rules.tuning.rounds": 150}).summary["test"]
    assert tests["rules-tuned"]["mean"] < 20


def test_rewards_that_are_hints_are_kept():
    assert reward_for(check_compilation(Shaped()).environment, "cost") == Reward(1.0)
