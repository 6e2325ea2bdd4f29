"""A rule pool, matched by the average matching degree (Wang, Mabu and Hirasawa, Eq. 2-7)."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from islands.views.policies.base import Program, Seen

BIT_IS_SET = [bytes(48 + (byte >> bit & 1) for byte in range(256)) for bit in range(8)]


class Group:
    """Rules of one action and length. A set of them is an integer, with a bit for each rule.

    Both texts are hexadecimal. For each rule, `conditions` has a byte for each judgment (the result that
    it asks for, or ff), and `strengths` has four bytes, the lowest first.
    """

    def __init__(self, length: int, conditions: str, strengths: str) -> None:
        asked, weights = bytes.fromhex(conditions), bytes.fromhex(strengths)
        self.length, self.size = length, len(weights) // 4
        width = len(asked) // self.size
        self.asking = [
            {
                result: int(column.translate(b"0" * result + b"1" + b"0" * (255 - result)), 2)
                for result in set(column) - {255}
            }
            for column in (asked[judgment::width] for judgment in range(width))
        ]
        self.planes = [int(weights[bit // 8 :: 4].translate(BIT_IS_SET[bit % 8]), 2) for bit in range(31)]

    def by_matches(self, results: Sequence[int]) -> list[int]:
        """The rules with no matched judgment, those with one, and so on (Eq. 2)."""
        least = [(1 << self.size) - 1] + [0] * (self.length + 1)
        for asking, result in zip(self.asking, results, strict=True):
            if matched := asking.get(result):
                for count in range(self.length, 0, -1):
                    least[count] |= least[count - 1] & matched
        return [least[count] ^ least[count + 1] for count in range(self.length + 1)]

    def strength(self, rules: int) -> int:
        return sum((plane & rules).bit_count() << bit for bit, plane in enumerate(self.planes))


class RulePool(Program):
    """A group is (action, length, conditions, strengths). Strengths are whole numbers of `unit`."""

    def __init__(self, groups: Sequence[tuple[int, int, str, str]], unit: float, **spaces: Any) -> None:
        super().__init__(**spaces)
        self.unit = unit
        self.classes: dict[int, list[Group]] = {}
        for action, length, conditions, strengths in groups:
            self.classes.setdefault(action, []).append(Group(length, conditions, strengths))
        self.degrees = lru_cache(1 << 16)(self.match)

    def match(self, results: tuple[int, ...]) -> dict[int, tuple[float, float, int]]:
        """For each action that has rules: Eq. 6, the threshold, and how many rules are above it."""
        degrees = {}
        for action, groups in self.classes.items():
            matches = [(group, group.by_matches(results)) for group in groups]
            total = squares = 0.0
            for group, sets in matches:
                sizes = [rules.bit_count() for rules in sets]
                total += sum(count * size for count, size in enumerate(sizes)) / group.length
                squares += sum(count**2 * size for count, size in enumerate(sizes)) / group.length**2
            size = sum(group.size for group in groups)
            mean = total / size
            usual = mean + 0.1 * math.sqrt(max(0.0, squares / size - mean * mean))  # Eq. 3-5
            for threshold in (usual, -1.0):  # where no rule is above the threshold, all count
                total, above = 0.0, 0
                for group, sets in matches:
                    picked = [pair for pair in enumerate(sets) if pair[0] > threshold * group.length]
                    total += sum(count * group.strength(rules) for count, rules in picked) / group.length
                    above += sum(rules.bit_count() for _, rules in picked)
                if above:
                    degrees[action] = total / above, threshold, above
                    break
        return degrees

    def choose(self, seen: Seen) -> int:
        degrees = self.degrees(seen.results)
        return max(degrees, key=lambda action: degrees[action][0], default=self.default_action)  # Eq. 7
