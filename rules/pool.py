"""The GOOD and BAD pools of a whole run: what the rule-pool actor holds."""

from collections.abc import Sequence

import numpy as np

from islands.evaluators.batches import Evaluators
from islands.evaluators.errors import LostError
from islands.rules.table import RuleTable
from islands.rules.tuning.tuner import Leg, Tuner


class Pool:
    """`heard[island]` is how many of that island's generations the pool holds."""

    def __init__(self, rules: np.ndarray, heard: Sequence[int], evaluators: Evaluators) -> None:
        self._table = RuleTable(rules["key"].shape[1])
        self._table.merge(rules)
        self._heard, self._evaluators = list(heard), evaluators

    def add(self, island: int, start: int, end: int, tables: Sequence[np.ndarray]) -> None:
        """Take the rules of generations `start` to `end`. Any message but the next changes nothing."""
        if start == self._heard[island]:
            self._heard[island] = end
            for rules in tables:
                self._table.merge(rules)

    def snapshot(self, sent: Sequence[int]) -> np.ndarray:
        if list(sent) != self._heard:
            raise LostError("some rules never arrived")
        return self._table.rules.copy()

    def tune(self, tuner: Tuner, leg: Leg, seconds: float) -> Tuner:
        """Learn strengths for about `seconds`, and return the tuner as it then is."""
        return tuner.advanced(self._evaluators, leg, seconds)
