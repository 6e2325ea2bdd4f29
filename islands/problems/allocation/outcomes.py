"""A result table's rows as arrays, grouped by data set and model, for simulations to draw from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


def log_time(ticks: np.ndarray) -> np.ndarray:
    """The paper's logTime."""
    return np.log(ticks) + 1


@dataclass(frozen=True)
class Outcomes:
    shape: tuple[int, int]  # data sets, models
    pair: np.ndarray  # each row's data set times the models, plus its model; ascending
    error: np.ndarray
    ticks: np.ndarray
    place: np.ndarray  # among its pair's rows in the table, which tells a row from all others

    @classmethod
    def of(cls, shape: tuple[int, int], dataset: Any, model: Any, error: Any, ticks: Any) -> "Outcomes":
        pair = np.ravel_multi_index((dataset, model), shape)
        pair = pair[order := np.argsort(pair, kind="stable")]
        place = np.arange(len(pair)) - np.searchsorted(pair, pair)
        return cls(shape, pair, error.astype(float)[order], ticks.astype(np.int64)[order], place)

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.shape, self.pair[rows], self.error[rows], self.ticks[rows], self.place[rows])

    @cached_property
    def counts(self) -> np.ndarray:
        """Rows by [data set, model]."""
        return np.bincount(self.pair, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @cached_property
    def firsts(self) -> np.ndarray:
        return self.counts.cumsum().reshape(self.shape) - self.counts

    @cached_property
    def datasets(self) -> np.ndarray:
        """Those that have rows. Tasks are drawn from them."""
        return np.flatnonzero(self.counts.any(axis=1))

    @cached_property
    def means(self) -> dict[str, np.ndarray]:
        """By objective, then [data set, model]. NaN where a pair has no rows."""
        values = {"error": self.error, "time": self.ticks, "log_time": log_time(self.ticks)}
        counts = np.where(self.counts > 0, self.counts, np.nan)
        return {
            name: np.bincount(self.pair, column, counts.size).reshape(self.shape) / counts
            for name, column in values.items()
        }

    def worst(self, values: np.ndarray) -> np.ndarray:
        """The highest of the rows' `values` on each data set."""
        highest = np.zeros(self.shape[0], values.dtype)
        np.maximum.at(highest, self.pair // self.shape[1], values)
        return highest

    def best_single_model(self, objective: str) -> float:
        """The lowest mean of one model over all data sets. Where it has no rows, it counts as the worst."""
        means = self.means[objective][self.datasets]
        worst = np.nanmax(means, axis=1, keepdims=True)
        return float(np.where(np.isnan(means), worst, means).mean(axis=0).min())

    def split(self, share: float, rng: np.random.Generator) -> tuple["Outcomes", "Outcomes"]:
        """Training and test rows, with none in common. The test is empty where that cannot be done.

        A data set on which a model has only one row goes whole to one side, so that all its models compete.
        """
        thin = np.flatnonzero((self.counts == 1).any(axis=1))
        whole = np.isin(self.pair // self.shape[1], thin)
        training, test = self.take(~whole).split_rows(share, rng)
        count = round(share * len(thin))
        if whole.all():
            count = min(max(count, 1), len(thin) - 1)
        rest, held_out = self.take(whole).split_datasets(rng.permutation(thin)[:count].tolist())
        return training.joined(rest), test.joined(held_out)

    def joined(self, other: "Outcomes") -> "Outcomes":
        parts = (np.r_[getattr(self, at), getattr(other, at)] for at in ("pair", "error", "ticks", "place"))
        both = Outcomes(self.shape, *parts)
        return both.take(np.argsort(both.pair, kind="stable"))

    def split_rows(self, share: float, rng: np.random.Generator) -> tuple["Outcomes", "Outcomes"]:
        """Training and test rows. Each pair has some of both, so a lone row serves twice."""
        shuffled = self.take(np.lexsort((rng.random(len(self.pair)), self.pair)))
        counts = self.counts.flat[self.pair]
        place = np.arange(len(counts)) - self.firsts.flat[self.pair]
        tested = place < np.maximum(1, np.minimum(np.rint(share * counts), counts - 1))
        return shuffled.take(~tested | (counts == 1)), shuffled.take(tested)

    def split_datasets(self, held_out: list[int]) -> tuple["Outcomes", "Outcomes"]:
        tested = np.isin(self.pair // self.shape[1], held_out)
        return self.take(~tested), self.take(tested)
