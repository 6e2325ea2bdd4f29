"""Tuned rules: the strengths of those that match are summed, and the action is drawn by softmax."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from islands.views.policies.base import Program, Seen

Strengths = Mapping[tuple[int, ...], Sequence[float]]


class TunedRules(Program):
    """An entry of `rules` is ({judgment: result}, {context: a strength for each action}).

    The context () always holds. Any other is: 1 if the last action left the observation unchanged and
    else 0, then the earlier actions, the latest first, with -1 for "none yet".
    An agent's memory is its last results and its earlier actions.
    """

    def __init__(self, rules: Sequence[tuple[dict[int, int], Strengths]], depth: int, **spaces: Any) -> None:
        super().__init__(**spaces)
        self.start = None, (-1,) * depth
        self.index: dict[tuple[int, ...], dict[tuple[int, ...], list[Strengths]]] = {}
        for asked, strengths in rules:
            self.index.setdefault(tuple(asked), {}).setdefault(tuple(asked.values()), []).append(strengths)

    def chances(self, seen: Seen, memory: Any) -> list[float]:
        previous, earlier = memory
        unchanged = int(previous == seen.results)
        contexts = [(), *((unchanged, *earlier[: level + 1]) for level in range(len(earlier)))]
        rows = [
            strengths[context]
            for judgments, by_results in self.index.items()
            for strengths in by_results.get(tuple([seen.results[at] for at in judgments]), ())
            for context in contexts
            if context in strengths
        ]
        sums = [sum(column) for column in zip([0.0] * len(self.actions), *rows, strict=True)]
        highest = max(sums)
        weights = [math.exp(one - highest) for one in sums]
        total = sum(weights)
        return [weight / total for weight in weights]

    def step(self, seen: Seen, memory: Any, rng: Any) -> tuple[int, Any]:
        left, action = rng.random(), 0
        for chance in self.chances(seen, memory)[:-1]:
            left -= chance
            action += left >= 0
        return action, (seen.results, (action, *memory[1])[:-1])
