"""Chooses actions by the paper's average matching degree (Eq. 2-7)."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.intrinsics import choose, u64
from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import hash_key, same_key

REMEMBERED = 1 << 16
_GROUP = np.dtype([("start", np.int64), ("end", np.int64), ("length", np.int64)])


class Matcher(Controller):
    """Rules of one action and length form a group, so that the long loops are over small integers.

    Strengths are held to 31 bits of the largest: integer sums are fast, and the same on every machine.
    """

    def __init__(self, spaces: Spaces, keys: np.ndarray, strengths: np.ndarray) -> None:
        codec = Codec(spaces)
        conditions, actions = codec.decode(keys)
        lengths = (conditions != ABSENT).sum(axis=1)
        order = np.lexsort((lengths, actions))
        actions, lengths = actions[order], lengths[order]
        self.columns = np.ascontiguousarray(conditions.T[:, order].astype(np.uint8))  # ABSENT matches nothing
        self.unit = float(strengths.max(initial=0)) / (2**31 - 1) or 1.0
        self.strengths = np.rint(strengths[order] / self.unit).astype(np.uint32)
        starts = np.flatnonzero(np.diff(actions, prepend=-1) | np.diff(lengths, prepend=-1))
        self.groups = np.zeros(len(starts), _GROUP)
        self.groups["start"], self.groups["length"] = starts, lengths[starts]
        self.groups["end"][:-1], self.groups["end"][-1:] = starts[1:], len(keys)
        self.classes = np.searchsorted(actions[starts], np.arange(len(spaces.actions) + 1))  # first groups
        self.places, self.words, self.default_action = codec.places, codec.words, spaces.default_action

    def prepare(self) -> None:
        self.matched = np.zeros(len(self.strengths), np.min_scalar_type(len(self.columns)))
        self.degrees = np.zeros(len(self.classes) - 1)
        # The choice depends on the observation alone, and agents meet the same ones again and again.
        self.key = np.zeros(self.words, np.uint64)
        self.seen = np.zeros((REMEMBERED, self.words), np.uint64)
        self.choices = np.zeros(REMEMBERED, np.int64)

    def result(self) -> np.ndarray:
        """Eq. 6 for each action, at the last new observation."""
        return self.degrees * self.unit

    def pick(self, lane: Any) -> int:
        key = self.key
        for word in range(len(key)):
            key[word] = 0
        for judgment in range(len(self.columns)):
            place = self.places[judgment]
            key[place["word"]] |= u64(lane.judgments[judgment] + 1) << place["shift"]
        slot = hash_key(key) & u64(REMEMBERED - 1)
        if not same_key(self.seen[slot], key):
            for word in range(len(key)):
                self.seen[slot, word] = key[word]
            self.choices[slot] = self.best_action(lane.judgments)
        return self.choices[slot]

    def best_action(self, observed: Any) -> int:
        best, highest = self.default_action, -1.0
        for action in range(len(self.degrees)):
            groups = self.groups[self.classes[action] : self.classes[action + 1]]
            if len(groups):
                threshold = self.match(groups, observed)
                total, count = self.above(groups, threshold)
                if count == 0:
                    total, count = self.above(groups, -1.0)
                self.degrees[action] = total / count  # Eq. 6
                if self.degrees[action] > highest:  # Eq. 7
                    best, highest = action, self.degrees[action]
        return best

    def match(self, groups: Any, observed: Any) -> float:
        """Count each rule's matched judgments (Eq. 2), and return the threshold (Eq. 3-5)."""
        first, last = u64(groups[0]["start"]), u64(groups[-1]["end"])
        matched = self.matched
        for rule in range(first, last):
            matched[rule] = 0
        for judgment in range(len(self.columns)):
            column, result = self.columns[judgment], observed[judgment]
            for rule in range(first, last):
                matched[rule] += column[rule] == result
        total = squares = 0.0
        for group in groups:
            count = square = u64(0)
            for rule in range(u64(group["start"]), u64(group["end"])):
                count += matched[rule]
                square += matched[rule] * matched[rule]
            total += count / group["length"]
            squares += square / group["length"] ** 2
        mean = total / (last - first)
        return mean + 0.1 * np.sqrt(max(0.0, squares / (last - first) - mean * mean))

    def above(self, groups: Any, threshold: float) -> tuple[float, int]:
        """The sum of degree times strength over the rules above the threshold, and their number."""
        matched, strengths, total, count = self.matched, self.strengths, 0.0, 0
        for group in groups:
            least = np.uint32(max(0.0, np.floor(threshold * group["length"]) + 1))
            weighted = picked = u64(0)
            for rule in range(u64(group["start"]), u64(group["end"])):
                counts = matched[rule] >= least
                weighted += u64(choose(counts, matched[rule], np.uint8(0))) * u64(strengths[rule])
                picked += u64(counts)
            total += weighted / group["length"]
            count += int(np.int64(picked))
        return total, count
