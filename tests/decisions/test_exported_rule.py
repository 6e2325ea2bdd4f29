import math

import numpy as np
import pytest

import islands
from islands.evaluators.rng import Stream, common_episodes
from islands.evaluators.streams import generator_for


def simulate(rule, rng, stage):
    x, y = rng.normal(0, 1, (5, 1)), rng.integers(0, 4, 3)
    return float(np.abs(rule(x, y) - x * y).sum() + np.sum(rule(0.5, 2)) ** 2 + np.sum(rule([1], 0)) ** 2)


@pytest.mark.parametrize("outputs", [{"a": (-math.inf, 9)}, {"a": range(3), "b": range(-5, 6)}])
def test_the_exported_rule_plays_the_test_episodes_as_the_run_did(tmp_path, outputs):
    problem = islands.FromFunction(simulate, ("x", "y"), {"cost": "min"}, outputs)
    settings = {"generations": 5, "test.episodes": 4, "problem.compile": False, "report": False}
    run = islands.run(settings, environment=problem, seed=0, inline=True, out=tmp_path)
    exec(islands.export(run), space := {})
    worlds, _ = common_episodes(0, Stream.TEST, 4, 1)
    costs = [simulate(space["rule"], generator_for(int(key)), "test") for key in worlds]
    assert np.mean(costs) == run.summary["test"]["champion"]["mean"]
    assert np.ravel(space["rule"](1, 2)).tolist() == space["Policy"]().act([1, 2])
