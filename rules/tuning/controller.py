"""Plays a rulebook."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Fields
from islands.evaluators.intrinsics import lowest_bit, scratch, u64
from islands.evaluators.rng import uniform
from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT
from islands.rules.tuning.memory import as_bits
from islands.rules.tuning.rulebook import Rulebook

BLOCK = 16  # words of antecedents that are matched at once, in vector registers
AT_ONCE = 4  # bits of a word that are listed without asking whether there are so many


class Sampler(Controller):
    """It sees the judgments and its own past, and nothing else."""

    constants: tuple[str, ...] = ("actions", "columns", "judged", "seen", "steps")
    precision: Any = np.float64  # as in an exported policy

    def __init__(self, spaces: Spaces, book: Rulebook) -> None:
        memory = book.memory
        self.actions, self.columns = len(spaces.actions), book.strengths.shape[1]
        self.judged, self.steps = len(spaces.results), memory.steps
        self.seen = self.judged * (memory.observations + 1)  # the facts that are judgments
        self.blank, self.starts = memory.blank, memory.starts
        self.table = book.strengths.astype(self.precision)
        rows = [
            as_bits((asked == ABSENT) | (asked == np.arange(int(last) + 1, dtype=np.int16)[:, None]), BLOCK)
            for asked, last in zip(book.antecedents.T.copy(), memory.blank, strict=True)
        ]
        # [block, value and word]: a bit for each antecedent that this value of a fact does not rule out.
        self.bits = np.array([part.ravel() for part in np.hsplit(np.vstack(rows), rows[0].shape[1] // BLOCK)])

    def memory(self, spaces: Spaces) -> Fields:
        return [
            ("facts", self.blank.dtype, (spaces.agents, len(self.blank))),
            ("last", np.int64, (spaces.agents,)),  # the last action, plus 1
            ("sums", self.precision, (self.columns,)),
            # These two only give `scratch` its shapes.
            ("places", np.uint64, (len(self.blank),)),
            ("words", np.uint64, (BLOCK,)),
        ]

    def prepare(self) -> None:
        self.matched = np.zeros(len(self.table) + AT_ONCE, np.uint32)

    def begin(self, lane: Any) -> None:
        for agent in range(len(lane.last)):
            for fact in range(len(lane.places)):
                lane.facts[agent, fact] = self.blank[fact]

    def pick(self, lane: Any) -> int:
        self.remember(lane)
        return self.sample(lane, self.matched, u64(0), self.match(lane, self.matched, u64(0)))

    def remember(self, lane: Any) -> None:
        """Make each fact one step older, in the order of `Memory.facts`."""
        facts, last = lane.facts[lane.agent], lane.last[lane.agent]
        if self.steps and last:
            unchanged = True
            for judgment in range(self.judged):
                unchanged &= facts[judgment] == lane.judgments[judgment]
            for fact in range(len(facts) - 1, self.seen, -1):
                facts[fact] = facts[fact - 1]
            facts[self.seen], facts[self.seen + self.steps] = last - 1, unchanged
        for fact in range(self.seen - 1, self.judged - 1, -1):
            facts[fact] = facts[fact - self.judged]
        for judgment in range(self.judged):
            facts[judgment] = lane.judgments[judgment]

    def match(self, lane: Any, matched: Any, end: Any) -> Any:
        """List the antecedents that hold from `end` on, and return the new end."""
        facts, places, words = lane.facts[lane.agent], scratch(lane.places), scratch(lane.words)
        for fact in range(len(places)):
            places[fact] = u64(self.starts[fact] + facts[fact]) * u64(BLOCK)
        for block in range(len(self.bits)):
            for word in range(BLOCK):
                bits = u64(-1)
                for fact in range(len(places)):
                    bits &= self.bits[block, places[fact] + u64(word)]
                words[word] = bits
            for word in range(min(BLOCK, (len(self.table) + 63 >> 6) - BLOCK * block)):
                bits, first = words[word], u64(64 * (BLOCK * block + word))
                while True:  # a branch for each bit would be guessed wrong
                    for _ in range(AT_ONCE):
                        matched[end] = first + lowest_bit(bits | u64(1) << u64(63))
                        end += u64(bits != 0)
                        bits &= bits - u64(1)
                    if not bits:
                        break
        return end

    def sample(self, lane: Any, matched: Any, start: Any, end: Any) -> int:
        """Draw an action. `lane.sums` is left holding each action's probability."""
        sums = scratch(lane.sums)
        for column in range(self.columns):
            sums[column] = 0
        for at in range(start, end):
            rule = matched[at]
            for column in range(self.columns):
                sums[column] += self.table[rule, column]
        highest, total = sums[0], 0.0
        for action in range(self.actions):
            highest = max(highest, sums[action])
        for action in range(self.actions):
            sums[action] = _exp(sums[action] - highest)
            total += sums[action]
        left, chosen = uniform(lane), 0
        for action in range(self.actions):
            sums[action] /= total
            left -= sums[action]
            chosen += left >= 0
        for column in range(self.columns):
            lane.sums[column] = sums[column]
        chosen = min(chosen, self.actions - 1)
        lane.last[lane.agent] = chosen + 1
        return chosen


def _exp(x: float) -> float:
    """For x <= 0. The C library's last bit differs between machines, and a run must not."""
    x = max(x, -30.0) / 64
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(6):
        power *= power
    return power
