import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from islands.sweeps import statistics

# Student (1908): extra hours of sleep of ten patients under two drugs.
DRUG_1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
DRUG_2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
small = st.lists(st.integers(0, 4), min_size=1, max_size=5)


def test_intervals_of_student_s_sleep_data():
    paired = statistics.describe(np.subtract(DRUG_1, DRUG_2))
    assert [paired[key] for key in ("mean", "low", "high", "median")] == approx(
        [-1.58, -2.459886, -0.700114, -1.3]
    )
    unpaired = statistics.welch(DRUG_1, DRUG_2)
    assert [unpaired["low"], unpaired["high"]] == approx([-3.365483, 0.205483], abs=1e-6)


def test_signed_rank_of_hollander_and_wolfe_s_depression_scale():
    before = [1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30]
    after = [0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29]
    assert statistics.signed_rank(before, after) == approx((40, 2 * 0.01953, (40 - 5) / 45), abs=1e-5)


def test_signed_rank_of_darwin_s_maize():
    eighths = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]
    assert statistics.signed_rank(eighths, [0] * 15)[:2] == approx((96, 0.04126), abs=1e-5)


def test_rank_sum_of_hollander_and_wolfe_s_permeability():
    term = [0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46]
    early = [1.15, 0.88, 0.90, 0.74, 1.21]
    assert statistics.rank_sum(term, early) == approx((35, 2 * 0.1272, 0.4), abs=1e-4)
    assert statistics.a12(term, early) == approx(35 / 50)


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.6, 0.9]) == [1, 1]
    assert statistics.holm([]) == []


def two_sided(possible, observed):
    possible = np.array(possible)
    return min(1, 2 * min((possible <= observed).mean(), (possible >= observed).mean()))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(small, small)
def test_with_ties_both_tests_agree_with_counting_every_case(first, second):
    def wins(own, other):
        return sum((x > y) + (x == y) / 2 for x in own for y in other)

    both = first + second
    splits = [
        wins([both[at] for at in chosen], [x for at, x in enumerate(both) if at not in chosen])
        for chosen in itertools.combinations(range(len(both)), len(first))
    ]
    assert statistics.rank_sum(first, second)[:2] == approx((splits[0], two_sided(splits, splits[0])))
    assert statistics.a12(first, second) == approx(splits[0] / len(first) / len(second))

    differences = np.array([value - 2 for value in both if value != 2])
    ranks = stats.rankdata(abs(differences))
    sums = [ranks @ np.array(signs) for signs in itertools.product((0, 1), repeat=len(ranks))]
    tenths = statistics.signed_rank([0.1 * value + 0.7 for value in both], [0.9] * len(both))  # inexact ties
    assert tenths.p == approx(two_sided(sums, ranks[differences > 0].sum()))


@pytest.mark.parametrize("seed", range(3))
def test_large_samples_agree_with_scipy(seed):
    first, second = np.random.default_rng(seed).integers(0, 30, (2, 150)).tolist()
    expected = stats.wilcoxon(first, second, method="approx", correction=True)
    assert statistics.signed_rank(first, second).p == approx(expected.pvalue)
    assert statistics.rank_sum(first, second)[:2] == approx(tuple(stats.mannwhitneyu(first, second)))


@pytest.mark.parametrize("huge", [1e15, -1e300])
def test_one_huge_value_hides_no_other_difference(huge):
    first, second = [huge, *range(11, 29, 2)], [huge, *range(10, 19)]
    assert statistics.signed_rank(first, second).p == approx(2 / 2**9)
    assert statistics.rank_sum(first, second)[:2] == approx(tuple(stats.mannwhitneyu(first, second)))


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e15), (1e-250, 0)])
def test_ranks_depend_on_neither_scale_nor_offset(scale, offset):
    plain = np.random.default_rng(0).integers(0, 30, (2, 20))
    for test in (statistics.signed_rank, statistics.rank_sum, statistics.a12):
        assert test(*(plain * scale + offset)) == test(*plain)


def test_constant_samples():
    assert statistics.welch([3, 3], [1, 1]) == {"mean": 2, "low": 2, "high": 2}
    assert statistics.rank_sum([1] * 20, [1] * 20).p == statistics.signed_rank([1, 1], [1, 1]).p == 1
