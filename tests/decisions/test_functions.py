"""Simulators that call the rule themselves. All take two inputs, so that they share compiled controllers."""

import copy
import importlib
import itertools
import math
import random
import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import islands
from benchmarks.peers.plain_jobshop import job_shop
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import keys
from islands.evaluators.streams import generator_for
from islands.evolution.plan import make_plan
from islands.plugins.resolver import set_aside
from islands.programs.score_tree.given import Formulas
from islands.settings.load import load_settings

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
WORLDS = keys(5, np.arange(3))
BRIEF = {"generations": 4, "islands.population": 20, "training.episodes": 2, "migration.mode": "lagged"}
BRIEF |= {"validation.episodes": 3, "test.episodes": 3, "problem.compile": False, "report": False}


def problem(simulate, **more):
    return islands.FromFunction(simulate, **{"inputs": ("x", "y"), "objectives": {"cost": "min"}} | more)


def player(simulate, compile=False, **more):
    """Its `notes` are the run's. Called with a formula, it gives that rule's scores in WORLDS."""
    changes, objects = set_aside({"problem.name": problem(simulate, **more), "problem.compile": compile})
    plan = make_plan(load_settings({}, changes), objects)
    arena = open_arena(plan.problem.environment, plan.spaces)

    def play(formula, stage=0):
        controller = Formulas(plan.settings, plan.spaces, objects).controller(formula)
        return arena.play(Batch(controller, WORLDS, WORLDS[None], stage))

    play.notes, play.spaces = "\n".join(plan.problem.notes), plan.spaces
    return play


def directly(simulate, rule, stage="training"):
    return np.array([simulate(rule, generator_for(int(key)), stage) for key in WORLDS]).reshape(1, 3, -1)


def mixed(rule, rng, stage):
    column, row = rng.normal(0, 1, (70, 1)), rng.integers(0, 9, 3)
    grid = rule(column, row)
    first = rule(rng.random(), 2) + rule(True, np.float32(0.5)) + rule(row[:0], 1).sum()
    return first + grid[69, 2] + rule(grid.T, 1.5)[1, 65], 1.0 if stage == "test" else 0.0


@pytest.mark.parametrize("compile", [False, True])
def test_numbers_and_arrays_give_what_the_formula_gives(compile):
    play = player(mixed, compile, objectives={"cost": "min", "tested": "max"})
    assert play.notes == ("mixed runs compiled" if compile else "mixed runs uncompiled, as plain Python")
    for stage, name in ((0, "training"), (2, "test")):
        expected = directly(mixed, lambda x, y: x * y - 2 * x, name)
        assert play("x * y - 2 * x", stage).objectives == pytest.approx(expected, rel=1e-6)


def test_lists_and_arrays_of_one_keep_their_shape():
    seen = []

    def simulate(rule, rng, stage):
        results = rule([1, 2], (3, 4)), rule(np.ones(1), 2), rule(np.array(2.0), 2), rule([[1]], 1)
        assert [np.shape(one) for one in results] == [(2,), (1,), (), (1, 1)] and not seen
        return {"more": "text", "cost": results[0][1] + results[2]}

    assert player(simulate)("x + y").objectives.tolist() == [[[10]] * 3]


def pair(rule, rng, stage):
    low, high = rule(rng.uniform(-9, 9), 1)
    return [10, 20, 30][low] + rule([1.0, 4.4], 2)[1][1] + high


@pytest.mark.parametrize("compile", [False, True])
def test_several_whole_outputs_are_bounded_integers(compile):
    play = player(pair, compile, outputs={"low": range(3), "high": range(-5, 6)})
    assert ("uncompiled" not in play.notes) == compile
    expected = directly(
        pair, lambda x, y: (int(np.clip(np.rint(x), 0, 2).flat[0]), np.rint(np.multiply(x, y)).clip(-5, 5))
    )
    assert play("x, x * y").objectives.tolist() == expected.tolist()


NUMBERS = itertools.count()


class Shop:
    def __init__(self):
        self.log = []

    def __call__(self, rule, rng, stage):
        def customers():
            while len(self.log) < 5:
                yield random.random() + np.random.rand() + next(NUMBERS)

        for size in customers():
            self.log.append(rule(size, rng.spawn(1)[0].random()))
        return sum(self.log)


