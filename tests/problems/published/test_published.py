"""Bin packing, the job shop and the inventory, against plain simulators and published figures."""

import numpy as np
import pytest

import islands
from islands.evaluators.rng import Stream, keys
from islands.problems.binpacking.environment import BinPacking
from islands.problems.inventory.environment import Inventory
from islands.problems.jobshop.environment import JobShop

from . import plain

pytestmark = pytest.mark.slow

SEED = 100
BRIEF = {
    "generations": 2,
    "islands": {"count": 1, "population": 8},
    "training.candidates": 1,
    "selection.elites": 1,
    "migration.mode": "none",
    "validation": {"episodes": 2, "finalists": 1},
    "report": False,
}
#: Each uses every input, and has ties.
MIXED = {
    "binpacking": "alike - 2*alike_after + (left > 20) + (room > 2*item)",
    "jobshop": "(NIQ*PT < WIQ) - (WINQ + NPT > 60) + (WKR < 25*NOR) + (4*OWT > TIS) + (2*SLACK < DUE)",
    "inventory": "(30 - on_hand - 2*due_1) / 2 - due_2 / 3 - due_3",
}
PLAIN = {"binpacking": plain.pack, "jobshop": plain.dispatch, "inventory": plain.stock}


def draws(episode):
    """An environment that does nothing but hold a test episode's random streams."""
    holder = islands.Environment()
    holder._islands_start(keys(SEED, Stream.TEST, episode)[0])
    return holder


def assert_agrees(run, controller, policy, simulate, episodes, **arguments):
    rows = [row for row in run.tests.to_pylist() if row["controller"] == controller][:episodes]
    assert len(rows) == episodes
    for row in rows:
        expected = simulate(draws(row["episode"]), policy(), **arguments)
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def exported(run):
    space = {}
    exec(islands.export(run), space)
    return space["Policy"]


def written(formula):
    """Python's own reading of a formula, as a policy."""
    code = compile(formula, "formula", "eval")

    class Policy:
        def choose(self, observation, candidates):
            scores = [eval(code, {}, observation | candidate) for candidate in candidates]
            return scores.index(max(scores))

        def act(self, observation):
            return [min(20, max(0, int(np.floor(eval(code, {}, observation) + 0.5))))]

    return Policy


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    made = {}

    def run(name):
        if name not in made:
            changes = BRIEF | {"baselines": {"mixed": MIXED[name]}}
            changes["test.episodes"] = {"binpacking": 50, "jobshop": 200, "inventory": 1000}[name]
            out = tmp_path_factory.mktemp(name)
            made[name] = islands.run(name, changes, seed=SEED, inline=True, out=out)
        return made[name]

    return run


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_simulator_agrees(runs, name):
    assert_agrees(runs(name), "champion", exported(runs(name)), PLAIN[name], 1)
    assert_agrees(runs(name), "mixed", written(MIXED[name]), PLAIN[name], 1)


@pytest.mark.parametrize(
    ("name", "figures", "within"),
    [
        ("binpacking", {"best-fit": 4.1}, 0.03),
        ("binpacking", {"sum-of-squares": 0.66}, 0.08),
        ("jobshop", {"fifo": 1036, "spt": 725, "pt-winq": 724, "2pt-winq-npt": 709}, 0.025),
        ("inventory", {"base-stock": 5.20, "capped-base-stock": 4.80}, 0.005),
    ],
)
def test_baselines_give_the_known_figures(runs, name, figures, within):
    test = runs(name).summary["test"]
    assert {baseline: test[baseline]["mean"] for baseline in figures} == pytest.approx(figures, rel=within)


@pytest.mark.parametrize(
    ("name", "kind", "arguments"),
    [
        ("binpacking", BinPacking, {"items": 300, "capacity": 150, "shape": 1.0, "scale": 60.0}),
        ("jobshop", JobShop, {"machines": 3, "longest": 4, "allowance": 1.5, "warm_up": 5, "jobs": 60}),
        ("jobshop", JobShop, {"machines": 2, "utilisation": 0.6, "warm_up": 0, "jobs": 20, "most_jobs": 5}),
        ("inventory", Inventory, {"demand": 7.2, "lead_time": 6, "holding_cost": 2, "periods": 40}),
        ("inventory", Inventory, {"lead_time": 1, "lost_sale_cost": 9, "warm_up": 0, "periods": 40}),
    ],
)
def test_the_classes_run_as_a_users_own_at_other_sizes(tmp_path, name, kind, arguments):
    problem = {"name": f"{kind.__module__}:{kind.__name__}", "arguments": arguments, "compile": False}
    formula = "12 - on_hand" if name == "inventory" else MIXED[name]
    changes = BRIEF | {"problem": problem, "baselines": {"mixed": formula}, "test.episodes": 6}
    run = islands.run({"training": {"episodes": 1}}, changes, seed=SEED, inline=True, out=tmp_path)
    assert_agrees(run, "champion", exported(run), PLAIN[name], 6, **arguments)
    assert_agrees(run, "mixed", written(formula), PLAIN[name], 6, **arguments)


def test_only_training_episodes_are_shortened():
    for stage, jobs in enumerate([10, 40, 40]):
        shop = JobShop(warm_up=8, jobs=40, training_share=0.25)
        shop._islands_stage = stage
        shop._islands_start(1)
        while not shop.done:
            shop.act(0, 0)
        assert shop.ended == jobs


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("binpacking", "capacity", 70_000),
        ("binpacking", "items", 0),
        ("jobshop", "machines", 256),
        ("jobshop", "utilisation", 1),
        ("jobshop", "most_jobs", 0),
        ("inventory", "lead_time", 0),
        ("inventory", "demand", float("nan")),
    ],
)
def test_a_size_that_the_arrays_cannot_hold_is_refused(tmp_path, name, key, value):
    with pytest.raises(islands.InputError, match=f"problem.{key}"):
        islands.run(name, {f"problem.{key}": value}, inline=True, out=tmp_path)
