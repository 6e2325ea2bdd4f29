"""Primitives, representations and a search, as other users would write them."""

import math
from math import exp

import numpy as np

import islands

STEEPNESS = 900.0


def clipped(x, limit=4.0):
    return x if -limit < x < limit else limit


def gate(x):
    return 1 / (1 + exp(-STEEPNESS * x))  # on the way, it overflows


@islands.primitive("over", "{0} / {1}")
def divide(a, b):
    return clipped(a / b)


def mix(a, b, c):
    return clipped(a**b) + clipped(math.log(c))


def less(a, b, yes, no):
    return yes if a < b else np.sin(np.pi * no)


class Votes(islands.NumericProgram):
    """Small integers, in two dimensions."""

    def __init__(self, spaces):
        super().__init__(spaces)
        self.dtype = np.dtype([("votes", np.int8, (2, len(self.inputs))), ("scale", np.uint8)])

    def random(self, count, rng):
        return self.breed(np.zeros(count, self.dtype), rng)

    def breed(self, parents, rng):
        parents["votes"] += rng.integers(-30, 31, parents["votes"].shape, np.int8)
        parents["scale"] = rng.integers(200, 256, len(parents))
        return parents

    @staticmethod
    def compute(genome, inputs, outputs):
        for at, value in enumerate(inputs):
            outputs[0] += genome["votes"][0, at] * genome["votes"][1, at] * value
        outputs[0] /= genome["scale"]


class Network(Votes):
    """It works on whole arrays."""

    @staticmethod
    def compute(genome, inputs, outputs):
        hidden = np.tanh((genome["votes"] * inputs).sum(axis=1) / 30)
        outputs[0] = 3 * hidden[0] - hidden[1] + genome["scale"] * genome["scale"] / 1e5


class TablePlayer(islands.Controller):
    def __init__(self, genomes):
        self.table = genomes["action"]

    def pick(self, lane):
        return self.table[lane.individual, lane.judgments[0]]


class TableView(islands.View):
    def __init__(self, spaces, choices):
        super().__init__(spaces)
        self.choices = choices

    def lines(self, limit):
        return [
            f"if {self.condition(0, [at])} then {self.actions[one]}" for at, one in enumerate(self.choices)
        ]

    def python(self):
        return f"""class Policy:
    def __init__(self, seed=None): pass
    def act(self, observation): return {self.choices}[observation[0]]
"""


class Table(islands.Representation):
    """An action for each result of the first judgment. It has its own controller and view."""

    def __init__(self, spaces):
        super().__init__(spaces)
        self.dtype = np.dtype([("action", np.int64, (spaces.results[0],))])

    def random(self, count, rng):
        return self.breed(np.zeros(count, self.dtype), rng, 1)

    def breed(self, parents, rng, rate=0.3):
        changed = rng.random(parents["action"].shape) < rate
        parents["action"][changed] = rng.integers(len(self.spaces.actions), size=changed.sum())
        return parents

    def controller(self, genomes, mode):
        return TablePlayer(genomes)

    def view(self, genomes):
        return TableView(self.spaces, genomes["action"][0].tolist())


class Racing(islands.Search):
    """Halves the children after each of some rounds. Parents that have won often breed more."""

    def __init__(self, config, rounds=1):
        super().__init__(config)
        self.rounds = rounds

    def ask(self, population, state, rng):
        if not state["round"]:
            wins, size = state["wins"], self.config.size
            state["parents"] = rng.choice(size, size << self.rounds, p=wins / wins.sum())
            state["field"] = self.config.breed(population.genomes[state["parents"]], rng)
        if state["round"] < self.rounds:
            return islands.Candidates(state["field"], [self.config.episodes + state["round"]], final=False)
        state["wins"][state["parents"][0]] += 5
        return islands.Candidates(np.concatenate([state.pop("field"), population.genomes[:1]]))

    def tell(self, scored, state):
        state.setdefault("wins", np.ones(self.config.size))
        state["round"] = state["round"] + 1 if "field" in state else 0
        if "field" in state:
            kept = scored.asked[: len(scored.asked) // 2]
            state["field"], state["parents"] = state["field"][kept], state["parents"][kept]
