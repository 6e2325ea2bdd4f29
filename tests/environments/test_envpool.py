"""Whole batches in EnvPool, against the same episodes played one at a time in the usual loop."""

import copy
import sys

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import islands
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import keys
from islands.evaluators.user.uncompiled import UncompiledArena
from islands.evolution.plan import make_plan
from islands.problems.gymnasium.pooled import _are_alike
from islands.settings.load import load_settings

from .test_native_policies import FORMULAS, SMALL, assert_scores_as_tested

envpool = pytest.importorskip("envpool")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*precision lowered")]


def task(name, **keys):
    return {"problem": {"name": "gymnasium", "id": name, "engine": "envpool", **keys}}


class Single:
    """One of EnvPool's environments, with Gymnasium's interface and no time limit."""

    def __init__(self, problem):
        self.name, self.arguments = problem.id, problem.arguments | {"max_episode_steps": 10**6}

    def reset(self, seed):
        self.pool = envpool.make_gymnasium(self.name, seed=seed, **self.arguments)
        return self.pool.reset()[0][0], {}

    def step(self, action):
        return *(part[0] for part in self.pool.step(np.array([action]))[:4]), {}

    def close(self):
        pass


def singly(plan):
    environment = copy.copy(plan.problem.environment)
    environment.make = lambda: Single(plan.settings.problem)
    return UncompiledArena(environment, plan.spaces)


@pytest.mark.parametrize(
    ("problem", "kind"),
    [
        (task("Pendulum-v1", steps=25) | FORMULAS, "score-tree"),
        (task("CartPole-v1", steps=12), "gnp"),
        (task("CartPole-v1", arguments={"max_episode_steps": 12}), "decision-tree"),
        (task("Blackjack-v1", arguments={"natural": True, "sab": False}), "decision-tree"),
        (task("CliffWalking-v1", steps=9), "decision-tree"),
    ],
)
def test_a_score_does_not_depend_on_its_batch(problem, kind, monkeypatch):
    plan = make_plan(load_settings(problem | {"representation": kind}))
    programs, arena = plan.configs[0].representation, open_arena(plan.problem.environment, plan.spaces)
    for count, episodes in ((30, 3), (2, 20)):
        genomes, worlds = programs.random(count, np.random.default_rng(0)), keys(1, np.arange(episodes))
        batch = Batch(
            programs.controller(genomes, "training"), worlds, keys(np.arange(count)[:, None], worlds)
        )
        expected = singly(plan).play(batch)
        assert len(np.unique(expected.objectives)) > 1 or count == 2
        for most in (512, 7):
            monkeypatch.setattr("islands.problems.gymnasium.pool_arena.MOST_ENVIRONMENTS", most)
            scores = arena.play(batch)
            for name in ("objectives", "turns", "faulty", "result"):
                assert np.array_equal(getattr(scores, name), getattr(expected, name)), name


def test_rules_are_extracted_and_tuned_as_in_the_usual_loop(tmp_path, monkeypatch):
    changes = task("CartPole-v1", steps=12) | {"representation": "gnp", "rules.enabled": True}
    changes |= {"rules.tuning": {"enabled": True, "rounds": 3, "pruning_rounds": 2, "episodes": 8}}
    pooled = islands.run(SMALL | changes, out=tmp_path / "pooled", inline=True)
    plan, usual = make_plan(pooled.settings), "islands.problems.gymnasium.pool_arena.PoolArena.play"
    arenas = singly(plan), UncompiledArena(plan.problem.environment, plan.spaces)
    arenas[0].environment.reusable = False
    sampling = UncompiledArena(arenas[0].environment)
    monkeypatch.setattr(
        usual, lambda self, batch: (arenas[batch.stage > 0] if self.spaces.cuts else sampling).play(batch)
    )
    plain = islands.run(SMALL | changes, out=tmp_path / "plain", inline=True)
    assert {"rules", "rules-tuned"} <= pooled.summary["test"].keys()
    for name in ("digest", "agent_steps", "test"):
        assert pooled.summary[name] == plain.summary[name]


def test_a_run_repeats_on_ray_and_is_tested_in_gymnasium(tmp_path):
    changes = task("Pendulum-v1", steps=25) | FORMULAS | {"generations": 4}
    changes |= {"islands": {"count": 2, "population": 20}, "migration": {"mode": "lagged", "interval": 1}}
    inline = islands.run(SMALL | changes, out=tmp_path / "inline", inline=True)
    assert_scores_as_tested(inline)
    on_ray = islands.run(SMALL | changes, {"evaluators.count": 3}, out=tmp_path / "ray")
    assert on_ray.summary["digest"] == inline.summary["digest"]


def test_an_endless_episode_asks_for_steps(monkeypatch):
    plan = make_plan(load_settings(task("CliffWalking-v1", steps=9) | {"representation": "decision-tree"}))
    plan.problem.environment.steps = None
    monkeypatch.setattr("islands.evaluators.environment.ENDLESS_TURNS", 5)
    trees, worlds = plan.configs[0].representation, keys(0)
    batch = Batch(
        trees.controller(trees.random(1, np.random.default_rng(0)), "training"), worlds, worlds[None]
    )
    with pytest.raises(islands.RunError, match="had not ended after 5 turns"):
        open_arena(plan.problem.environment, plan.spaces).play(batch)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (task("Taxi-v4"), "EnvPool does not have this task"),
        (task("Pendulum-v1", arguments={"g": 5}), "EnvPool has no argument 'g'"),
    ],
)
def test_refusals(problem, message):
    with pytest.raises(islands.InputError, match=f"problem.id = .*: {message}"):
        make_plan(load_settings(problem))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "envpool", None)
    with pytest.raises(islands.InputError, match="needs the envpool extra"):
        make_plan(load_settings(task("Pendulum-v1")))


@pytest.mark.parametrize(
    ("pooled", "is_alike"),
    [
        (Box(-0.4, 0.4, (2,), np.float64), True),
        (Box(-0.4, 0.5, (2,), np.float64), False),
        (Box(-0.4, 0.4, (3,), np.float32), False),
        (Discrete(2), False),
    ],
)
def test_actions_may_differ_from_gymnasiums_only_in_precision(pooled, is_alike):
    assert _are_alike(pooled, Box(-0.4, 0.4, (2,), np.float32)) == is_alike
