"""The shared case memory: what workers expect of each data set, from the training rows alone."""

import numpy as np

from islands.problems.allocation.outcomes import Outcomes

#: A case. STEPS is the expected time as the attributes show it, and TICKS is the same in ticks.
SUIT, STEPS, TICKS, SPEED, ERROR_GAP, TIME_GAP, GAIN = range(7)
ACCEPT_BONUS = 0.1  # so that even where all models are alike, accepting earns more than refusing


def shared_cases(training: Outcomes, able: np.ndarray, logarithmic: bool, error_weight: float) -> np.ndarray:
    """[data set, model, field]. `able` is which models may be offered each data set."""
    error = expected(training, able, "error")
    steps = expected(training, able, "log_time" if logarithmic else "time")
    (suit, error_gap), (speed, time_gap) = _standing(error), _standing(steps)
    merit = error_weight * suit + (1 - error_weight) * speed
    gain = merit - np.nanmean(merit, axis=1, keepdims=True) + ACCEPT_BONUS
    ticks = np.rint(np.exp(steps - 1) if logarithmic else steps)
    return np.nan_to_num(np.stack([suit, steps, ticks, speed, error_gap, time_gap, gain], axis=2))


def expected(training: Outcomes, able: np.ndarray, objective: str) -> np.ndarray:
    """[data set, model]. Of a data set without training rows, each model expects its mean over the others."""
    means = training.means[objective]
    known = ~np.isnan(means)
    usual = np.nansum(means, axis=0) / known.sum(axis=0).clip(1)
    usual[~known.any(axis=0)] = np.nanmean(means)
    # A model that cannot take a data set must not make the others look second best on it.
    usual = np.where(able | ~able.any(axis=1, keepdims=True), usual, np.nan)
    return np.where(known.any(axis=1, keepdims=True), means, usual)


def _standing(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From 1 for the best model on a data set to 0 for the worst; and how far each is behind the best.

    That gap has one unit on all data sets: the mean distance from best to worst.
    """
    gap = costs - np.nanmin(costs, axis=1, keepdims=True)
    span = np.nanmax(gap, axis=1, keepdims=True)
    return 1 - gap / np.where(span > 0, span, 1), gap / (span.mean() or 1)
