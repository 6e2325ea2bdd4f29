import shlex
from copy import deepcopy
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pytest
from scipy import stats
from typer.testing import CliRunner

import islands
from islands.cli.main import app
from islands.cluster.executor import InlineExecutor
from islands.evolution.plan import make_plan
from islands.evolution.records import CHECK
from islands.results.answer import Estimate, Lead, answer_of, best_of
from islands.results.curve import best_so_far
from islands.results.held_out import HeldOut
from islands.settings.load import load_settings

FORMAT_1 = Path(__file__).parents[1] / "recovery/format-1"


def test_the_lead_is_the_paired_t_interval_and_the_command_exports(calm, small, tmp_path, monkeypatch):
    answer = answer_of(calm)
    [lead] = answer.leads
    own, other = (
        calm.tests.filter(pc.field("controller") == name)[small.score].to_numpy()
        for name in ("champion", small.odd)
    )
    assert (answer.controller, lead.over, answer.tested) == ("champion", small.odd, True)
    assert lead.by == pytest.approx(
        [(other - own).mean(), *stats.ttest_rel(other, own).confidence_interval()]
    )
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, shlex.split(answer.export)[1:]).exit_code == 0
    assert Path("policy.py").read_text() == islands.export(calm)


def test_test_episodes_do_not_pick_the_baseline(tmp_path):
    def shifting(rule, rng, stage):
        return abs(rule(1.0, 0.0) - (5 if stage == "test" else 1)) + rng.random()

    problem = islands.FromFunction(shifting, inputs=("x", "y"), objectives={"error": "min"})
    changes = {"generations": 1, "representation": "score-tree", "islands.population": 8, "report": False}
    changes |= {"baselines": {"five": "5 * x", "one": "x"}, "problem.compile": False, "test.episodes": 5}
    run = islands.run(changes, environment=problem, out=tmp_path, inline=True, progress=False)
    assert run.summary["test"]["five"]["mean"] < run.summary["test"]["one"]["mean"]
    assert [lead.over for lead in answer_of(run).leads] == ["one"]


def test_the_best_controller_is_feasible_evolved_and_exportable():
    means = {
        "champion": 9,
        "champion-frozen": 2,
        "rules": None,
        "rules-tuned": 8,
        "rules-compact": 7,
        "planner": 99,
    }
    validated = {name: {"mean": mean, "baseline": name == "planner"} for name, mean in means.items()}
    summary = {"test": {}, "validation": validated}
    assert (best_of(summary, "max"), best_of(summary, "min")) == ("champion", "rules-compact")
    learning = deepcopy(summary)
    learning["test"] = {"champion-frozen": {"champion_minus": {"mean": -1, "interval": [-2, 0]}}}
    assert (best_of(learning, "max"), best_of(learning, "min")) == ("rules-tuned", "champion-frozen")
    learning["validation"]["rules-tuned"]["violation"] = 0.1
    assert best_of(learning, "max") == "rules-compact"


@pytest.mark.parametrize(
    ("by", "words"),
    [
        (Estimate(2.0, 1.0, 3.0), "ahead of b by 2 (1 to 3)"),
        (Estimate(-2.0, -4.0, -1.0), "behind b by 2 (1 to 4)"),
        (Estimate(1.0, -1.0, 3.0), "not clearly apart from b: its lead is 1 (-1 to 3)"),
        (Estimate(np.nan), "not comparable with b"),
    ],
)
def test_a_lead_in_words(by, words):
    assert str(Lead("b", by, True)) == words


def test_a_run_without_validation_scores_picks_nothing():
    tiles, allocation = (answer_of(islands.load(FORMAT_1 / name)) for name in ("gnp", "gp"))
    assert (tiles.controller, tiles.leads[0].over, tiles.informed.over) == ("champion", "random", "planner")
    assert [lead.over for lead in allocation.leads] == ["random", "when-idle", "threshold", "best-model"]
    assert allocation.informed.over == "oracle" and allocation.front[0].controller == "front-0"
    assert "Best controller" in islands.load(FORMAT_1 / "gp")._repr_html_()


@pytest.mark.parametrize("direction", ["max", "min"])
def test_the_curve_is_that_of_a_plain_loop(direction):
    rng, checks = np.random.default_rng(0), np.zeros(300, CHECK)
    checks["generation"], checks["score"] = np.arange(300), rng.integers(0, 200, 300)
    checks["violation"] = rng.integers(1, 4, 300) * (np.arange(300) < 20)
    checks["score"][[0, 50]], checks["violation"][[0, 50]] = np.nan, np.inf
    kept, best = [0], (np.inf, 0)
    for at, score, violation in checks[["generation", "score", "violation"]].tolist():
        if (standing := (violation, -score if direction == "max" else score)) < best:
            kept, best = [*kept, at], standing
    assert best_so_far(checks, direction)["generation"].tolist() == kept


@pytest.mark.slow
def test_allocation_s_baselines_are_validated_without_its_test_rows():
    plan = make_plan(load_settings("allocation", {"validation.episodes": 3}))
    scores = HeldOut(plan, InlineExecutor()).baselines
    plan.problem.testing = None
    assert HeldOut(plan, InlineExecutor()).baselines == scores and {"threshold", "oracle"} <= scores.keys()