def test_any_python_repeats_and_leaves_the_callers_state_alone():
    shop, state = Shop(), random.getstate()
    play = player(shop, compile=True)
    for formula in ("x", "y"):
        costs = play(formula).objectives.ravel().tolist()
        assert len(set(costs)) == 3 and max(costs) < 20
        assert player(shop)(formula).objectives.ravel().tolist() == costs
    assert "Shop runs uncompiled" in play.notes and "`log`" in play.notes
    assert (shop.log, random.getstate()) == ([], state)


def test_a_global_draw_that_trials_never_reach_is_seeded_too():
    def simulate(rule, rng, stage):
        return random.random() if rule(7, 1) == 7 else 0.0

    assert player(simulate)("x").objectives.ravel().tolist() == [
        random.Random(int(key)).random() for key in WORLDS
    ]


@pytest.mark.parametrize(
    ("simulate", "played"),
    [
        (lambda rule, rng, stage: rule(7, 1), 1),
        (lambda rule, rng, stage: rng.random() if rule(7, 1) == 7 else 0.0, 3),
        (lambda rule, rng, stage: rule(copy.deepcopy(rng).random(), 1), 3),
    ],
)
def test_only_an_episode_that_draws_nothing_stands_for_the_others(simulate, played):
    scores = player(simulate)("x")
    assert scores.turns.sum() == played
    assert scores.objectives.tolist() == directly(simulate, lambda x, y: x).tolist()


def walk(rule, rng, stage):
    place = 0.0
    while place < 3:
        place += 1 + rule(place, 1.0)
    return math.exp(place) + 1 / (place - 7)


@pytest.mark.parametrize("compile", [False, True])
def test_a_wild_program_ranks_last(compile):
    play = player(walk, compile, most_calls=500)
    assert ("uncompiled" not in play.notes) == compile
    for formula in ("-y", "1000 * y", "6 * y", "1e200 * y * 1e200"):
        assert play(formula).faulty.all(), formula
    assert play("y").objectives[0, :, 0] == pytest.approx(math.exp(4) - 1 / 3)


def test_compiled_integers_do_not_wrap_round():
    def simulate(rule, rng, stage):
        return float(abs(int(rule(1.0, 2.0))) * 4)

    play = player(simulate, compile=True)
    assert "uncompiled" not in play.notes and play("4e18 * x").objectives[0, 0, 0] == 1.6e19


def test_what_differs_when_compiled_runs_in_python():
    def simulate(rule, rng, stage):
        return rule(1.0, 2.0) + float(int(rng.integers(2**61, 2**62)) * 16)

    assert "it gives other results than in Python" in player(simulate, compile=True).notes


@pytest.mark.parametrize(
    ("simulate", "message"),
    [
        (lambda rule, rng, stage: rule(1, 2) / 0, r"test_functions.py, line \d+: ZeroDivisionError"),
        (lambda rule, rng, stage: rule(1, 2) + {"training": 0}[stage], r"validation .*line \d+: KeyError"),
        (lambda rule, rng, stage: rule(1), r"line \d+: TypeError: `rule` takes 2 inputs \(x, y\), not 1"),
        (lambda rule, rng, stage: rule(1, [2, np.nan]).sum(), r"line \d+: .* NaN for 'y'"),
        (lambda rule, rng, stage: rule(1, 2) * math.inf, "the objective 'cost' is -?inf"),
        (lambda rule, rng, stage: rule([1, 2], 2), r"must return a number for each of \['cost'\]"),
        (lambda rule, rng, stage: {"loss": rule(1, 2)}, "must return a number"),
        (lambda rule, rng, stage: print(end=""), "must return a number .* not None"),
        (lambda rule, rng, stage: 1.0, "never calls `rule`"),
        (lambda rule, rng, stage: sum(iter(partial(rule, 1, 2), None)), "after 99 calls of `rule`"),
        (lambda rule: 1.0, r"calls simulate\(rule, rng, stage\)"),
    ],
)
def test_a_fault_of_the_function_is_named(simulate, message):
    with pytest.raises(islands.InputError, match=message):
        player(simulate, most_calls=99)


