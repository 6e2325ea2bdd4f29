"""Plays tables of actions, with some chance, and tallies what followed each choice."""

import math
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Fields
from islands.evaluators.rng import below
from islands.evaluators.spaces import Spaces
from islands.search.planning.model import Experience

ANY = -1  # in a table: a random action
STRAYING = 6  # one action in so many is random anyway
MOST_TURNS = 1 << 22  # that are noted, of all episodes together
#: `following` is a situation or, counting on from them, the episode's own end and then its time limit.
_TURN = np.dtype([("choice", np.uint32), ("following", np.uint32), ("reward", np.float32)])


class Explorer(Controller):
    """Each row of `tables` is an individual, with an action for each situation."""

    together = (1, 16)

    def __init__(self, tables: np.ndarray, episodes: int, spaces: Spaces) -> None:
        self.tables, self.episodes, self.agents = tables, episodes, spaces.agents
        self.results, self.actions = np.array(spaces.results), len(spaces.actions)
        self.situations = math.prod(spaces.results)

    def memory(self, spaces: Spaces) -> Fields:
        return [("slot", np.int64), ("choices", np.int64, (spaces.agents,))]

    def prepare(self) -> None:
        # Each episode has a row, so that sums do not depend on how many are played side by side.
        rows = len(self.tables) * self.episodes
        self.turns = np.empty((rows, max(2, MOST_TURNS // rows)), _TURN)
        self.lengths, self.begun = np.zeros(rows, np.int64), np.zeros(len(self.tables), np.int64)

    def begin(self, lane: Any) -> None:
        lane.slot = lane.individual * self.episodes + self.begun[lane.individual]
        self.begun[lane.individual] += 1
        for agent in range(len(lane.choices)):
            lane.choices[agent] = self.situations * self.actions

    def pick(self, lane: Any) -> int:
        situation = 0
        for judgment in range(len(self.results)):
            situation = situation * self.results[judgment] + lane.judgments[judgment]
        self.note(lane, np.int64(lane.agent), situation)
        action = self.tables[lane.individual, situation]
        if action == ANY or below(lane, STRAYING) == 0:
            action = below(lane, self.actions)
        lane.choices[lane.agent] = action * self.situations + situation
        return action

    def end(self, lane: Any) -> None:
        for agent in range(len(lane.choices)):
            self.note(lane, agent, self.situations + (0 if lane.terminal else 1))

    def note(self, lane: Any, agent: Any, following: Any) -> None:
        if self.lengths[lane.slot] < self.turns.shape[1]:
            turn = self.turns[lane.slot, self.lengths[lane.slot]]
            turn.choice, turn.following, turn.reward = lane.choices[agent], following, lane.reward[agent]
        self.lengths[lane.slot] += 1

    def result(self) -> Experience:
        longest = int(self.lengths.max())
        turns = self.turns[:, :longest]
        is_noted = np.arange(turns.shape[1]) < self.lengths[:, None]
        choices, following, rewards = (turns[name][is_noted] for name in ("choice", "following", "reward"))
        rewards = np.nan_to_num(rewards)  # a huge one overflowed in the lane
        steps = max(1, -(-longest // self.agents) - 1)
        return Experience.of(choices, following, rewards, self.situations, self.actions, steps)
