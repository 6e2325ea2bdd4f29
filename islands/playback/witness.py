"""Stands between an episode's loop and its environment, and notes every turn."""

import math
import time
from collections.abc import Callable
from copy import copy
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.rng import Stream
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.execution import Execution, Starter

#: Is shown the environment and the agent before each decision, and the agent -1 after the last.
Onlooker = Callable[[Any, int], None]


class Turn(NamedTuple):
    agent: int
    judgments: list[int]
    measurements: list[float]
    allowed: list[int] | None = None
    candidates: list[list[float]] | None = None
    action: Any = None  # a number, or a list of them
    reward: float = 0.0


class Limits(NamedTuple):
    turns: int
    size: int  # of all candidates, in features; or of all frames, in bytes
    seconds: float = math.inf


class Witness:
    """It ends the episode at any of its limits, and `objectives` then stays empty."""

    def __init__(self, spaces: Spaces, most: Limits, onlooker: Onlooker) -> None:
        self.spaces, self.most, self.onlooker = spaces, most, onlooker
        self.turns: list[Turn] = []
        self.objectives: list[float] = []

    def watch(self, started: Any) -> "Witness":
        self.environment, self.turns, self.size = started, [], 0
        self._deadline = time.monotonic() + self.most.seconds
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("environment"), name)

    def turn(self) -> int:
        agent = int(self.environment.turn())
        is_full = len(self.turns) >= self.most.turns or self.size >= self.most.size
        self._is_cut = agent >= 0 and (is_full or time.monotonic() > self._deadline)
        if agent < 0:
            self.onlooker(self.environment, -1)
        return -1 if self._is_cut else agent

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        self.environment.observe(agent, judgments, measurements)
        self.now = Turn(agent, judgments[: len(self.spaces.own)].tolist(), measurements.tolist())

    def _islands_offer(self, agent: int, lane: Any) -> None:
        self.environment._islands_offer(agent, lane)
        if self.spaces.features:
            self.now = self.now._replace(candidates=lane.features[: lane.candidates].tolist())
            self.size += int(lane.candidates) * len(self.spaces.features)
        else:
            self.now = self.now._replace(allowed=lane.allowed.tolist())

    def act(self, agent: int, action: Any) -> float:
        self.onlooker(self.environment, agent)
        taken = np.asarray(getattr(self.environment, "_islands_taken", np.asarray)(action)).tolist()
        reward = float(self.environment.act(agent, action))
        self.turns.append(self.now._replace(action=taken, reward=reward))
        return reward

    def outcome(self, objectives: Any) -> None:
        if not self._is_cut:
            self.environment.outcome(objectives)
            self.objectives = objectives.tolist()

    def close(self) -> None:
        """A simulator of which only one may be open would keep other processes waiting."""
        if simulator := getattr(self, "_islands_simulator", None):
            simulator.close()


def in_python(environment: Environment) -> Environment:
    """A built-in environment has no `Execution`, without which Python cannot start its episodes."""
    runnable = copy(environment)
    runnable._islands_execution = environment._islands_execution or Execution()
    return runnable


def follow(environment: Environment, key: int, witness: Witness, decide: Callable[[Turn], Any]) -> None:
    """Play a test episode with a plain function as its controller, so that nothing is compiled."""
    spaces, starter = witness.spaces, Starter(in_python(environment))
    judgments, measurements = np.zeros(len(spaces.own) or 1, np.int64), np.zeros(len(spaces.measurements))
    lane = SimpleNamespace(
        allowed=np.zeros(len(spaces.actions), np.uint8),
        features=np.zeros((spaces.most_candidates, len(spaces.features))),
    )
    kind = np.int64 if all(output.whole for output in spaces.outputs) else np.float64
    objectives = np.zeros(len(environment.objectives))
    with starter.episodes():
        witness.watch(starter.start(key, stage=Stream.TEST.stage))
        while (agent := witness.turn()) >= 0:
            witness.observe(agent, judgments, measurements)
            if spaces.features or spaces.masked:
                witness._islands_offer(agent, lane)
            action = decide(witness.now)
            objectives[0] += witness.act(agent, np.array(action, kind) if spaces.outputs else action)
        witness.outcome(objectives)
