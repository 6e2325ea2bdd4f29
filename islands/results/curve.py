"""The validation curve: a run's best score so far."""

import numpy as np

from islands.views.charts import BLUE, PALETTE, Series, plot
from islands.views.drawing import Drawing

BASELINES = len(PALETTE) - 1  # that are drawn: the nearest


def best_so_far(checks: np.ndarray, direction: str) -> np.ndarray:
    """The rows of `checks` that beat all before them: on the constraint, and then on the score."""
    costs = checks["score"] * (-1 if direction == "max" else 1)
    ranks = np.argsort(np.lexsort((costs, checks["violation"])))  # of equals, the earlier is ahead
    return checks[ranks == np.minimum.accumulate(ranks)]


def chart(curve: np.ndarray, steps: int, baselines: dict[str, float], score: str) -> Drawing:
    """The curve up to `steps`, with a level line for each baseline."""
    x, y = np.append(curve["agent_steps"], max(steps, curve["agent_steps"][-1])), curve["score"]
    scored = [name for name in baselines if np.isfinite(baselines[name])]
    nearest = sorted(scored, key=lambda name: abs(baselines[name] - y[-1]))[:BASELINES]
    levels = [
        Series(name, [0, x[-1]], [baselines[name]] * 2, colour, width=1)
        for name, colour in zip(sorted(nearest, key=scored.index), PALETTE[1:], strict=False)
    ]
    own = Series("best so far", np.repeat(x, 2)[1:-1], np.repeat(y, 2), BLUE, width=2.2)
    return plot([own, *levels], "agent-steps", f"{score} (validation)")
