"""What a run makes of the keys that its settings leave open."""

import time

import numpy as np
import pytest

import islands
from islands.evolution.plan import make_plan
from islands.plugins.resolver import set_aside
from islands.settings.load import changed, load_settings

TILES, STOCK = {"problem.name": "tileworld"}, {"problem.name": "inventory"}


def plan_of(*given):
    plain, objects = set_aside({key: value for one in given for key, value in one.items()})
    return make_plan(load_settings(plain), objects)


def kinds(*given):
    return [config.settings.representation for config in plan_of(*given).configs]


def test_auto_races_the_kinds_that_can_decide():
    assert set(kinds(TILES)) == {"growing-gnp", "decision-tree", "score-tree"}
    plan = plan_of(STOCK)
    assert plan.settings.islands.race and len(set(plan.entrants)) == 2 and set(kinds(STOCK)) == {"score-tree"}


@pytest.mark.parametrize("base", [TILES, {"extends": "tileworld-quick"}, {"extends": "tileworld"}])
@pytest.mark.parametrize(
    "keys",
    [
        {"gnp.epsilon": 0.2},
        {"islands.count": 2, "islands.overrides": {1: {"gnp.epsilon": 0.2}}},
        {"selection.method": "nsga2", "objectives": ["tiles", "size"]},
        {"variation": "copy:copy"},
        {"selection.parents": "random"},
    ],
)
def test_keys_that_only_the_papers_graphs_have_keep_those(base, keys):
    assert set(kinds(base, keys)) == {"gnp"}


def test_there_is_room_for_the_migrants_that_are_asked_for():
    assert plan_of({"extends": "tileworld-quick", "migration.count": 5}).settings.islands.population == 5


def test_the_keys_of_trees_ask_for_trees():
    assert set(kinds(TILES, {"tree.max_nodes": 15})) == {"decision-tree", "score-tree"}


def test_an_island_of_another_kind_does_not_get_the_search_of_growing_graphs():
    plan = plan_of(
        {"extends": "tileworld-quick", "islands.count": 2, "islands.overrides.1.representation": "gnp"}
    )
    assert [config.settings.selection.method for config in plan.configs] == ["growth", "elitist"]


def test_what_the_user_gives_holds_for_every_island():
    plan = plan_of(TILES, {"islands": {"count": 7, "population": 12}, "training.episodes": 3})
    own = {(one.settings.islands.population, one.settings.training.episodes) for one in plan.configs}
    assert own == {(12, 3)} and len(plan.configs) == 7
    assert plan.entrants[len(set(plan.entrants))] == plan.entrants[0]


@pytest.mark.parametrize(
    "given", [TILES, STOCK, STOCK | {"start.programs": ["20 - on_hand"]}, {"extends": "tileworld"}]
)
def test_stored_settings_stay_as_they_are(given):
    settings = plan_of(given).settings
    assert make_plan(changed(settings, {})).settings.model_dump() == settings.model_dump()


class Slow(islands.Environment):
    judgments, actions, steps, compiles = {"light": ("off", "on")}, ("a", "b"), 5, False

    def __init__(self, seconds):
        self.seconds = seconds

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.randint(2)

    def act(self, agent, action):
        time.sleep(self.seconds)
        return float(action)


def test_what_sets_the_length():
    def length(*given):
        settings = plan_of(*given).settings
        return settings.generations, settings.stop.agent_steps, settings.stop.seconds

    assert length(TILES) == (None, 300_000_000, None)
    assert length(TILES, {"stop.seconds": 5}) == (None, None, 5)
    assert length(TILES, {"generations": 7}) == (7, None, None)
    assert length(TILES, {"selection.tournament": 3}) == (100, None, None)
    rows = islands.FromFunction(
        lambda rule, rng, stage: rule(np.arange(500.0)).var(), ("x",), {"spread": "min"}
    )
    assert length({"problem.name": rows, "problem.compile": False}) == (None, 500 * 200_000, None)
    assert length({"problem.name": Slow(0.001)}) == (None, None, 300)


@pytest.mark.parametrize(
    ("keys", "episodes"),
    [
        ({"stop.agent_steps": 10**6}, 50),
        ({"stop.agent_steps": 9 * 10**6}, 100),  # the winner plays 6,000 episodes of 900 steps
        ({"stop.agent_steps": 10**9}, 200),
        ({"stop.agent_steps": 10**9, "validation.episodes": 7}, 7),
        ({"generations": 500}, 50),
    ],
)
def test_a_larger_budget_judges_its_race_on_more_episodes(keys, episodes):
    assert plan_of(TILES, keys).settings.validation.episodes == episodes