def test_an_error_that_trials_never_reach_ends_the_run():
    play = player(lambda rule, rng, stage: [1.0, 2.0][int(rule(5, 1))])
    with pytest.raises(islands.RunError, match=r"test_functions.py, line \d+: IndexError"):
        play("x")


def test_check_finds_what_does_not_repeat():
    def simulate(rule, rng, stage):
        return rule(np.random.default_rng().random(), 1)

    checkup = islands.check(problem(simulate))
    assert not checkup and "went differently" in checkup.faults[0]
    assert "'y' was always 1 in random play" in checkup.remarks


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e6), (0, 1e-7), (5000, 1)])
def test_the_regression_example_fits_data_in_any_units(tmp_path, offset, unit):
    a, b = np.random.default_rng(1).uniform(0, 2, (2, 200))
    truth = offset + unit * (a * b + a)
    np.savetxt(tmp_path / "data.csv", np.c_[1000 * a, b, truth], delimiter=",", header="a,b,c", comments="")
    example = runpy.run_path(str(EXAMPLES / "regression.py"))
    fit = example["problem_in"](tmp_path / "data.csv")
    run = islands.run(
        {"stop.agent_steps": 1_000_000, "report": False},
        environment=fit,
        inline=True,
        out=tmp_path / "run",
    )
    assert run.summary["test"]["champion"]["mean"] < 0.1 * truth.std()
    value = float(run.sympy().subs({"a": 1000, "b": 1}))
    assert value == pytest.approx(offset + 2 * unit, abs=0.3 * unit)
    again = islands.evaluate(run, "champion", objects=[fit])
    assert again["test"]["champion"]["mean"] == run.summary["test"]["champion"]["mean"]


SIMULATOR = """
import random
import islands

def simulate(rule, rng, stage):
    return sum(abs(rule(x, random.random()) - {} * x) for x in rng.random(5))

problem = islands.FromFunction(simulate, inputs=("x", "y"), objectives={{"cost": "min"}})
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    def written(factor):
        (tmp_path / "own_simulator.py").write_text(SIMULATOR.format(factor))
        sys.modules.pop("own_simulator", None)
        return importlib.import_module("own_simulator")

    monkeypatch.syspath_prepend(tmp_path)
    yield written
    del sys.modules["own_simulator"]


def test_a_run_is_the_same_on_ray_resumed_and_replayed(module, tmp_path):
    given = module(2).problem
    whole = islands.run(BRIEF, environment=given, out=tmp_path / "ray")
    named = BRIEF | {"problem.name": "own_simulator:problem", "generations": 2}
    half = islands.run(named, inline=True, out=tmp_path / "half")
    resumed = islands.resume(half, {"generations": 4}, inline=True)
    replayed = islands.replay(whole, tmp_path / "again", objects=[given], inline=True)
    assert whole.summary["digest"] == resumed.summary["digest"] == replayed.summary["digest"]
    assert "rule = " in islands.show(whole) and islands.report(whole.folder).exists()


def test_a_sweep_notices_edits_to_the_function_and_to_its_data(module, tmp_path):
    def sweep(given, out):
        return islands.sweep(
            {"base": BRIEF | {"problem.name": given}, "seeds": 1}, out=tmp_path / out, inline=True
        )

    def fitting(target):
        return problem(lambda rule, rng, stage: abs(rule(1, 2) - target))

    for out, make in (("module", lambda factor: module(factor).problem), ("data", fitting)):
        assert sweep(make(2), out).runs == sweep(make(2), out).runs
        with pytest.raises(islands.InputError, match="was edited"):
            sweep(make(30), out)


def test_the_clinic_example_ranks_its_baselines_as_theory_does(tmp_path):
    example = runpy.run_path(str(EXAMPLES / "clinic.py"))
    changes = BRIEF | {"test.episodes": 50}
    run = islands.run(example["SETTINGS"], changes, environment=example["problem"], inline=True, out=tmp_path)
    means = [run.summary["test"][name]["mean"] for name in ("smith", "most-urgent", "first-come")]
    assert means == sorted(means)


def test_the_benchmarks_job_shop_gives_the_published_flow_time():
    flows = [job_shop(lambda *job: -job[2], np.random.default_rng(seed), "", 500, 2000) for seed in range(12)]
    assert np.mean(flows) == pytest.approx(725, rel=0.08)
