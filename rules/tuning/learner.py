"""Plays a rulebook, and gathers the policy gradient with a learned baseline."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from islands.evaluators.controller import MAX_LANES, Fields
from islands.evaluators.intrinsics import scratch, u64
from islands.evaluators.spaces import Spaces
from islands.rules.tuning.controller import AT_ONCE, Sampler
from islands.rules.tuning.rulebook import Rulebook

BUFFERED_TURNS = 4096
MATCHES_A_TURN = 128  # with more, an agent's buffer is full before it holds its share of those turns
GOLDEN = 0.6180339887498949  # its multiples' fractions are spread evenly
_TOTALS = np.dtype([*((name, np.float64) for name in ("reward", "stakes", "credit")), ("votes", np.int64)])


class Lesson(NamedTuple):
    """What a batch of episodes taught."""

    gradient: np.ndarray  # for each entry of the strengths
    votes: np.ndarray  # a sample of the turns, as `vote_dtype`
    stakes: float  # the sum of all turns' stakes
    largest_reward: float


def vote_dtype(blank: np.ndarray) -> np.dtype:
    """Where these facts held, `action` did better than `rival` by `weight`, or worse."""
    actions = [(name, np.uint16) for name in ("action", "rival")]
    return np.dtype([("weight", np.float32), *actions, ("facts", blank.dtype, blank.shape)])


class Learner(Sampler):
    """The book's last column is the baseline. The result is a `Lesson`.

    Advantages are estimated as by Schulman and others (2016), with `discount` and `trace`.
    """

    precision = np.float32
    episodes = 1  # that have buffers
    reward_scale = 1.0
    entropy_bonus = 0.0  # a pull towards even chances, so that no action dies out early
    #: A turn's stake is the size of its gradient. One with less than `price` votes only now and then.
    price, most_votes = 1.0, 0

    def __init__(self, spaces: Spaces, book: Rulebook, discount: float, trace: float) -> None:
        super().__init__(spaces, book)
        self.discount, self.trace, self.agents = float(discount), float(trace), spaces.agents

    def but(self, **changes: Any) -> Self:
        """A copy with other attributes. The antecedents' bits take too long to make in each round."""
        vars(other := copy(self)).update(changes)
        return other

    def memory(self, spaces: Spaces) -> Fields:
        counts = [(name, np.uint64, (spaces.agents,)) for name in ("buffered", "listed")]  # turns, matches
        return [*super().memory(spaces), *counts]

    def widen(self, episodes: int) -> None:
        self.episodes, self.together = episodes, (1, MAX_LANES)

    def prepare(self) -> None:
        turns = max(32, BUFFERED_TURNS // self.agents)
        turn = [(name, np.uint32) for name in ("start", "end", "action")]
        seen = [("sums", np.float32, (self.columns,)), ("facts", self.blank.dtype, self.blank.shape)]
        kind = np.dtype([*turn, ("reward", np.float32), *seen], align=True)
        self.turns = np.empty((self.episodes, self.agents, turns), kind)
        self.room = max(turns * min(MATCHES_A_TURN, len(self.table)), 2 * len(self.table))
        self.matches = np.empty((*self.turns.shape[:2], self.room + len(self.table) + AT_ONCE), np.uint16)
        self.gradient, self.totals = np.zeros_like(self.table), np.zeros(1, _TOTALS)
        self.votes = np.empty(self.most_votes, vote_dtype(self.blank))

    def result(self) -> Lesson:
        reward, stakes, _, votes = self.totals[0].tolist()
        return Lesson(self.gradient, self.votes[:votes].copy(), stakes, reward)

    def pick(self, lane: Any) -> int:
        agent = lane.agent
        self.collect_reward(lane, agent)
        if lane.buffered[agent] == self.turns.shape[2] or lane.listed[agent] > self.room:
            self.learn(lane, agent, False)
        self.remember(lane)
        turn, matched = self.turns[lane.row, agent, lane.buffered[agent]], self.matches[lane.row, agent]
        start = lane.listed[agent]
        end = self.match(lane, matched, start)
        turn.start, turn.end, turn.action = start, end, self.sample(lane, matched, start, end)
        for column in range(self.columns):
            turn.sums[column] = lane.sums[column]
        for fact in range(len(turn.facts)):
            turn.facts[fact] = lane.facts[agent, fact]
        lane.buffered[agent], lane.listed[agent] = lane.buffered[agent] + u64(1), end
        return turn.action

    def end(self, lane: Any) -> None:
        for agent in range(len(lane.buffered)):
            self.collect_reward(lane, agent)
            self.learn(lane, agent, lane.terminal)

    def collect_reward(self, lane: Any, agent: Any) -> None:
        if lane.buffered[agent]:
            turn, totals = self.turns[lane.row, agent, lane.buffered[agent] - u64(1)], self.totals[0]
            turn.reward = lane.reward[agent] / self.reward_scale
            totals.reward = max(totals.reward, abs(lane.reward[agent]))

    def learn(self, lane: Any, agent: Any, terminal: bool) -> None:
        """Go back through the buffered turns. Unless the episode ended, the last gives only its value."""
        count, lane.buffered[agent], lane.listed[agent] = np.int64(lane.buffered[agent]), 0, 0
        matched, step, gradient = self.matches[lane.row, agent], scratch(lane.sums), self.gradient
        after = advantage = 0.0
        if count and not terminal:
            count -= 1
            after = self.turns[lane.row, agent, count].sums[self.actions]
        for at in range(count - 1, -1, -1):
            turn = self.turns[lane.row, agent, at]
            value = turn.sums[self.actions]
            advantage = turn.reward + self.discount * (after + self.trace * advantage) - value
            after = value
            for action in range(self.actions):
                chance = turn.sums[action]
                pull = self.entropy_bonus * (1 / self.actions - chance)
                step[action] = advantage * ((action == turn.action) - chance) + pull
            step[self.actions] = advantage
            for position in range(u64(turn.start), u64(turn.end)):
                rule = matched[position]
                for column in range(self.columns):
                    gradient[rule, column] += step[column]
            self.vote(turn, advantage * (1 - turn.sums[turn.action]))

    def vote(self, turn: Any, stake: float) -> None:
        """On average, the votes add up to the gradient. A rival is taken as often as it would be drawn."""
        totals = self.totals[0]
        totals.stakes += abs(stake)
        totals.credit += min(abs(stake), self.price)
        if totals.credit < self.price or totals.votes == self.most_votes or not stake:
            return
        totals.credit -= self.price
        vote = self.votes[totals.votes]
        totals.votes += 1
        vote.action, vote.weight = turn.action, stake / min(abs(stake), self.price)
        left = (totals.votes * GOLDEN % 1) * (1 - turn.sums[turn.action])
        for action in range(self.actions):
            if action != turn.action and left >= 0:
                vote.rival, left = action, left - turn.sums[action]
        for fact in range(len(turn.facts)):
            vote.facts[fact] = turn.facts[fact]
