"""Sarsa's last update and the tuner's gradient, against the equations."""

import numpy as np
import pytest

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.controller import Reward
from islands.evaluators.environment import Environment
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.programs.gnp.graphs import Graphs
from islands.programs.gnp.settings import GnpSettings
from islands.rules.keys import ABSENT
from islands.rules.tuning.learner import Learner
from islands.rules.tuning.memory import Memory
from islands.rules.tuning.rulebook import Rulebook


class Corridor(Environment):
    """Step t shows t % 2 and pays (t + 1) * (action + 1). The second objective spells the actions."""

    judgments, actions = {"odd": ("no", "yes")}, ("a", "b", "c")
    objectives = {"reward": "max", "actions": "max"}

    def __init__(self, steps, ends):
        self.steps, self.ends, self.time, self.spelt = steps, ends, 0, 0

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.time % 2

    def act(self, agent, action):
        self.time, self.spelt = self.time + 1, 3 * self.spelt + np.int64(action)
        self.done = self.ends and self.time == self.steps
        return self.time * (action + 1.0)

    def outcome(self, objectives):
        objectives[1] = self.spelt


SPACES = Spaces.of(Corridor(1, True))


@pytest.mark.parametrize(
    ("ends", "payment", "expected"),
    [
        # Action b pays 2, then 4. The second choice updates the first: 1 + 0.5 * (2 + 0.8 * 3 - 1) = 2.7
        (False, Reward(), [2.7, 3]),  # out of steps: what would have followed is unknown
        (True, Reward(), [2.7, 3.5]),  # 3 + 0.5 * (4 - 3), with no value after it
        (True, Reward(-1.0), [0.7, -0.5]),
        (False, Reward(0.0, -1.0, 0), [1.7, -1.5]),  # 3 + 0.5 * (-6 - 3)
    ],
)
def test_sarsas_last_update(ends, payment, expected):
    graphs = Graphs(
        GnpSettings(judgment_nodes=1, processing_nodes=2, epsilon=0, alpha=0.5, gamma=0.8), SPACES
    )
    genomes = np.zeros(1, graphs.dtype)
    genomes["start"], genomes["function"][0, 1:], genomes["link"][0, 1:] = 1, 2, 2
    genomes["q"][0, 1:, 0] = 1, 3
    controller = graphs.controller(genomes, "training").paid(payment)
    scores = Arena(Corridor(2, ends)).play(Batch(controller, keys(0), keys(0)[None]))
    assert scores.result[0, 1:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("ends", [True, False])
@pytest.mark.parametrize("bonus", [0.0, 0.3])
def test_the_tuners_gradient_is_that_of_its_objective(ends, bonus):
    steps, discount, trace, scale = 6, 0.9, 0.7, 4.0
    weights = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
    antecedents = np.array([[0], [1], [ABSENT]], np.int16)
    book = Rulebook(Memory(SPACES), antecedents, weights, antecedents)
    holds = np.array([[t % 2 == 0, t % 2 == 1, True] for t in range(steps)], float)
    for key in keys(np.arange(5)):
        learner = Learner(SPACES, book, discount, trace).but(reward_scale=scale, entropy_bonus=bonus)
        scores = Arena(Corridor(steps, ends)).play(Batch(learner, np.array([key]), np.array([[key]])))
        actions = np.array(list(np.base_repr(int(scores.objectives[0, 0, 1]), 3).zfill(steps)), int)
        rewards, values = np.arange(1, steps + 1) * (actions + 1) / scale, np.r_[holds @ weights[:, 3], 0]
        # Schulman and others, Eq. 16. A cut episode's last turn gives only its value.
        count = steps if ends else steps - 1
        errors = (rewards + discount * values[1:] - values[:-1])[:count]
        advantages = np.array([errors[t:] @ (discount * trace) ** np.arange(count - t) for t in range(count)])

        def objective(trial, count=count, actions=actions, advantages=advantages):
            sums = holds[:count] @ trial
            logs = sums[:, :3] - np.log(np.exp(sums[:, :3]).sum(axis=1, keepdims=True))
            chosen = logs[np.arange(count), actions[:count]]
            return advantages @ (chosen + sums[:, 3]) + bonus * logs.mean(axis=1).sum()

        nudges = 1e-5 * np.eye(weights.size).reshape(-1, *weights.shape)
        slopes = [(objective(weights + nudge) - objective(weights - nudge)) / 2e-5 for nudge in nudges]
        assert scores.result.gradient.ravel() == pytest.approx(slopes, abs=1e-4)
