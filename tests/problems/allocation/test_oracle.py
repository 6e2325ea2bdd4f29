from itertools import product

import moocore
import numpy as np
import pytest

from islands.problems.allocation.oracle import Oracle
from islands.problems.allocation.outcomes import Outcomes


@pytest.mark.parametrize("seed", range(20))
def test_the_oracle_agrees_with_an_enumeration_of_all_assignments(seed):
    rng = np.random.default_rng(seed)
    pairs = np.array([pair for pair in product(range(4), range(3)) if pair[1] == 0 or rng.random() < 0.8])
    error, ticks = rng.integers(5, size=len(pairs)) / 8, rng.integers(1, 6, len(pairs))
    oracle = Oracle(Outcomes.of((4, 3), *pairs.T, error, ticks))
    points = np.c_[error, np.log(ticks) + 1]
    every = np.array(
        [np.mean(pick, axis=0) for pick in product(*(points[pairs[:, 0] == at] for at in range(4)))]
    )
    for weight in np.linspace(0, 1, 41):
        assert (oracle.front @ [weight, 1 - weight]).min() == pytest.approx(
            (every @ [weight, 1 - weight]).min()
        )
    np.testing.assert_allclose(oracle.scaled(every).max(axis=0), 1)
    np.testing.assert_allclose(oracle.scaled(every).min(axis=0), 0, atol=1e-12)
    best = moocore.filter_dominated(every)
    mixtures = np.vstack([np.linspace(one, other, 400) for one, other in product(best, best)])
    assert oracle.hypervolume_ratio(every) <= 1 + 1e-12
    assert oracle.hypervolume_ratio(mixtures) == pytest.approx(1, abs=2e-3)


def test_a_worked_ratio():
    oracle = Oracle(
        Outcomes.of((1, 2), np.array([0, 0]), np.array([0, 1]), np.array([0.1, 0.3]), np.array([9, 1]))
    )
    assert oracle.hypervolume_ratio(oracle.front) == pytest.approx(0.21 / 0.71)
    assert oracle.hypervolume_ratio(np.array([[np.nan, 1]])) == 0
