"""Small environments that draw themselves, or fail to."""

import os

import gymnasium
import numpy as np

import islands

BRIEF = {
    "generations": 2,
    "representation": "decision-tree",
    "islands": {"count": 1, "population": 8},
    "training.episodes": 2,
    "validation.episodes": 2,
    "test.episodes": 3,
    "rules.enabled": False,
}
CELLS = 12


def lit(place):
    pixels = np.zeros((2, CELLS, 3), np.uint8)
    pixels[:, place] = 255
    return pixels


class Corridor(gymnasium.Env):
    """The wind blows the walker on. One of its three steps is always forbidden."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space = gymnasium.spaces.Box(0, CELLS, (1,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode=None, trouble=None):
        self.render_mode, self.draw, self.trouble = render_mode, render_mode and lit, trouble

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = int(self.np_random.integers(CELLS))
        return self.sight()

    def sight(self):
        return np.array([self.place], np.float32), {"action_mask": np.int8(np.arange(3) != self.place % 3)}

    def step(self, action):
        assert action != self.place % 3
        self.place = int(self.place + action + self.np_random.integers(2)) % CELLS
        observation, info = self.sight()
        return observation, float(self.place), False, False, info

    def render(self):
        print("Hello from the graphics library")
        if self.trouble == "crashes":
            os._exit(139)
        if self.trouble == "raises":
            raise RuntimeError("no display")
        if self.trouble == "meddles":
            self.np_random.random()
        return self.draw(self.place)


gymnasium.register("Corridor-v0", Corridor, max_episode_steps=25)


class Toll(islands.Environment):
    """Its measurements have the names of a table's own columns."""

    measurements = ("reward", "turn")
    cuts = {"reward": [3.5], "turn": [0.0]}
    actions = ("pay", "pay more")
    objectives = {"cost": "min"}
    steps, compiles = 5, False

    def __init__(self, price=1, fails=False):
        self.price, self.fails, self.place = price, fails, 0

    def observe(self, agent, judgments, measurements):
        self.place = self.randint(CELLS)
        measurements[:] = self.place, -1

    def act(self, agent, action):
        if self.fails and self.stage == "test":
            raise RuntimeError("the bridge\nis down")
        return self.price * (10 + action + self.random())

    def render(self):
        return lit(self.place)


def queue(rule, rng, stage):
    """It asks about three numbers at once, and then about one."""
    sizes = rng.random(3)
    return float(abs(rule(sizes, 2) - sizes).sum() + abs(rule(5, 1)))
