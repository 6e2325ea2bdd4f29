"""Numbers, candidates and masks, through whole runs; and the stage and generator that classes get."""

import numpy as np
import pytest
from deciders import Aim, Doors, Shop, Staged

import islands
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.evaluators.streams import generator_for
from islands.evaluators.user.compile_check import check_compilation


def policy(result):
    exec(islands.export(result), space := {})
    return space["Policy"]()


def test_numbers_are_evolved_and_shown_in_the_users_units(usual_run):
    result = usual_run(Aim)
    assert result.summary["notes"] == [] and result.summary["test"]["champion"]["mean"] < 0.5
    push, count = policy(result).act({"x": 0.5, "y": 300})
    assert (push, count, type(count)) == (pytest.approx(1.5, abs=0.05), 13, int)
    assert policy(result).act([1e9, -1e9]) == [3, 0]
    assert float(result.sympy()[1].subs({"x": 0, "y": 700})) == pytest.approx(17, abs=0.5)
    assert "count is rounded, at least 0, at most 20" in islands.show(result)


def test_candidates_are_chosen_among(usual_run):
    result = usual_run(Shop)
    assert result.summary["notes"] == [] and result.summary["test"]["champion"]["mean"] < 0.1
    offers = [[100, 1], {"worth": 300, "price": 1.4}, [280, 0.6], [280, 0.6]]
    assert policy(result).choose([0.5], offers) == 2


def test_the_best_allowed_action_is_taken(usual_run):
    result = usual_run(Doors)
    assert result.summary["test"]["champion"]["mean"] > 9
    assert result.summary["test"]["random"]["mean"] == pytest.approx(5, abs=0.8)
    assert policy(result).act([0.9, 0.1, 0.6], [0, 1, 1]) == 2


def test_a_graph_obeys_masks_too(run):
    changes = {"representation": "gnp", "generations": 2, "rules.enabled": False, "problem.compile": False}
    assert policy(run(Doors, changes)).act([0.9, 0.1, 0.6], [0, 1, 0]) == 1  # `act` asserts it in the run


@pytest.mark.parametrize("environment", [Aim, Shop, Doors])
def test_uncompiled_gives_the_same_run(run, environment):
    short = {"generations": 2, "islands.population": 10, "validation.episodes": 3, "test.episodes": 3}
    compiled, plain = (run(environment, short | {"problem.compile": flag}) for flag in (True, False))
    assert compiled.history["mean"].to_pylist() == pytest.approx(plain.history["mean"].to_pylist())


@pytest.mark.parametrize("environment", [Aim, Shop])
@pytest.mark.parametrize("kind", ["gnp", "decision-tree"])
def test_a_kind_that_cannot_decide_says_which_can(run, environment, kind):
    with pytest.raises(
        islands.InputError, match=f"{kind} cannot make this problem's decision.*score-tree can"
    ):
        run(environment, {"representation": kind, "problem.compile": False})


def variant(base, **attributes):
    return type("Variant", (base,), {"compiles": False} | attributes)


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (variant(Aim, outputs={}), "`outputs` must map"),
        (variant(Aim, outputs={"a": (3, 1)}), "'a' must be .low, high."),
        (variant(Aim, outputs={"a": range(0, 9, 2)}), "step of 1"),
        (variant(Shop, features=("day", "price")), "must be different names"),
        (variant(Shop, features="worth"), "`features` must be a list"),
        (variant(Shop, candidates=lambda self, agent, features: 0), "`candidates` returned 0"),
        (variant(Shop, candidates=lambda self, agent, features: 151), "returned 151, not 1 to"),
        (
            variant(Shop, candidates=lambda self, agent, features: features.fill(np.nan) or 2),
            "'worth' is NaN",
        ),
        (variant(Doors, mask=lambda self, agent, allowed: allowed.fill(0)), "`mask` allowed no action"),
    ],
)
def test_slips_are_named(run, environment, message):
    with pytest.raises(islands.InputError, match=message):
        run(environment)


@pytest.mark.parametrize("compiles", [True, False])
def test_a_class_is_told_the_stage(run, compiles):
    result = run(Staged, {"generations": 1, "problem.compile": compiles})
    scores = result.history["best"][0].as_py(), result.findings.champion.validation["reward"]
    assert (*scores, result.summary["test"]["champion"]["mean"]) == (1, 2, 3)


class Draws(Staged):
    """`reset` cannot be compiled, so compiled code goes on from where Python left the generator."""

    def reset(self):
        self.first = float(self.rng.dirichlet([1, 2])[0] + {1: 0}[1])

    def act(self, agent, action):
        return self.first + self.rng.poisson(5) + self.rng.weibull(3) + self.rng.gamma(2.0)


class OwnNames(Staged):
    def __init__(self):
        self.stage, self.rng = 7, 0.5

    def observe(self, agent, judgments, measurements):
        self.stage += 1

    def act(self, agent, action):
        return self.stage + self.rng


def played(environment, worlds):
    environment = check_compilation(environment).environment
    spaces = Spaces.of(environment)
    scores = open_arena(environment, spaces).play(Batch(RandomActions(spaces), worlds, worlds[None]))
    return environment._islands_execution.compiled, scores.objectives[0, :, 0].tolist()


def test_a_classes_generator_is_numpys():
    worlds, expected = keys(np.arange(5)), []
    for rng in map(generator_for, worlds.tolist()):
        first, _ = rng.dirichlet([1, 2])[0], rng.normal(0, 1)
        expected.append(first + rng.poisson(5) + rng.weibull(3) + rng.gamma(2.0))
    assert played(Draws(), worlds) == ("steps", pytest.approx(expected, rel=1e-12))
    assert len(set(expected)) == 5


def test_a_class_keeps_a_stage_and_an_rng_of_its_own():
    assert played(OwnNames(), keys(0)) == ("all", [8.5])
