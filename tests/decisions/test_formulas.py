"""Formulas in and out, and operators: compiled, exported, shown, and as Python reads the same text."""

import itertools
import math

import numpy as np
import pytest
import sympy
from deciders import Aim, Doors, Shop
from scipy.stats import ttest_rel

import islands
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.spaces import Spaces
from islands.programs.primitives import BUILT_IN
from islands.programs.score_tree.given import Formulas
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.settings import TreeSettings
from islands.settings.load import load_settings
from islands.views.symbolic import to_sympy

EDGES = [0.0, -0.0, 1.0, -2.5, 0.3, 700.0, 1e200, -1e200, 1e-320, math.inf, -math.inf, math.nan]
EDGE_POINTS = np.array(list(itertools.product(EDGES, EDGES)))
POINTS = np.array(list(itertools.product([-2.0, -0.5, 0.1, 1.0, 3.0], [-1.0, 0.1, 0.5, 3.0])))


class Echo(islands.ContinuousEnvironment):
    """Episode 2 * n shows point n, and its score is the program's answer."""

    measurements, outputs, steps, constants = ("x", "y"), {"z": (-math.inf, math.inf)}, 1, ("points",)

    def __init__(self, points):
        self.points = points

    def observe(self, agent, judgments, measurements):
        for at in range(2):
            measurements[at] = self.points[np.int64(self._islands_seed) // 2, at]

    def act(self, agent, action):
        return action[0]


SPACES = Spaces.of(Echo(POINTS))
ALL = TreeSettings(operators=list(BUILT_IN), initial_depth=3)


def computed(controller, count, points):
    worlds = 2 * np.arange(len(points), dtype=np.uint64)
    return Arena(Echo(points)).play(Batch(controller, worlds, np.zeros((count, len(points)), np.uint64)))


def values_of(formula):
    return computed(Formulas(load_settings({}), SPACES, {}).controller(formula), 1, POINTS).objectives[
        0, :, 0
    ]


def test_exported_policies_decide_as_compiled_ones_at_zero_overflow_and_nan():
    trees = ScoreTrees(ALL, SPACES)
    calls = [
        f"{name}({', '.join(['x', 'y', '2'][: one.__code__.co_argcount])})" for name, one in BUILT_IN.items()
    ]
    genomes = np.concatenate([trees.parsed(calls), trees.random(60, np.random.default_rng(0))])
    scores = computed(trees.controller(genomes, "testing"), len(genomes), EDGE_POINTS)
    assert scores.faulty.any() and not scores.faulty.all()
    for at, expected in enumerate(scores.objectives[:, :, 0].tolist()):
        exec(trees.view(genomes[at : at + 1]).python(), space := {})
        assert [space["Policy"]().act(point)[0] for point in EDGE_POINTS.tolist()] == expected


@pytest.mark.parametrize(
    "formula",
    [
        "-(2*x + y + 0.1)",
        "x / 3 / y - 1e-3 * x * -y",
        "min(x, y, 0.2) + max(x, y) * abs(x - y)",
        "x**3 - y**-2 + (x * x) ** 0.5 + pi",
        "sqrt(abs(x)) + exp(y) + log(abs(y)) + math.sin(x) * cos(y) - tanh(x)",
        "(x > 0.1) + 2 * (x >= 0.1) + 4 * (x < y) + 8 * (x <= y) + 16 * (x == y) + 32 * (x != y)",
        "x if -1 < y <= 0.5 else y if x - 1 else 7",
        "(x > 0 and y) + (y - 3 or 5) + (not x > y)",
        "  x +\n y  # a remark",
        "3",
    ],
)
def test_a_formula_means_what_it_does_in_python(formula):
    names = vars(math) | {"math": math}
    expected = [eval(f"({formula}\n)", names | {"x": x, "y": y}) for x, y in POINTS.tolist()]
    assert values_of(formula).tolist() == pytest.approx(expected, rel=1e-14)


def test_operators_are_protected():
    assert set(values_of("x / (y - y) + log(0) + sqrt(-4) + exp(1e9) / exp(100)")) == {4.0}


def test_what_is_shown_reads_back_and_sympy_agrees():
    trees = ScoreTrees(ALL, SPACES)
    genomes = trees.random(60, np.random.default_rng(1))
    expected = computed(trees.controller(genomes, "testing"), 60, POINTS).objectives[:, :, 0]
    for at in range(60):
        view = trees.view(genomes[at : at + 1])
        view.notation = view.notation._replace(number=repr)
        assert values_of(view.formula()) == pytest.approx(expected[at], rel=1e-6, abs=1e-9)
        function = sympy.lambdify(sympy.symbols("x y"), to_sympy(view.expressions()), "math")
        assert [function(*point) for point in POINTS.tolist()] == pytest.approx(
            expected[at], rel=1e-6, abs=1e-9
        )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').system('true')", "cannot be part of a formula"),
        ("open('f')", "cannot be part of a formula"),
        ("x.real", "cannot be part of a formula"),
        ("(lambda: 1)()", "cannot be part of a formula"),
        ("print(x)", "`print` is not an operator"),
        ("X + 1", "did you mean `x`"),
        ("x ^ 2", "write a power as"),
        ("x ** y", "a power must be"),
        ("9 ** 9 ** 9", "a power must be"),
        ("sin(x, y)", "takes 1 arguments"),
        ("x +", "not a formula in Python's syntax"),
        ("x) + (y", "not a formula in Python's syntax"),
        ("", "must have 1 parts"),
        ("x, y", "must have 1 parts"),
        ("1e999", "past the limit"),
        pytest.param("+".join(["x"] * 300), "nested past the limit", id="long sum"),
        pytest.param("-" * 9000 + "x", "nested past the limit", id="deep"),
        pytest.param("x" * 30_000, "characters", id="long"),
        ("((x + y)**8)**8 * (((x + y)**8)**8)**8", "limit of 1,000 nodes"),
    ],
)
def test_bad_formulas_are_refused(formula, message):
    with pytest.raises(islands.InputError, match=message):
        values_of(formula)


