"""The validation curve: a run's best score so far."""

import numpy as np

from islands.views.charts import BLUE, PALETTE, Series, plot
from islands.views.drawing import Drawing

SHADES = PALETTE[1], *PALETTE[3:]  # of the baselines
#: A baseline that is this many times the rest's range away would flatten the curve.
FAR = 4


def best_so_far(checks: np.ndarray, direction: str) -> np.ndarray:
    """The rows of `checks` that beat all before them: on the constraint, and then on the score."""
    costs = checks["score"] * (-1 if direction == "max" else 1)
    ranks = np.argsort(np.lexsort((costs, checks["violation"])))  # of equals, the earlier is ahead
    return checks[ranks == np.minimum.accumulate(ranks)]


def nearby(curve: np.ndarray, baselines: dict[str, float]) -> list[str]:
    """The baselines that are drawn, the nearest first."""
    y = curve["score"][np.isfinite(curve["score"])]
    away = {name: abs(mean - y[-1]) for name, mean in baselines.items() if len(y) and np.isfinite(mean)}
    nearest = sorted(away, key=away.__getitem__)[: len(SHADES)]
    reach = FAR * np.ptp([*y, baselines[nearest[0]]]) if nearest else 0
    return [name for name in nearest if not 0 < reach < away[name]]


def chart(curve: np.ndarray, steps: int, baselines: dict[str, float], score: str, *more: Series) -> Drawing:
    """The curve up to `steps`, with a dashed line for each baseline."""
    x, y = np.append(curve["agent_steps"], max(steps, curve["agent_steps"][-1])), curve["score"]
    levels = [
        Series(name, [0, x[-1]], [baselines[name]] * 2, colour, width=1.3, dashed=True)
        for name, colour in zip(nearby(curve, baselines), SHADES, strict=False)
    ]
    own = Series("best so far", np.repeat(x, 2)[1:-1], np.repeat(y, 2), BLUE, width=2.2)
    return plot([own, *levels, *more], "agent-steps", f"{score} (validation)")
