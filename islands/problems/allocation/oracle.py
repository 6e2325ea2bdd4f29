"""The best error and logTime that assigning data sets to models can give, and a front's share of it."""

from itertools import pairwise

import numpy as np

from islands.problems.allocation.outcomes import Outcomes

AXES = ("error", "log_time")
REFERENCE = 1.1  # on both axes, scaled from the best assignment (0) to the worst (1)


class Oracle:
    """`front` is [corner, axis], by rising error. Mixtures reach the straight lines between corners."""

    def __init__(self, rows: Outcomes) -> None:
        choices = np.stack([rows.means[name][rows.datasets] for name in AXES], axis=2)
        self.best = np.nanmin(choices, axis=1).mean(axis=0)
        span = np.nanmax(choices, axis=1).mean(axis=0) - self.best
        self.span = np.where(span > 0, span, 1)
        # From the lowest error, make the trades in the order of the time that they save for their error.
        hulls = [_lower_hull(models[~np.isnan(models[:, 0])]) for models in choices]
        trades = np.concatenate([np.diff(hull, axis=0) for hull in hulls]) / len(hulls)
        trades = trades[np.argsort(trades[:, 1] / trades[:, 0])]
        self.front = np.vstack([np.mean([hull[0] for hull in hulls], axis=0), trades]).cumsum(axis=0)

    def scaled(self, points: np.ndarray) -> np.ndarray:
        return (points - self.best) / self.span

    def hypervolume_ratio(self, points: np.ndarray) -> float:
        """That of `points` [strategy, axis] alone, over that of the whole front."""
        import moocore

        corners = self.scaled(self.front)
        corners = np.vstack([corners, [REFERENCE, corners[-1, 1]]])
        whole = sum(
            (right[0] - left[0]) * (REFERENCE - (left[1] + right[1]) / 2) for left, right in pairwise(corners)
        )
        points = self.scaled(points[np.isfinite(points).all(axis=1)])
        return float(moocore.hypervolume(points, ref=[REFERENCE] * 2) / whole) if len(points) else 0.0


def _lower_hull(points: np.ndarray) -> np.ndarray:
    """The points that no mixture of others matches on both axes, by rising first axis."""
    hull: list[list[float]] = []
    for x, y in sorted(points.tolist()):
        if hull and y >= hull[-1][1]:
            continue
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) < (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append([x, y])
    return np.array(hull)
