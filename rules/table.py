"""A growing hash table of rules. Adding is the same in any order."""

from typing import Any

import numpy as np

from islands.evaluators.intrinsics import u64

GOOD, BAD = 0, 1
NEVER = np.iinfo(np.int64).max
ISLAND_BITS = 16  # `first` is generation << ISLAND_BITS | island


def rule_dtype(words: int) -> np.dtype:
    """Each pair is for GOOD and BAD: N(r), fit(r), and where the rule was first seen."""
    return np.dtype(
        [
            ("key", np.uint64, (words,)),
            ("count", np.uint32, (2,)),
            ("fitness", np.float64, (2,)),
            ("first", np.int64, (2,)),
            ("fired", np.int64),  # how often the best individuals used it
        ]
    )


#: An individual that gives rules, and how many times it acted.
SOURCE = np.dtype([("pool", np.int64), ("fitness", np.float64), ("first", np.int64), ("turns", np.int64)])


class RuleTable:
    def __init__(self, words: int) -> None:
        self._rules = np.zeros(0, rule_dtype(words))
        self._slots = np.zeros(0, np.uint32)  # a rule's row plus one, or 0
        self.size = 0

    @property
    def rules(self) -> np.ndarray:
        return self._rules[: self.size]

    def sorted(self) -> np.ndarray:
        """A copy in the order of the keys, so that it does not show the order of arrival."""
        return self.rules[np.lexsort(self.rules["key"].T)]

    def merge(self, rules: np.ndarray) -> None:
        self._reserve(len(rules))
        self.size = _run(_merge, self._rules, self._slots, self.size, rules)

    def add_trace(self, keys: np.ndarray, source: np.ndarray) -> None:
        """Add the rules that one individual fired, as keys [turn, word]. Each counts once."""
        self._reserve(len(keys))
        self.size = _run(
            _add_trace, self._rules, self._slots, self.size, keys, source, self._givers, self._giver
        )
        self._giver += 1

    def _reserve(self, more: int) -> None:
        if self.size + more > len(self._rules) or not len(self._rules):
            old, capacity = self.rules, 1 << (self.size + more).bit_length()
            self._rules, self._slots = np.zeros(capacity, old.dtype), np.zeros(2 * capacity, np.uint32)
            self._givers, self._giver = np.zeros(capacity, np.int64), 1  # who last gave each rule
            self.size = _run(_merge, self._rules, self._slots, 0, old)


def _run(*args: Any) -> int:
    from islands.evaluators.jit.kernels import (
        run,  # islands and settings import this module, and need no numba
    )

    return run(*args)


def hash_key(key: Any) -> Any:
    mixed = u64(0)
    for word in key:
        mixed = u64((mixed ^ mixed >> u64(29) ^ word) * u64(0x9E3779B97F4A7C15))
    return mixed >> u64(32)


def same_key(one: Any, other: Any) -> bool:
    same = True
    for word in range(len(one)):
        same &= one[word] == other[word]
    return same


def _find(rules: Any, slots: Any, size: int, key: Any) -> int:
    """The row of `key`. A new one gets row `size`."""
    mask = u64(len(slots) - 1)
    slot = hash_key(key) & mask
    while slots[slot]:
        if same_key(rules[slots[slot] - 1]["key"], key):
            return slots[slot] - 1
        slot = slot + u64(1) & mask
    slots[slot], rule = size + 1, rules[size]
    for word in range(len(key)):
        rule["key"][word] = key[word]
    for pool in (GOOD, BAD):
        rule["fitness"][pool], rule["first"][pool] = -np.inf, NEVER
    return size


def _count(rule: Any, pool: int, count: int, fitness: float, first: int) -> None:
    rule["count"][pool] += count
    rule["fitness"][pool] = max(rule["fitness"][pool], fitness)
    rule["first"][pool] = min(rule["first"][pool], first)


def _merge(rules: Any, slots: Any, size: int, others: Any) -> int:
    for other in others:
        row = _find(rules, slots, size, other["key"])
        size += row == size
        rules[row]["fired"] += other["fired"]
        for pool in (GOOD, BAD):
            _count(rules[row], pool, other["count"][pool], other["fitness"][pool], other["first"][pool])
    return size


def _add_trace(rules: Any, slots: Any, size: int, keys: Any, sources: Any, givers: Any, giver: int) -> int:
    source = sources[0]
    for turn in range(len(keys)):
        row = _find(rules, slots, size, keys[turn])
        size += row == size
        rules[row]["fired"] += source["pool"] == GOOD
        if givers[row] != giver:
            givers[row] = giver
            _count(rules[row], source["pool"], 1, source["fitness"], source["first"])
    return size
