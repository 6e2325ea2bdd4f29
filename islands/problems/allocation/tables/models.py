"""The paper's three models: their sampled parameters, and their cross-validation."""

import math
import time
import warnings
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sklearn
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from islands.problems.allocation.tables.datasets import Dataset

# Each parameter is drawn log-uniformly between two bounds (whole where they are), or from a list.
SPACES: dict[str, dict[str, Any]] = {
    "MultilayerPerceptron": {
        "hidden": (2, 24),
        "activation": ["logistic", "tanh", "relu"],
        "penalty": (1e-4, 1.0),
        "iterations": (10, 200),
    },
    "NaiveBayes": {"smoothing": (0.01, 10.0), "bins": [0, 0, 0, 3, 5, 10], "variance_floor": (1e-9, 0.1)},
    "RBFNetwork": {"centres": (2, 40), "width": (0.5, 4.0), "ridge": (1e-4, 1.0), "iterations": (10, 50)},
}

Predict = Callable[[np.ndarray], np.ndarray]  # from rows to the probabilities of the classes trained on


class Fold(NamedTuple):
    """What a model is trained on."""

    data: Dataset
    inputs: np.ndarray  # of all rows
    train: np.ndarray  # the rows to learn from
    seed: int


def measure(data: Dataset, model: str, samples: range, folds: int, seed: int) -> list[dict[str, Any]]:
    """One row of the table for each sample. All but its time depends on these arguments alone."""
    quick = sklearn.config_context(skip_parameter_validation=True)
    with threadpool_limits(1), quick, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the cap on iterations is a parameter, so reaching it is no fault
        return [_row(data, model, sample, folds, seed) for sample in samples]


def deal_folds(labels: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, stratified. Unlike scikit-learn's splitter, this takes classes of any size."""
    order = np.lexsort((rng.random(len(labels)), labels))
    fold = np.empty(len(labels), np.int64)
    fold[order] = np.arange(len(labels)) % folds
    return fold


def cross_validate(
    data: Dataset, model: str, parameters: dict[str, Any], fold: np.ndarray, seed: int
) -> dict[str, float]:
    probabilities = np.zeros((len(data.labels), data.classes))
    seconds = []
    for held_out in np.unique(fold):
        train, test = np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)
        inputs = _inputs(data, train)
        start = time.thread_time()  # not the process's, which in a Ray worker includes Ray's threads
        predict = _TRAINERS[model](Fold(data, inputs, train, seed), **parameters)
        seconds.append(time.thread_time() - start)
        probabilities[np.ix_(test, np.unique(data.labels[train]))] = predict(test)
    if not np.isfinite(probabilities).all():
        raise ValueError("the predicted probabilities are not finite")
    return {
        "error_rate": float(np.mean(probabilities.argmax(axis=1) != data.labels)),
        # As Weka has it: over every row and class, against 1 for the true class and 0 for the others.
        "rmse": float(np.sqrt(np.mean((probabilities - np.eye(data.classes)[data.labels]) ** 2))),
        "cpu_seconds": float(np.mean(seconds)),
    }


def _row(data: Dataset, model: str, sample: int, folds: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng([seed, zlib.crc32(f"{data.name}/{model}".encode()), sample])
    parameters = {name: _draw(space, rng) for name, space in SPACES[model].items()}
    text = " ".join(f"{name}={value}" for name, value in parameters.items())
    row = {"dataset": data.name, "model": model, "sample": sample, "parameters": text}
    fold = deal_folds(data.labels, folds, rng)
    try:
        scores = cross_validate(data, model, parameters, fold, int(rng.integers(2**31)))
    except (ValueError, ArithmeticError) as error:
        return row | {"status": f"failed: {error}"[:200]}
    return row | {name: round(value, 6) for name, value in scores.items()} | {"status": "ok"}


def _draw(space: Any, rng: np.random.Generator) -> Any:
    if isinstance(space, list):
        return space[rng.integers(len(space))]
    value = math.exp(rng.uniform(math.log(space[0]), math.log(space[1])))
    return round(value) if isinstance(space[0], int) else float(f"{value:.2g}")


def _inputs(data: Dataset, train: np.ndarray) -> np.ndarray:
    """Numeric columns standardised on the training rows alone, then one column per nominal value."""
    spread = np.nanstd(data.numeric[train], axis=0)
    scaled = (data.numeric - np.nanmean(data.numeric[train], axis=0)) / np.where(spread > 0, spread, 1)
    indicators = [data.nominal[:, [i]] == np.arange(count) for i, count in enumerate(data.levels)]
    return np.hstack([np.nan_to_num(scaled), *indicators])


def _perceptron(fold: Fold, hidden: int, activation: str, penalty: float, iterations: int) -> Predict:
    data, inputs, train, seed = fold
    network = MLPClassifier(
        (hidden,), activation, solver="lbfgs", alpha=penalty, max_iter=iterations, random_state=seed
    ).fit(inputs[train], data.labels[train])
    return lambda rows: network.predict_proba(inputs[rows])[:, : len(network.classes_)]


def _naive_bayes(fold: Fold, smoothing: float, bins: int, variance_floor: float) -> Predict:
    """Counts for nominal columns; for numeric ones a Gaussian, or counts in `bins` equally full bins."""
    data, inputs, train, _ = fold
    numeric = inputs[:, : data.numeric.shape[1]]
    numeric = numeric[:, np.ptp(numeric[train], axis=0) > 0]
    nominal, levels, labels = data.nominal, data.levels, data.labels[train]
    parts = []
    if bins and numeric.size:
        cuts = np.quantile(numeric[train], np.arange(1, bins) / bins, axis=0)
        nominal = np.hstack([nominal, (numeric[:, None, :] > cuts).sum(axis=1)])
        levels = np.append(levels, [bins] * numeric.shape[1])
    elif numeric.size:
        parts.append((GaussianNB(var_smoothing=variance_floor).fit(numeric[train], labels), numeric))
    if nominal.size:
        counts = CategoricalNB(alpha=smoothing, min_categories=levels)
        parts.append((counts.fit(nominal[train], labels), nominal))
    prior = np.log(np.unique(labels, return_counts=True)[1] / len(labels))

    def predict(rows: np.ndarray) -> np.ndarray:
        # Each part includes the prior, which must count once.
        evidence = [part.predict_joint_log_proba(columns[rows]) - prior for part, columns in parts]
        return softmax(sum(evidence, np.tile(prior, (len(rows), 1))), axis=1)

    return predict


def _rbf_network(fold: Fold, centres: int, width: float, ridge: float, iterations: int) -> Predict:
    """Normalised Gaussian units on k-means centres, under a logistic regression."""
    data, inputs, train, seed = fold
    clusters = KMeans(min(centres, max(1, len(train) // 2)), n_init=1, max_iter=20, random_state=seed)
    clusters.fit(inputs[train])
    variance = width**2 * max(clusters.inertia_ / inputs[train].size, 1e-6)

    def units(rows: np.ndarray) -> np.ndarray:
        squares = cdist(inputs[rows], clusters.cluster_centers_, "sqeuclidean")
        return softmax(-squares / (2 * variance), axis=1)

    output = LogisticRegression(C=1 / ridge, max_iter=iterations).fit(units(train), data.labels[train])
    return lambda rows: output.predict_proba(units(rows))


_TRAINERS: dict[str, Callable[..., Predict]] = {
    "MultilayerPerceptron": _perceptron,
    "NaiveBayes": _naive_bayes,
    "RBFNetwork": _rbf_network,
}
