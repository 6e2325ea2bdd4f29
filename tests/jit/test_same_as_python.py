"""A user's class must give what it gives as plain Python, whether or not it is compiled."""

import random
from functools import cached_property

import numpy as np
import pytest

from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError, RunError
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.compile_check import check_compilation

WORLDS = keys(5, np.arange(6))
RNG_KEYS = keys(6, np.arange(3)[:, None], np.arange(6))


class Base(Environment):
    judgments = {"side": ("low", "high")}
    actions = ("down", "up")
    steps = 12

    def observe(self, agent, judgments, measurements):
        judgments[0] = self._islands_steps_taken % 2

    def act(self, agent, action):
        return action


def scores(environment, worlds=WORLDS, rng_keys=RNG_KEYS):
    spaces = Spaces.of(environment)
    arena, controller = open_arena(environment, spaces), RandomActions(spaces)
    controller.together = (2, 3)
    return arena.play(Batch(controller, worlds, rng_keys)).objectives[..., 0]


def by_hand(make):
    """The same episodes on new objects, with none of the machinery under test."""
    totals = np.zeros(RNG_KEYS.shape)
    for at in np.ndindex(RNG_KEYS.shape):
        environment, lane = make(), Base()
        lane._islands_rng_state = RNG_KEYS[at] | 1
        environment._islands_start(WORLDS[at[1]])
        while (agent := environment.turn()) >= 0:
            environment.observe(agent, np.zeros(1, int), np.zeros(2))
            totals[at] += environment.act(agent, lane.randint(2))
    return totals


class Everyday(Base):
    MOVES = ((0, 1), (1, -1))
    GAIN = 3
    measurements = ("a", "b")
    agents = 2

    def __init__(self):
        self.total, self.small, self.place, self.mode, self.limit = 0, np.uint8(0), (0, 0), "hard", None
        self.trail, self.food, self.speed = np.arange(4.0), np.zeros(4), np.zeros(2)

    def reset(self):
        self.food[:] = self.trail
        self.bonus = self.randint(5)

    @property
    def height(self):
        return self.place[0] + self.bonus

    @staticmethod
    def double(value):
        return 2 * value

    def observe(self, agent, judgments, measurements):
        measurements[:] = self.speed

    def act(self, agent, action):
        self.total += 0.25
        self.small = 300 + action
        self.place = self.place[0] + self.MOVES[action][0], self.place[1] + self.MOVES[action][1]
        self.speed += 0.5
        self.food[action] -= 1
        hard = self.mode == "hard" and self.limit is None
        mixed = self.total + self.small + self.double(self.height) * Everyday.GAIN + self.place[1] + hard
        return (
            mixed
            + (self.food > 0).sum()
            + self.speed[0]
            + -action
            + (agent - action)
            + super().act(agent, action)
        )


class CopiesInReset(Base):
    def __init__(self):
        self.trail = np.arange(2.0)

    def reset(self):
        self.food = self.trail.copy() + self.randint(9)

    def act(self, agent, action):
        self.food[action] += 1
        return self.food[action]


class Aliased(Base):
    def __init__(self):
        self.grid = np.zeros((2, 2))
        self.same, self.row = self.grid, self.grid[1]

    def act(self, agent, action):
        self.row[action] += 1
        self.same[1, 0] += 10
        return self.grid.sum()


class Overflows(Base):
    def act(self, agent, action):
        return (2**62 + action) * 4 // 2**63


class Unsigned(Base):
    def __init__(self):
        self.pair = np.array([2**63 + 1, 1], np.uint64)

    def act(self, agent, action):
        number = self.pair[0] if action else 1  # numba makes a float of the two
        return number % 2


class Forgetful(Base):
    def __init__(self):
        self.counts = {}

    def act(self, agent, action):
        self.counts[action] = self.counts.get(action, 0) + 1
        return self.counts[action]


class Lazy(Base):
    @cached_property
    def first(self):
        return self._islands_steps_taken

    def act(self, agent, action):
        return self.first * action


@pytest.mark.parametrize(
    ("make", "compiled", "obstacle"),
    [
        (Everyday, "all", ""),
        (CopiesInReset, "steps", "self.food"),
        (Aliased, "nothing", "share their memory"),
        (Overflows, "nothing", "other results than in Python"),
        (Unsigned, "nothing", "other results than in Python"),
        (Forgetful, "nothing", "self.counts is not a number"),
        (Lazy, "nothing", "self.first"),
    ],
)
def test_scores_are_those_of_plain_python(make, compiled, obstacle):
    trial = check_compilation(make())
    assert trial.environment._islands_execution.compiled == compiled, trial.obstacle
    assert obstacle in trial.obstacle
    assert bool(trial.notes) == (compiled == "nothing")
    assert np.array_equal(scores(trial.environment), by_hand(make))


class RarelyFloat(Base):
    rare = False

    def __init__(self):
        self.total = 0

    def act(self, agent, action):
        self.total += 1
        if self.rare:
            self.total = self.total / 4
        return self.total


def test_a_float_on_a_path_that_the_compile_check_missed_is_kept():
    environment = check_compilation(RarelyFloat()).environment
    environment.rare = True
    assert environment._islands_execution.compiled == "all"
    assert scores(environment)[0, 0] == pytest.approx(sum((1 - 4.0**-n) / 3 for n in range(1, 13)))


class NumpyDraws(Base):
    def act(self, agent, action):
        return np.random.rand() + random.random()


class OwnGenerator(Base):
    def __init__(self):
        self.rng = np.random.default_rng()

    def reset(self):
        self.prize = self.rng.random() + np.random.rand()

    def act(self, agent, action):
        return self.prize


@pytest.mark.parametrize(("make", "compiled"), [(NumpyDraws, "nothing"), (OwnGenerator, "steps")])
def test_other_generators_follow_the_episodes_key(make, compiled):
    np.random.seed(3)
    first, second = (check_compilation(make()).environment for _ in range(2))
    assert first._islands_execution.compiled == compiled
    assert len(set(scores(first)[0])) == len(WORLDS)
    assert np.array_equal(scores(first)[1:, 2:], scores(second, WORLDS[2:], RNG_KEYS[1:, 2:]))
    assert np.random.rand() == np.random.RandomState(3).rand()


class Misbehaves(Base):
    def __init__(self):
        self.cells, self.result, self.cell, self.agent, self.endless = np.zeros(3), 0, 0, 0, False

    def turn(self):
        return self.agent if self._islands_next_in_order() >= 0 or self.endless else -1

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.result

    def act(self, agent, action):
        self.cells[self.cell] = 1
        return 0


@pytest.fixture(scope="module")
def compiled_misbehaver():
    environment = check_compilation(Misbehaves()).environment
    assert environment._islands_execution.compiled == "all"
    return environment


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("result", 2, RunError, "'side' the result 2"),
        ("result", -1, RunError, "'side' the result -1"),
        ("result", 256, RunError, "'side' the result 256"),
        ("agent", 1, RunError, "gave agent 1"),
        ("endless", True, RunError, "did not end"),
        ("cell", 3, IndexError, "index 3 is out of bounds"),
        ("cell", -4, IndexError, "index -4 is out of bounds"),
    ],
)
def test_a_slip_is_caught_before_or_during_a_run(
    compiled_misbehaver, monkeypatch, name, value, error, message
):
    monkeypatch.setattr(compiled_misbehaver, name, value)
    with pytest.raises(error, match=message):
        scores(compiled_misbehaver)
    with pytest.raises(InputError, match=message):
        check_compilation(compiled_misbehaver)
