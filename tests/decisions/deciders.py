"""Small environments, one for each kind of decision, whose best answers are known."""

import numpy as np

import islands


class Aim(islands.ContinuousEnvironment):
    """Best at 0, with push = 3 * x and count = 10 + y / 100."""

    measurements, steps, objectives = ("x", "y"), 10, {"miss": "min"}
    outputs = {"push": (-3, 3), "count": range(21)}

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.x = self.rng.uniform(-1, 1)
        measurements[1] = self.y = 100.0 * self.rng.integers(-10, 11)

    def act(self, agent, action):
        assert -3 <= action[0] <= 3 and 0 <= action[1] <= 20 and action[1] == int(action[1])
        return abs(action[0] - 3 * self.x) + abs(action[1] - 10 - self.y / 100) / 4


class Shop(islands.ChoiceEnvironment):
    """Best at 0, by choosing the highest worth / price. There are up to 150 offers."""

    measurements, features, steps = ("day",), ("worth", "price"), 10
    objectives, most_candidates = {"regret": "min"}, 150

    def __init__(self):
        self.ratios, self.count = np.zeros(150), 0

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.random()

    def candidates(self, agent, features):
        self.count = 1 + self.randint(150 if self.random() < 0.2 else 6)
        for at in range(self.count):
            features[at, 0], features[at, 1] = self.rng.exponential(500.0), 0.5 + self.random()
            self.ratios[at] = features[at, 0] / features[at, 1]
        return self.count

    def act(self, agent, action):
        assert action < self.count
        return 1 - self.ratios[action] / self.ratios[: self.count].max()


class Doors(islands.MaskedEnvironment):
    """Best at 10, by opening the richest door that is not locked."""

    measurements, actions, steps = ("a", "b", "c"), ("A", "B", "C"), 10

    def __init__(self):
        self.prizes, self.locked = np.zeros(3), 0

    def observe(self, agent, judgments, measurements):
        self.locked = self.randint(3)
        for at in range(3):
            measurements[at] = self.prizes[at] = self.random()

    def mask(self, agent, allowed):
        allowed[self.locked], self.prizes[self.locked] = 0, 0

    def act(self, agent, action):
        assert action != self.locked
        return self.prizes[action] == self.prizes.max()


class Staged(islands.Environment):
    measurements, actions, steps = ("x",), ("a", "b"), 1

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.rng.normal(0, 1)

    def act(self, agent, action):
        return 1.0 if self.stage == "training" else 2.0 if self.stage == "validation" else 3.0
