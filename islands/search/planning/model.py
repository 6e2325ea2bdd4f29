"""What each action earned and led to in each situation, and dynamic programming on that."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

#: Different moves, past which only those of new choices are counted, so that memory is bounded.
MOST_MOVES = 1 << 20
LONGEST = 1000  # steps that are looked ahead
SETTLED = 1e-7


class Experience(NamedTuple):
    """What choices earned, and what followed them.

    A choice is `action * situations + situation`, and an agent's start is `actions * situations`. A move is
    `choice * (situations + 1) + following`, where an episode's end is `following == situations`.
    """

    tallies: np.ndarray  # [choice, 3]: its tries, and the sums of their rewards and of the squares
    moves: np.ndarray  # each different one, sorted
    counts: np.ndarray  # of each move
    situations: int
    steps: int  # in the longest episode

    @classmethod
    def of(
        cls,
        choices: np.ndarray,
        following: np.ndarray,
        rewards: np.ndarray,
        situations: int,
        actions: int,
        steps: int,
    ) -> "Experience":
        """From single turns. At a time limit `following` is unknown, and is given as `situations + 1`."""
        choices, rewards = choices.astype(np.int64), rewards.astype(float)
        sums = [np.bincount(choices, own, situations * actions + 1) for own in (None, rewards, rewards**2)]
        moves = (choices * (situations + 1) + following)[following <= situations]
        return cls(np.column_stack(sums), *np.unique(moves, return_counts=True), situations, steps)

    def joined(self, more: "Experience") -> "Experience":
        moves, counts, width = self.moves, self.counts, self.situations + 1
        is_counted = np.full(len(more.moves), True)
        if len(moves) >= MOST_MOVES:
            is_counted = ~np.isin(more.moves // width, moves // width)
        if is_counted.any():
            moves, places = np.unique(np.r_[moves, more.moves[is_counted]], return_inverse=True)
            counts = np.bincount(places, np.r_[counts, more.counts[is_counted]]).astype(np.int64)
        tallies, steps = self.tallies + more.tallies, max(self.steps, more.steps)
        return Experience(tallies, moves, counts, self.situations, steps)


class Model:
    """The Markov decision process that an experience shows. A table has an action for each situation."""

    def __init__(self, experience: Experience) -> None:
        self.steps, situations = min(experience.steps, LONGEST), experience.situations
        self.tries, earned, squares = experience.tallies[:-1].T.reshape(3, -1, situations)
        choices, following = np.divmod(experience.moves, situations + 1)
        chances = experience.counts / np.bincount(choices, experience.counts)[choices]
        onward = csr_array((chances, (choices, following)), (self.tries.size + 1, situations + 1))[:, :-1]
        self.onward, self.start = onward[:-1], onward[-1:].toarray()[0]
        self.rewards = earned / self.tries.clip(1)
        self.variances = (squares / self.tries.clip(1) - self.rewards**2).clip(0)
        # No plan may count on what was never tried.
        self.rewards[self.tries == 0] = min(0, self.rewards.min()) * self.steps

    def values(self, horizon: int) -> np.ndarray:
        """[action, situation]: the best return after each choice, discounted over about so many steps."""
        return self._iterated(self.rewards, horizon, 0)

    def novelty(self, horizon: int) -> np.ndarray:
        """The same, if choices paid for being rare. An end is no loss then, as a new episode follows."""
        ending = 1 - self.onward.sum(axis=1).reshape(self.tries.shape)
        return self._iterated(1 / (1 + self.tries), horizon, ending)

    def _iterated(self, rewards: np.ndarray, horizon: int, restarting: np.ndarray | float) -> np.ndarray:
        best = np.zeros_like(self.start)
        for _ in range(horizon):
            later = (self.onward @ best).reshape(rewards.shape) + restarting * (self.start * best).sum()
            values = rewards + (1 - 1 / horizon) * later
            before, best = best, values.max(axis=0)
            if (abs(best - before) <= SETTLED * abs(best)).all():
                break
        return values

    def visits(self, table: np.ndarray) -> np.ndarray:
        """How often an episode is in each situation."""
        onward = self.onward[self._choices(table)].T
        here, visits = self.start, np.zeros(len(table))
        for left in range(self.steps, 0, -1):
            before, here = here, onward @ here
            if abs(here - before).sum() <= SETTLED:
                return visits + left * before
            visits += before
        return visits

    def worth(self, table: np.ndarray, visits: np.ndarray) -> float:
        """An episode's return."""
        return float((visits * self.rewards.flat[self._choices(table)]).sum())

    def error(self, values: np.ndarray, visits: np.ndarray) -> float:
        """The standard error in the worth of the best actions, given that each was tried only so often."""
        choices, best = self._choices(values.argmax(axis=0)), values.max(axis=0)
        onward = self.onward[choices]
        variances = self.variances.flat[choices] + (onward @ best**2 - (onward @ best) ** 2).clip(0)
        return float(np.sqrt((visits**2 * variances / self.tries.flat[choices].clip(1)).sum()))

    def _choices(self, table: np.ndarray) -> np.ndarray:
        return table * len(table) + np.arange(len(table))
