"""Where a run under way stands."""

import math
from typing import Any

import numpy as np

from islands.cluster.state import State
from islands.evolution.plan import Plan
from islands.results.curve import best_so_far


class Standing:
    """`curve` has the checks that beat all earlier ones, and `baselines` each one's validation score."""

    def __init__(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        self.plan, self.state = plan, state
        self.score, self.direction = plan.score, plan.goal.directions[plan.score]
        self.baselines: dict[str, float] = {name: entry["mean"] for name, entry in baselines.items()}
        self._checks, self._curve = 0, state.whole_checks()[:0]

    @property
    def curve(self) -> np.ndarray:
        if sum(map(len, self.state.checks)) > self._checks:
            checks = self.state.whole_checks()
            news = np.concatenate([self._curve, checks[self._checks :]])
            self._checks, self._curve = len(checks), best_so_far(news, self.direction)
        return self._curve

    @property
    def best(self) -> float:
        return float(curve["score"][-1]) if len(curve := self.curve) else math.nan

    @property
    def leader(self) -> str:
        """The best so far, in words."""
        island, size, violation = self.curve[["island", "size", "violation"]][-1].tolist()
        kind = self.plan.configs[island].settings.representation
        return f"{kind}, size {size:,}" + ", infeasible" * (violation > 0)

    @property
    def spent(self) -> str:
        state = self.state
        return f"{state.done:.0%}, generation {max(state.reached):,}, {state.agent_steps:,} agent-steps"
