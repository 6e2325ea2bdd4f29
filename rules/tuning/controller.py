"""Plays a rulebook and, while it learns, gathers the policy gradient with a learned baseline."""

from typing import Any

import numpy as np

from islands.evaluators.controller import MAX_LANES, Controller, Fields
from islands.evaluators.intrinsics import lowest_bit, u64
from islands.evaluators.rng import uniform
from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT
from islands.rules.tuning.rulebook import Rulebook

BUFFERED_TURNS = 4096


class Sampler(Controller):
    """It sees the judgments and its own past, and nothing else."""

    constants: tuple[str, ...] = ("actions", "columns", "contexts")

    def __init__(self, spaces: Spaces, book: Rulebook) -> None:
        self.actions, self.columns = len(spaces.actions), book.strengths.shape[-1]
        self.contexts, self.bits = book.contexts.count, book.matching_bits(max(spaces.results))
        self.table = book.contexts.spread(book.strengths)  # [context, antecedent, column]
        # Of the antecedents that ask the same judgments, one at most can match.
        self.most = len(np.unique(np.packbits(book.antecedents != ABSENT, axis=1), axis=0))

    def memory(self, spaces: Spaces) -> Fields:
        return [
            ("previous", np.uint8, (spaces.agents, len(spaces.results))),
            ("past", np.int64, (spaces.agents,)),
            ("sums", np.float32, (self.columns,)),
        ]

    def prepare(self) -> None:
        self.matched = np.zeros(self.table.shape[1], np.uint32)

    def pick(self, lane: Any) -> int:
        context = self.context(lane)
        return self.sample(lane, context, self.matched, self.match(lane, self.matched))

    def context(self, lane: Any) -> int:
        previous, past = lane.previous[lane.agent], lane.past[lane.agent]
        unchanged = past != 0
        for judgment in range(len(previous)):
            unchanged &= previous[judgment] == lane.judgments[judgment]
            previous[judgment] = lane.judgments[judgment]
        return (2 * past + unchanged) % self.contexts

    def match(self, lane: Any, matched: Any) -> Any:
        """List the antecedents that hold, and return how many there are."""
        count = u64(0)
        for word in range(self.bits.shape[2]):
            bits = u64(-1)
            for judgment in range(lane.previous.shape[1]):
                bits &= self.bits[judgment, lane.judgments[judgment], word]
            while bits:
                matched[count] = u64(64 * word) + lowest_bit(bits)
                bits &= bits - u64(1)
                count += u64(1)
        return count

    def sample(self, lane: Any, context: int, matched: Any, count: Any) -> int:
        """Draw an action. `lane.sums` is left holding each action's probability."""
        table, sums, highest, total = self.table[context], lane.sums, np.float32(-np.inf), np.float32(0)
        for column in range(self.columns):
            sums[column] = 0
        for at in range(count):
            row = table[matched[at]]
            for column in range(self.columns):
                sums[column] += row[column]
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
        chosen = min(chosen, self.actions - 1)
        lane.past[lane.agent] = (lane.past[lane.agent] * (self.actions + 1) + chosen + 1) % max(
            1, self.contexts // 2
        )
        return chosen


class Learner(Sampler):
    """The book's last column is the baseline. The result is the gradient for each entry of `table`.

    Advantages are estimated as by Schulman and others (2016), with `discount` and `trace`.
    """

    episodes = 1  # that have buffers

    def __init__(
        self,
        spaces: Spaces,
        book: Rulebook,
        discount: float,
        trace: float,
        reward_scale: float,
        entropy_bonus: float,
    ) -> None:
        super().__init__(spaces, book)
        self.discount, self.trace, self.reward_scale, self.agents = (
            discount,
            trace,
            reward_scale,
            spaces.agents,
        )
        self.entropy_bonus = entropy_bonus  # a pull towards even chances, so that no action dies out early

    def memory(self, spaces: Spaces) -> Fields:
        return [*super().memory(spaces), ("buffered", np.int64, (spaces.agents,))]

    def widen(self, episodes: int) -> None:
        self.episodes, self.together = episodes, (1, MAX_LANES)

    def prepare(self) -> None:
        shape = self.episodes, self.agents, max(32, BUFFERED_TURNS // self.agents)
        turn = [("context", np.uint32), ("count", np.uint32), ("action", np.uint32), ("reward", np.float32)]
        self.turns = np.zeros(shape, [*turn, ("sums", np.float32, (self.columns,))])
        self.matches = np.zeros((*shape, self.most), np.uint32)
        self.gradient, self.largest_reward = np.zeros_like(self.table), np.zeros(1)

    def result(self) -> tuple[np.ndarray, float]:
        return self.gradient, float(self.largest_reward[0])

    def pick(self, lane: Any) -> int:
        agent = lane.agent
        self.collect_reward(lane, agent)
        if lane.buffered[agent] == self.turns.shape[2]:
            self.learn(lane, agent, False)
        turn, matched = (
            self.turns[lane.row, agent, lane.buffered[agent]],
            self.matches[lane.row, agent, lane.buffered[agent]],
        )
        turn.context, turn.count = self.context(lane), self.match(lane, matched)
        turn.action = self.sample(lane, turn.context, matched, turn.count)
        for column in range(self.columns):
            turn.sums[column] = lane.sums[column]
        lane.buffered[agent] += 1
        return turn.action

    def end(self, lane: Any) -> None:
        for agent in range(len(lane.buffered)):
            self.collect_reward(lane, agent)
            self.learn(lane, agent, lane.terminal)

    def collect_reward(self, lane: Any, agent: Any) -> None:
        if lane.buffered[agent]:
            self.turns[lane.row, agent, lane.buffered[agent] - 1].reward = (
                lane.reward[agent] / self.reward_scale
            )
            self.largest_reward[0] = max(self.largest_reward[0], abs(lane.reward[agent]))

    def learn(self, lane: Any, agent: Any, terminal: bool) -> None:
        """Go back through the buffered turns. Unless the episode ended, the last gives only its value."""
        count, lane.buffered[agent] = lane.buffered[agent], 0
        after = advantage = 0.0
        if count and not terminal:
            count -= 1
            after = self.turns[lane.row, agent, count].sums[self.actions]
        for at in range(count - 1, -1, -1):
            turn, matched, step = (
                self.turns[lane.row, agent, at],
                self.matches[lane.row, agent, at],
                lane.sums,
            )
            value = turn.sums[self.actions]
            advantage = turn.reward + self.discount * (after + self.trace * advantage) - value
            after = value
            for action in range(self.actions):
                chance = turn.sums[action]
                step[action] = advantage * ((action == turn.action) - chance) + self.entropy_bonus * (
                    1 / self.actions - chance
                )
            step[self.actions] = advantage
            gradient = self.gradient[turn.context]
            for position in range(turn.count):
                row = gradient[matched[position]]
                for column in range(self.columns):
                    row[column] += step[column]


def _exp(x: float) -> float:
    """For x <= 0. The C library's last bit differs between machines, and a run must not."""
    x = max(x, -30.0) / 64
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(6):
        power *= power
    return power
