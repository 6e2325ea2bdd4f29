"""A set of tuned rules: antecedents, and a strength for each action."""

from dataclasses import dataclass

import numpy as np

from islands.rules.tuning.memory import Memory


@dataclass(frozen=True)
class Rulebook:
    """An action's preference is the sum of its matching rules' strengths. Actions are drawn by softmax."""

    memory: Memory
    antecedents: np.ndarray  # [antecedent, fact]: the value that it asks for, or ABSENT
    strengths: np.ndarray  # [antecedent, action]; 0 where there is no rule
    roots: np.ndarray  # [antecedent, judgment]: the pool's antecedent that it grew from, or all ABSENT
    #: Where it was read in another form, that form, which its run's digest covers.
    original: tuple[np.ndarray, ...] = ()

    def __post_init__(self) -> None:
        self.memory.check(self.antecedents)
        if not len(self.antecedents) == len(self.strengths) == len(self.roots):
            raise ValueError("the strengths do not fit the antecedents")

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.strengths))

    def trimmed(self) -> "Rulebook":
        """Without the antecedents that have no rule, unless that leaves none."""
        kept = np.count_nonzero(self.strengths, axis=1) > 0
        kept[0] |= not kept.any()
        return self.only(kept)

    def only(self, kept: np.ndarray) -> "Rulebook":
        return Rulebook(self.memory, self.antecedents[kept], self.strengths[kept], self.roots[kept])
