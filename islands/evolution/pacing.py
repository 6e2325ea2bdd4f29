"""How far a run has come. A budget is spent in legs, at whose ends all islands meet."""

from typing import NamedTuple

import numpy as np

LEGS = 20
FIRST_COURSE = 25  # generations

#: One row for each leg and island that runs in it. The tuning of rules is island -1.
LEG = np.dtype(
    [
        ("leg", np.int32),
        ("island", np.int32),
        ("steps_from", np.int64),  # counted from the island's start
        ("steps_to", np.int64),
        ("progress_from", np.float64),  # of the course that a winning island goes through
        ("progress_to", np.float64),
        ("judged", np.bool_),  # some islands may be stopped after it
        ("done", np.float64),  # the share of the budget that is spent after it
        ("score", np.float64),  # the island's best on validation episodes, after it
    ]
)


class Leg(NamedTuple):
    """One island's part in a leg. Methods take its steps so far, and those of its last generation."""

    steps_from: int
    steps_to: int
    progress_from: float
    progress_to: float
    judged: bool = False

    @classmethod
    def of(cls, row: np.void) -> "Leg":
        return cls(*(row[name].item() for name in cls._fields))

    def has_room(self, steps: int, last: int) -> bool:
        return steps + last <= self.steps_to

    def progress(self, steps: int, last: int) -> float:
        """Where the next generation will end."""
        share = (steps + last - self.steps_from) / max(1, self.steps_to - self.steps_from)
        return self.progress_from + min(1, max(0, share)) * (self.progress_to - self.progress_from)


def by_doubling(generation: int) -> float:
    """Progress where no end is known: through 25 generations, then as if extended to 50, 100 and so on."""
    return (generation + 1) / (FIRST_COURSE << (generation // FIRST_COURSE).bit_length())


class Budget(NamedTuple):
    """Whichever runs out first."""

    steps: float | None
    seconds: float | None

    def part(self, share: float) -> "Budget":
        return Budget(*(whole and whole * share for whole in self))

    def shares(self, steps: float, seconds: float) -> dict[str, float]:
        """How much of each is spent, by its key under `stop`."""
        pairs = {"agent_steps": (steps, self.steps), "seconds": (seconds, self.seconds)}
        return {key: spent / whole for key, (spent, whole) in pairs.items() if whole}

    def legs_done(self, steps: float, seconds: float) -> int:
        return round(LEGS * max(self.shares(steps, seconds).values()))

    def allowance(self, done: float, steps: float, seconds: float, speed: float) -> int:
        """How many more steps bring it to the share `done`, at `speed` steps a second."""
        limits = [done * self.steps - steps] if self.steps else []
        limits += [(done * self.seconds - seconds) * speed] if self.seconds else []
        return max(0, int(min(limits)))
