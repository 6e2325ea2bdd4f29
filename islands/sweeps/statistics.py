"""Intervals, rank tests, effect sizes and Holm's correction. Each value is one run's."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from islands.results.interval import margin

#: p-values are exact up to this many ranks or, with ties, arrangements. Past that they are approximate.
EXACT_RANKS, EXACT_ARRANGEMENTS = 100, 2**13


class Test(NamedTuple):
    statistic: float
    p: float  # two-sided
    #: The rank-biserial correlation, from -1 to 1. It is positive where the first sample is larger.
    effect: float


def describe(values: Sequence[float] | np.ndarray) -> dict[str, float]:
    sample = np.asarray(values, float)
    mean, deviation = float(sample.mean()), float(sample.std(ddof=1)) if len(sample) > 1 else math.nan
    half = float(margin(sample))
    return {
        "mean": mean,
        "low": mean - half,
        "high": mean + half,
        "median": float(np.median(sample)),
        "sd": deviation,
        "min": float(sample.min()),
        "max": float(sample.max()),
    }


def welch(first: Sequence[float], second: Sequence[float]) -> dict[str, float]:
    """The difference of two independent samples' means, and its 95% interval."""
    difference = float(np.mean(first) - np.mean(second))
    low = high = math.nan
    if min(len(first), len(second)) > 1:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a constant sample
            low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    return {"mean": difference, "low": float(low), "high": float(high)}


def signed_rank(first: Sequence[float], second: Sequence[float]) -> Test:
    """Wilcoxon's test of pairs. Equal pairs are left out. The statistic sums the positive ranks."""
    differences = np.subtract(first, second, dtype=float)
    errors = np.spacing(np.abs([first, second], dtype=float).max(axis=0))
    unequal = np.abs(differences) > 2 * errors
    ranks, signs = _ranks(np.abs(differences[unequal]), errors[unequal]), np.sign(differences[unequal])
    if not len(ranks):
        return Test(0.0, 1.0, 0.0)
    p = stats.wilcoxon(signs * ranks, correction=True, method=_method(ranks, 2 ** len(ranks))).pvalue
    positive = float(ranks[signs > 0].sum())
    return Test(positive, float(p), 2 * positive / float(ranks.sum()) - 1)


def rank_sum(first: Sequence[float], second: Sequence[float]) -> Test:
    """The Mann-Whitney test of independent samples. The statistic is the first sample's U."""
    ranks, m, n = _pooled_ranks(first, second), len(first), len(second)
    method = _method(ranks, math.comb(m + n, m)) if min(m, n) > 1 else "exact"
    u, p = stats.mannwhitneyu(ranks[:m], ranks[m:], method=method)
    if min(m, n) == 1:  # SciPy cannot permute one value, and its exact test ignores ties
        lone = ranks[0 if m == 1 else -1]
        p = min(1, 2 * np.mean(ranks <= lone), 2 * np.mean(ranks >= lone))
    return Test(float(u), float(p), 2 * float(u) / (m * n) - 1)


def a12(first: Sequence[float], second: Sequence[float]) -> float:
    """Vargha and Delaney's A: how often a value of `first` is above one of `second`. Ties count half."""
    return float(_pooled_ranks(first, second)[: len(first)].mean() - (len(first) + 1) / 2) / len(second)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _pooled_ranks(first: Sequence[float], second: Sequence[float]) -> np.ndarray:
    values = np.array([*first, *second], float)
    return _ranks(values, np.spacing(np.abs(values)))


def _ranks(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Values tie if only their own rounding `errors` part them, as 0.3 - 0.2 and 0.2 - 0.1."""
    order, levels = np.argsort(values), np.zeros(len(values))
    levels[order[1:]] = np.cumsum(np.diff(values[order]) > errors[order[1:]] + errors[order[:-1]])
    return stats.rankdata(levels)


def _method(ranks: np.ndarray, arrangements: int) -> str | stats.PermutationMethod:
    if len(set(ranks)) == len(ranks) <= EXACT_RANKS:
        return "exact"
    return stats.PermutationMethod(EXACT_ARRANGEMENTS) if arrangements <= EXACT_ARRANGEMENTS else "asymptotic"
