"""Records the rules that a controller follows: its judgments since the last action, and the next action."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Fields
from islands.evaluators.intrinsics import choose, u64
from islands.evaluators.spaces import Spaces
from islands.rules.keys import Codec
from islands.rules.table import RuleTable


class Traceable(Controller):
    """A controller that tells `note` of every judgment and action on its way."""

    def note(self, lane: Any, function: Any, result: Any) -> None:
        """`function` is a judgment's number or, counting on from the judgments, an action's."""


class Tracing(Traceable):
    """Put this before a traceable controller's class. Its result is a table of rules.

    Scoring does not trace: the few individuals that give rules play the same episodes again.
    """

    def trace(self, spaces: Spaces, sources: np.ndarray) -> "Tracing":
        """`sources` has one `table.SOURCE` for each individual."""
        codec = Codec(spaces)
        self.sources, self.words, self.first_action = sources, codec.words, len(spaces.results)
        self.places = codec.places[
            np.minimum(np.arange(self.first_action + len(spaces.actions)), self.first_action)
        ]
        return self

    def memory(self, spaces: Spaces) -> Fields:
        return [*super().memory(spaces), ("pending", np.uint64, (spaces.agents, self.words))]

    def prepare(self) -> None:
        super().prepare()
        room = self.sources["turns"] + 1  # the spare row takes what `note` writes between actions
        self.ends = np.cumsum(room) - 1
        self.cursors = self.ends + 1 - room
        self.fired = np.empty((room.sum(), self.words), np.uint64)

    def note(self, lane: Any, function: Any, result: Any) -> None:
        pending, place, acts = lane.pending[lane.agent], self.places[function], function >= self.first_action
        value = u64(choose(acts, function - self.first_action, result) + 1) << place["shift"]
        row, judged = self.cursors[lane.individual], False
        for word in range(len(pending)):
            judged |= pending[word] != 0
            key = choose(word == place["word"], pending[word] & ~place["mask"] | value, pending[word])
            self.fired[row, word], pending[word] = key, choose(acts, u64(0), key)
        # The bound matters only where an environment does not repeat itself.
        self.cursors[lane.individual] = min(row + (acts & judged), self.ends[lane.individual])

    def result(self) -> np.ndarray:
        table = RuleTable(self.words)
        for number, first in enumerate(self.ends - self.sources["turns"]):
            table.add_trace(self.fired[first : self.cursors[number]], self.sources[number : number + 1])
        return table.rules
