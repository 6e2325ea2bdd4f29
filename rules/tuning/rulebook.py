"""A set of tuned rules: antecedents, the contexts in which they apply, and a strength for each action."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.rules.keys import ABSENT

MAX_CONTEXTS = 1000


@dataclass(frozen=True)
class Contexts:
    """What an agent knows of its own past, as a number. Its digits, from the lowest, are: whether the last
    action left the observation unchanged, then each earlier action plus one (0 before the first).

    A rule of level 0 applies in any context. One of level k asks for `unchanged` and the last k actions.
    """

    actions: int
    depth: int

    @classmethod
    def fitting(cls, actions: int, depth: int) -> "Contexts":
        """As deep as was asked for, or as the number of actions allows."""
        while cls(actions, depth).count > MAX_CONTEXTS:
            depth -= 1
        return cls(actions, depth)

    @property
    def sizes(self) -> list[int]:
        return [2 * (self.actions + 1) ** level if level else 1 for level in range(self.depth + 1)]

    @property
    def count(self) -> int:
        return self.sizes[-1]

    def slots(self) -> list[tuple[int | None, tuple[int, ...]]]:
        """All levels' contexts in order, as (unchanged, earlier actions). -1 is "none yet"."""
        base = self.actions + 1
        return [
            (
                number % 2 if level else None,
                tuple(number // 2 // base**ago % base - 1 for ago in range(level)),
            )
            for level, size in enumerate(self.sizes)
            for number in range(size)
        ]

    def spread(self, by_slot: np.ndarray) -> np.ndarray:
        """For each full context, the sum over the slots that apply in it."""
        total, *levels = np.split(by_slot, np.cumsum(self.sizes)[:-1])
        for level in levels:
            total = (level.reshape(-1, *total.shape) + total).reshape(level.shape)
        return total

    def gather(self, by_context: np.ndarray) -> np.ndarray:
        """The transpose of `spread`: for each slot, the sum over the contexts in which it applies."""
        levels = [by_context]
        for size in self.sizes[-2::-1]:
            levels.append(levels[-1].reshape(-1, size, *by_context.shape[1:]).sum(axis=0))
        return np.concatenate(levels[::-1])


class TunedRule(NamedTuple):
    conditions: tuple[int, ...]  # each judgment's result, or ABSENT
    unchanged: int | None  # None in a rule without context
    earlier: tuple[int, ...]  # the last action first; -1 is "none yet"
    action: int
    strength: float


@dataclass(frozen=True)
class Rulebook:
    """An action's preference is the sum of its matching rules' strengths. Actions are drawn by softmax."""

    antecedents: np.ndarray  # [antecedent, judgment]
    contexts: Contexts
    strengths: np.ndarray  # [slot, antecedent, action]; 0 where there is no rule

    def __post_init__(self) -> None:
        if self.strengths.shape[:2] != (sum(self.contexts.sizes), len(self.antecedents)):
            raise ValueError("the strengths do not fit the antecedents and contexts")

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.strengths))

    def rules(self) -> list[TunedRule]:
        slots, antecedents = self.contexts.slots(), list(map(tuple, self.antecedents.tolist()))
        return [
            TunedRule(
                antecedents[antecedent], *slots[slot], action, float(self.strengths[slot, antecedent, action])
            )
            for slot, antecedent, action in np.argwhere(self.strengths).tolist()
        ]

    def matching_bits(self, results: int) -> np.ndarray:
        """[judgment, result, word]: a bit for each antecedent that this result does not rule out."""
        conditions = self.antecedents.T[:, None, :]
        fits = (conditions == ABSENT) | (conditions == np.arange(results)[:, None])
        fits = np.pad(fits, ((0, 0), (0, 0), (0, -fits.shape[-1] % 64)))
        return np.ascontiguousarray(np.packbits(fits, axis=-1, bitorder="little")).view("<u8")
