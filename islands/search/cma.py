"""CMA-ES, in the form that adapts a factor of the covariance (Beyer and Sendhoff's MA-ES).

It needs no decomposition. Its products are `einsum`'s and not BLAS's, whose sums depend on the threads.
"""

import math
from typing import NamedTuple

import numpy as np


class Gaussian(NamedTuple):
    """A sample is `mean + factor @ z`, for a standard normal `z`."""

    mean: np.ndarray
    factor: np.ndarray
    path: np.ndarray  # the mean's recent steps, in terms of `z`

    @classmethod
    def around(cls, mean: np.ndarray, deviations: np.ndarray) -> "Gaussian":
        return cls(mean.astype(float), np.diag(deviations.astype(float)), np.zeros(len(mean)))

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt((self.factor**2).sum(axis=1))

    def points(self, normals: np.ndarray) -> np.ndarray:
        return self.mean + self._offsets(normals)

    def widened(self, times: float) -> "Gaussian":
        return self._replace(factor=times * self.factor)

    def updated(self, normals: np.ndarray, ranks: np.ndarray) -> "Gaussian":
        """`ranks` is lower for better samples, and equal for ties."""
        size = len(self.mean)
        weights, contrasts, mass = _weights(ranks)
        rate = (mass + 2) / (size + mass + 5)
        rank_one = 2 / ((size + 1.3) ** 2 + mass)
        rank_mu = min(0.5, 2 * (mass - 1.75 + 1 / mass) / ((size + 2) ** 2 + mass))
        step, offsets = np.einsum("s,si->i", weights, normals), self._offsets(normals)
        path = (1 - rate) * self.path + math.sqrt(rate * (2 - rate) / (weights**2).sum()) * step
        factor = (1 - rank_one / 2) * self.factor + rank_one / 2 * np.outer(self._offsets(path[None]), path)
        factor += rank_mu / 2 * np.einsum("si,sj->ij", contrasts[:, None] * offsets, normals)
        # Each weight's own scale can be learned much faster than the whole matrix (Akimoto and Hansen).
        spreads = np.einsum("s,si->i", contrasts, (offsets / self.deviations) ** 2)
        factor *= (1 + min(0.25, mass / (3 * size + 20)) * self._independence() * spreads).clip(0.7, 1.4)[
            :, None
        ]
        factor *= math.exp(min(0.5, rate / 2 * ((path**2).mean() - 1) / (1 + rate)))
        return Gaussian(self.points(step[None])[0], factor, path)

    def _independence(self) -> float:
        """Where weights are strongly correlated, rescaling one would undo what has been learned of that."""
        rows = self.factor / self.deviations[:, None]
        return 1 - abs(np.triu(np.einsum("ik,jk->ij", rows, rows), 1)).max()

    def _offsets(self, normals: np.ndarray) -> np.ndarray:
        return np.einsum("ij,sj->si", self.factor, normals)


def _weights(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each sample's weight in the mean, and in the covariance, where the worse half counts against.

    The last is how many samples the mean is worth. Ties share their weights.
    """
    count = len(ranks)
    logs = np.array([math.log((count + 1) / 2 / place) for place in range(1, count + 1)])
    better, worse = logs.clip(0) / logs.clip(0).sum(), logs.clip(None, 0) / logs.clip(None, 0).sum()
    _, group, members = np.unique(ranks, return_inverse=True, return_counts=True)
    weights, contrasts = (
        (np.add.reduceat(one, members.cumsum() - members) / members)[group]
        for one in (better, better - worse)
    )
    return weights, contrasts, 1 / (better**2).sum()
