import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.environment import Environment
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.rules.keys import Codec
from islands.rules.matching import Matcher
from islands.rules.pool import Pool
from islands.rules.pruning import VIEWS
from islands.rules.table import BAD, GOOD, SOURCE, RuleTable


class OneLook(Environment):
    """Shows one observation, and pays the number of the action."""

    actions = ("a", "b", "c")
    steps, default_action = 1, 2

    def __init__(self, shown):
        self.shown = np.array(shown)
        self.judgments = {f"j{at}": list("wxyz") for at in range(len(shown))}

    def observe(self, agent, judgments, measurements):
        for at in range(len(self.shown)):
            judgments[at] = self.shown[at]

    def act(self, agent, action):
        return float(action)


def decide(rules, observation):
    """The compiled matcher's action, and its Eq. 6 for each action."""
    environment = OneLook(observation)
    spaces = Spaces.of(environment)
    conditions = np.array([rule[0] for rule in rules]).reshape(-1, len(observation))
    encoded = Codec(spaces).encode(conditions, np.array([rule[1] for rule in rules]))
    matcher = Matcher(spaces, encoded, np.array([rule[2] for rule in rules], float))
    scores = Arena(environment).play(Batch(matcher, keys(0), keys(0)[None]))
    return scores.objectives[0, 0, 0], scores.result


def by_the_equations(rules, observation, action):
    own = [(conditions, strength) for conditions, then, strength in rules if then == action]
    matches = [
        Fraction(
            sum(a == b for a, b in zip(conditions, observation, strict=True)), sum(a >= 0 for a in conditions)
        )
        for conditions, _ in own
    ]
    threshold = statistics.mean(matches) + Fraction(statistics.pstdev(matches)) / 10
    weighted = [(match, float(match) * strength) for match, (_, strength) in zip(matches, own, strict=True)]
    return statistics.mean(
        [value for match, value in weighted if match > threshold] or [v for _, v in weighted]
    )


def test_matching_on_a_worked_example():
    rules = [
        # Matches 1, 1/2, 0: mean 0.5, deviation 0.408, threshold 0.541. One rule counts: 1 * 4 = 4.
        *[((0, 1, -1), 0, 4.0), ((0, 2, -1), 0, 100.0), ((-1, -1, 3), 0, 100.0)],
        # Matches 2/3, 2/3, 0: threshold 0.476. Two count: (2/3 * 6 + 2/3 * 9) / 2 = 5.
        *[((0, 1, 0), 1, 6.0), ((3, 1, 2), 1, 9.0), ((1, -1, -1), 1, 50.0)],
        # Both match 1/2, so none is above the threshold and both count: (1/2 * 2 + 1/2 * 10) / 2 = 3.
        *[((0, 0, -1), 2, 2.0), ((-1, 0, 2), 2, 10.0)],
    ]
    action, degrees = decide(rules, (0, 1, 2))
    assert (action, degrees.tolist()) == (1, pytest.approx([4, 5, 3]))


def test_an_empty_class_is_never_chosen_and_no_rules_give_the_default():
    assert decide([((1, -1, -1), 1, 0.0)], (0, 1, 2))[0] == 1
    assert decide([], (0, 1, 2))[0] == 2


@pytest.mark.parametrize("judgments", [3, 30], ids=["one word", "two words"])
@settings(max_examples=40, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), count=st.integers(3, 300))
def test_fast_matching_is_a_direct_reading_of_the_equations(judgments, seed, count):
    rng = np.random.default_rng(seed)
    conditions = np.maximum(-1, rng.integers(-3, 4, size=(count, judgments)))
    conditions[np.arange(count), rng.integers(judgments, size=count)] = rng.integers(4, size=count)
    rules = [(row, at % 3, rng.uniform(0, 30)) for at, row in enumerate(conditions.tolist())]
    observation = rng.integers(4, size=judgments).tolist()
    expected = [by_the_equations(rules, observation, action) for action in range(3)]
    action, degrees = decide(rules, observation)
    assert degrees == pytest.approx(expected, abs=1e-7)
    assert action == np.argmax(expected)


def table_of(*givers):
    table = RuleTable(1)
    for generation, (pool, fitness, fired) in enumerate(givers):
        table.add_trace(
            np.array(fired, np.uint64)[:, None], np.array([(pool, fitness, generation, 0)], SOURCE)
        )
    return table


def test_strength_and_pruning_on_a_worked_example():
    rules = table_of((GOOD, 4, [1, 1, 1, 2]), (GOOD, 7, [1, 3]), (GOOD, 5, [1]), (BAD, 0.5, [1, 9])).sorted()
    views = {name: view(rules, 0.5) for name, view in VIEWS.items()}
    strengths = {
        name: dict(zip(kept["key"][:, 0].tolist(), own.tolist(), strict=True))
        for name, (kept, own) in views.items()
    }
    assert strengths == {
        "rules": {1: 7 + 0.5 * 3, 2: 4 + 0.5, 3: 7 + 0.5},  # rule 1 counts once for each individual
        "rules-pruned": {2: 4.5, 3: 7.5},  # the worst gave rule 1 too
        "rules-ranked": {1: 8.5, 3: 7.5},  # as many go, but the weakest
        "rules-weakened": {1: 8.5 * 3 / 4, 2: 4.5, 3: 7.5},
    }


def test_negative_fitness_gives_no_negative_strength():
    assert VIEWS["rules"](table_of((GOOD, -9, [1]), (GOOD, -4, [2])).sorted(), 1)[1].tolist() == [1, 6]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.permutations(range(4)))
def test_the_pool_is_the_same_in_any_order_and_with_any_repeats(seed, order):
    rng = np.random.default_rng(seed)
    sent = [
        table_of(*[(rng.integers(2), rng.random(), rng.integers(1, 500, 300)) for _ in range(3)]).rules
        for _ in order
    ]
    plain, muddled = (Pool(sent[0][:0], [0] * 4, None) for _ in range(2))
    for island in range(4):
        plain.add(island, 0, 1, [sent[island]])
    for island in [*order, *order]:
        muddled.add(island, 0, 1, [sent[island]])
    one, other = (np.sort(pool.snapshot([1] * 4), order="key") for pool in (plain, muddled))
    assert np.array_equal(one, other)
    assert one["count"].sum() == sum(rules["count"].sum() for rules in sent)
    assert len(one) == len(np.unique(np.concatenate(sent)["key"]))
