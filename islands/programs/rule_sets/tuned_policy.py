"""Tuned rules: the strengths of those that match are summed, and the action is drawn by softmax."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from islands.views.policies.base import Program, Seen

Conditions = Mapping[tuple[int, int | str], int | None]


class TunedRules(Program):
    """An entry of `rules` is ({(steps ago, what): value}, a strength for each action).

    `what` is a judgment's number, "action", or "unchanged": 1 if that action left the results as they were,
    and else 0. A step before the first has the action None.
    An agent's memory is the (results, action) of its last steps, the latest first.
    """

    start = ()

    def __init__(self, rules: Sequence[tuple[Conditions, Sequence[float]]], **spaces: Any) -> None:
        super().__init__(**spaces)
        self.strengths = [strengths for _, strengths in rules]
        # A set of rules is an integer, with a bit for each.
        self.asking: dict[tuple[int, int | str], dict[int | None, int]] = {}
        for number, (conditions, _) in enumerate(rules):
            for fact, value in conditions.items():
                by_value = self.asking.setdefault(fact, {})
                by_value[value] = by_value.get(value, 0) | 1 << number
        self.indifferent = {fact: ~sum(by_value.values()) for fact, by_value in self.asking.items()}
        self.depth = max((ago for ago, _ in self.asking), default=0)

    def facts(self, seen: Seen, memory: Any) -> dict[tuple[int, int | str], int]:
        later = seen.results
        facts: dict[tuple[int, int | str], int] = {(0, at): result for at, result in enumerate(later)}
        for ago, (results, action) in enumerate(memory, 1):
            facts.update({(ago, at): result for at, result in enumerate(results)})
            facts[ago, "action"], facts[ago, "unchanged"], later = action, results == later, results
        return facts

    def matching(self, facts: Conditions) -> list[int]:
        """The positions in `rules` whose conditions hold."""
        rules, found = (1 << len(self.strengths)) - 1, []
        for fact, by_value in self.asking.items():
            rules &= self.indifferent[fact] | by_value.get(facts.get(fact), 0)
        while rules:
            found.append(rules.bit_length() - 1)
            rules ^= 1 << found[-1]
        return found[::-1]

    def softmax(self, rules: Sequence[int]) -> list[float]:
        rows = [self.strengths[rule] for rule in rules]
        sums = [sum(column) for column in zip([0.0] * len(self.actions), *rows, strict=True)]
        highest = max(sums)
        weights = [math.exp(one - highest) for one in sums]
        total = sum(weights)
        return [weight / total for weight in weights]

    def chances(self, seen: Seen, memory: Any) -> list[float]:
        return self.softmax(self.matching(self.facts(seen, memory)))

    def step(self, seen: Seen, memory: Any, rng: Any) -> tuple[int, Any]:
        left, action = rng.random(), 0
        for chance in self.chances(seen, memory)[:-1]:
            left -= chance
            action += left >= 0
        return action, ((seen.results, action), *memory)[: self.depth]
