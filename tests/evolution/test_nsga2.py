from dataclasses import replace

import moocore
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from islands.evaluators.batches import Scores
from islands.evaluators.controller import Controller
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.search.nsga2 import Nsga2, best_front, by_front_and_crowding, crowding, fronts
from islands.search.population import Goal, Population
from islands.settings.load import load_settings

quick = settings(derandomize=True, deadline=None, max_examples=150)
# Few values, so that ties, clones and flat objectives are common.
tied = arrays(
    float, st.tuples(st.integers(1, 31), st.integers(1, 4)), elements=st.integers(-2, 3), fill=st.nothing()
)


def population(costs, violation=0.0):
    costs = np.array(costs, float)
    return Population(np.arange(len(costs)), costs, np.zeros(len(costs)) + violation)


@quick
@given(tied)
def test_fronts_and_crowding_agree_with_pymoo(costs):
    ranks = fronts(costs, np.zeros(len(costs)))
    np.testing.assert_array_equal(ranks, NonDominatedSorting().do(costs, return_rank=True)[1])
    distances = crowding(costs, ranks)
    for rank in range(ranks.max() + 1):
        np.testing.assert_allclose(distances[ranks == rank], calc_crowding_distance(costs[ranks == rank]))


@quick
@given(tied, st.integers(0, 99))
def test_a_smaller_violation_comes_first_and_faults_last(costs, seed):
    violation = np.random.default_rng(seed).choice([0, 0, 1, 2.5, np.inf], len(costs))
    costs[np.isinf(violation)] = np.inf
    order = by_front_and_crowding(population(costs, violation))
    assert sorted(order) == list(range(len(costs)))
    np.testing.assert_array_equal(violation[order], np.sort(violation))
    assert (violation[best_front(population(costs, violation), 5)] == violation.min()).all()


def test_clones_do_not_crowd_out_others():
    assert list(by_front_and_crowding(population([[0, 1], [0, 1], [0, 1], [1, 0], [2, 2]]))) == [
        0,
        3,
        4,
        1,
        2,
    ]


def test_a_thinned_front_keeps_its_ends_and_drops_the_crowded():
    line = np.array([0, 0.49, 0.5, 0.51, 0.75, 1])
    assert list(best_front(population(np.c_[line, 1 - line]), 5)) == [0, 1, 3, 4, 5]
    assert list(best_front(population(np.c_[line, 1 - line]), 2)) == [0, 5]


def varied(parents, rng):
    """Simulated binary crossover and polynomial mutation."""
    mothers, fathers = np.split(parents, 2)
    u = rng.random(mothers.shape)
    spread = np.where(u < 0.5, 2 * u, 1 / (2 - 2 * u)) ** (1 / 16) * rng.choice([-1, 1], u.shape)
    half = np.where(rng.random(u.shape) < 0.5, spread, 1) * (mothers - fathers) / 2
    children = np.vstack([(mothers + fathers) / 2 + half, (mothers + fathers) / 2 - half])
    u = rng.random(children.shape)
    step = np.where(u < 0.5, (2 * u) ** (1 / 21) - 1, 1 - (2 - 2 * u) ** (1 / 21))
    return (children + step * (rng.random(u.shape) < 1 / 30)).clip(0, 1)


class Vectors:
    """Thirty numbers from 0 to 1, as an island's genomes."""

    dtype, gives_rules = np.dtype([("x", float, (30,))]), False

    has_users_code = False

    def random(self, count, rng):
        return rng.random((count, 30)).view(self.dtype).ravel()

    def breed(self, parents, rng):
        return varied(parents["x"], rng).view(self.dtype).ravel()

    def sizes(self, genomes):
        return np.full(len(genomes), 30)

    def genes(self, genomes):
        return genomes["x"]

    def controller(self, genomes, mode):
        controller = Controller()
        controller.x = genomes["x"]
        return controller


class Zdt1:
    """Stands where evaluators do (Zitzler, Deb and Thiele, 2000)."""

    count, local = 1, None

    def play_all(self, batches):
        return [self.play(batch.controller.x) for batch in batches]

    def play(self, x):
        g, ones = 1 + 9 * x[:, 1:].mean(axis=1), np.ones((len(x), 1), int)
        return Scores(np.c_[x[:, 0], g * (1 - np.sqrt(x[:, 0] / g))][:, None], ones, ones == 0, None, 0.0)


def test_an_island_solves_zdt1_in_250_generations():
    changes = {"selection": {"method": "nsga2", "tournament": 2}, "training.episodes": 1}
    goal = Goal(("f1", "f2"), {"f1": "min", "f2": "min"}, None)
    config = replace(make_plan(load_settings(changes)).configs[0], representation=Vectors(), goal=goal)
    search = Nsga2(config.search.config._replace(breed=Vectors().breed))
    island = Island(replace(config, search=search), 0, Zdt1(), Snapshot())
    island.advance(250, {}, False)
    # The true front has 2/3.
    assert 0.655 < moocore.hypervolume(island.population.costs, ref=[1, 1]) < 2 / 3
    assert 0.655 < moocore.hypervolume(island.archive.costs, ref=[1, 1]) < 2 / 3
