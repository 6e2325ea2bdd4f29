"""What rules contribute. Removing one costs about its strength squared, times the curvature there
(LeCun, Denker and Solla, 1990), for which the variance of its gradient stands in.

Arrays are [antecedent, action].
"""

import numpy as np


def centred(strengths: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The same policy, with one strength of each antecedent at 0: the weighted median, which leaves least."""
    order = np.argsort(strengths, axis=1, kind="stable")
    weight = np.take_along_axis(np.sqrt(variance), order, axis=1).cumsum(axis=1)
    median = order[np.arange(len(order)), (2 * weight < weight[:, -1:]).sum(axis=1)]
    return strengths - np.take_along_axis(strengths, median[:, None], axis=1)


def contributions(strengths: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return strengths * strengths * variance


def best_rules(strengths: np.ndarray, variance: np.ndarray, count: int) -> np.ndarray:
    """True for the `count` rules that contribute most."""
    kept, worth = np.zeros(strengths.shape, bool), contributions(strengths, variance)
    kept.flat[np.argsort(-worth, axis=None, kind="stable")[:count]] = True
    return kept & (strengths != 0)
