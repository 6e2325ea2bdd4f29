"""What a tuned rule may ask about: the judgments now, and what the agent saw and did in its last steps."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT

MAX_STEPS = 8
ACTION, UNCHANGED = -1, -2


class Fact(NamedTuple):
    ago: int  # steps
    about: int  # a judgment's number, ACTION, or UNCHANGED: did that action leave the judgments as they were?


@dataclass(frozen=True)
class Memory:
    """An agent remembers its last `steps` actions, and the judgments before the last `observations`."""

    spaces: Spaces
    steps: int = 0
    observations: int = 0

    @cached_property
    def facts(self) -> list[Fact]:
        judgments = range(len(self.spaces.results))
        return [
            *(Fact(ago, judgment) for ago in range(self.observations + 1) for judgment in judgments),
            *(Fact(ago, about) for about in (ACTION, UNCHANGED) for ago in range(1, self.steps + 1)),
        ]

    @cached_property
    def blank(self) -> np.ndarray:
        """How many values each fact has. It is also the value of a fact from before the first step."""
        counts = [*self.spaces.results, 2, len(self.spaces.actions)]
        return np.array([counts[about] for _, about in self.facts], np.min_scalar_type(max(counts)))

    @cached_property
    def starts(self) -> np.ndarray:
        """All facts' values are numbered in one row. Here each fact's begin, and then they end."""
        return np.r_[0, np.cumsum(self.blank.astype(np.int64) + 1)].astype(np.uint32)

    def widened(self, conditions: np.ndarray) -> np.ndarray:
        """Antecedents [antecedent, fact], from conditions on the judgments now."""
        more = len(self.facts) - conditions.shape[1]
        return np.pad(conditions.astype(np.int16), ((0, 0), (0, more)), constant_values=ABSENT)

    def tightened(self, rows: np.ndarray) -> np.ndarray:
        """The antecedents without the cuts that their other cuts imply, as x > 2 does x > 1."""
        rows, cuts, judged = rows.copy(), self.spaces.cuts, len(self.spaces.results)
        for _, group in groupby(sorted(range(len(cuts)), key=cuts.__getitem__), lambda cut: cuts[cut][0]):
            rising = len(self.spaces.own) + np.array(list(group))
            for ago in range(self.observations + 1):
                for result, facts in enumerate([rising + ago * judged, rising[::-1] + ago * judged]):
                    asked = rows[:, facts] == result
                    rows[:, facts] = np.where(asked & (asked.cumsum(axis=1) > 1), ABSENT, rows[:, facts])
        return rows

    def check(self, rows: np.ndarray, lowest: int = ABSENT) -> None:
        """Raise ValueError unless each row has one value of each fact."""
        if rows.shape[1:] != self.blank.shape or ((rows < lowest) | (rows > self.blank)).any():
            raise ValueError("a rule asks about something that the problem does not have")


def as_bits(flags: np.ndarray, words: int = 1) -> np.ndarray:
    """Each row in 64-bit words, with zeros to fill a multiple of `words`."""
    packed = np.packbits(flags, axis=1, bitorder="little")
    bits = np.zeros((len(flags), -(-packed.shape[1] // (8 * words)) * words), "<u8")
    bits.view(np.uint8)[:, : packed.shape[1]] = packed
    return bits