def by_ratio(price, worth):
    return worth / price


def test_baselines_play_the_same_episodes_and_differences_are_paired(run):
    tuned = {"formula": "worth / (price + c)", "over": {"c": [-0.4, 0, 3]}}
    baselines = {"ratio": by_ratio, "dearest": "price", "tuned": tuned, "gone": None}
    result = run(Shop, {"generations": 1, "baselines": baselines, "report": True})
    tests, episodes = result.summary["test"], result.tests.to_pydict()
    assert tests["ratio"]["mean"] == tests["tuned"]["mean"] == 0 < tests["dearest"]["mean"]
    assert tests["tuned"]["constants"] == {"c": 0} and "gone" not in tests
    regrets = np.array(episodes["regret"])
    champion, dearest = (
        regrets[np.array(episodes["controller"]) == name] for name in ("champion", "dearest")
    )
    interval = ttest_rel(champion, dearest).confidence_interval()
    assert tests["dearest"]["champion_minus"]["interval"] == pytest.approx(list(interval))
    again = islands.evaluate(result, "price")["test"]["price"]
    assert again == tests["dearest"]
    assert "dearest: price" in (result.folder / "report.html").read_text()
    with pytest.raises(islands.InputError, match=r"no controller 'prize'.*did you mean `price`"):
        islands.evaluate(result, "prize")


def test_among_actions_a_formula_is_a_number_or_a_score_for_each(usual_run):
    tests = islands.evaluate(usual_run(Doors), set={"baselines": {"best": "a, b, c", "second": "1"}})["test"]
    assert tests["best"]["mean"] == 10 and tests["second"]["mean"] == pytest.approx(5, abs=1)


def test_a_run_starts_from_formulas_in_the_users_units(run):
    changes = {"generations": 1, "start.programs": ["0, 0", "3 * x, 10 + y / 100"], "representation": "auto"}
    result = run(Aim, changes | {"tree": {"initial_depth": 0, "constant_share": 1}})
    assert result.history["best"].to_pylist() == pytest.approx([0, 0], abs=1e-5)
    with pytest.raises(islands.InputError, match=r"start.programs: `sin\(x\), 0`: it needs SIN"):
        run(Aim, {"start.programs": ["sin(x), 0"]})


def test_every_member_of_a_front_is_tested(run):
    result = run(Shop, {"generations": 8, "objectives": ["regret", "size"], "selection.method": "nsga2"})
    members = [result.summary["test"][f"front-{at}"] for at in range(len(result.front))]
    assert len(members) > 1 and [one["size"] for one in members] == result.front["size"].to_pylist()
    assert members[0]["mean"] < members[-1]["mean"]
