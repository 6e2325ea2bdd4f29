"""Finds steady individuals that act alike on every observation, so that one can play for all."""

import math
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.spaces import Spaces


class Quiz(Environment):
    """Each episode shows a page of observations. Its reward spells out the answers exactly, as digits."""

    constants = ("pages",)

    def __init__(self, observations: np.ndarray, spaces: Spaces) -> None:
        self.measurements, self.actions = spaces.measurements, spaces.actions
        self.base, self.digit, self.page = len(self.actions), 1.0, 0
        self.steps = int(52 / math.log2(self.base))
        shape = math.ceil(len(observations) / self.steps), self.steps, observations.shape[1]
        self.pages = np.resize(observations, shape)

    def reset(self) -> None:
        self.page = int(np.int64(self._islands_rng_state)) // 2  # the key, made odd

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        shown = self.pages[np.uint64(self.page), np.uint64(self._islands_steps_taken - 1)]
        for at in range(len(measurements)):
            measurements[at] = shown[at]

    def act(self, agent: int, action: int) -> float:
        digit, self.digit = self.digit, self.digit * self.base
        return action * digit


class Duplicates:
    """`observations[number, measurement]` are all that the environment can show."""

    def __init__(self, observations: np.ndarray, spaces: Spaces) -> None:
        quiz = Quiz(np.unique(observations, axis=0), spaces)
        self._evaluators = LocalEvaluators(quiz, Spaces.of(quiz))
        self._pages = 2 * np.arange(len(quiz.pages), dtype=np.uint64)  # as episodes' keys

    def find(self, controller: Controller, count: int) -> np.ndarray:
        """For each individual, the first that answers as it does."""
        rng_keys = np.zeros((count, len(self._pages)), np.uint64)
        [scores] = self._evaluators.play_all([Batch(controller, self._pages, rng_keys)])
        # One that overflows has no twin: whether that counts depends on what its episodes show it.
        alone = np.where(scores.faulty.any(axis=1), np.arange(count), -1)
        sheets = np.column_stack([scores.objectives[..., 0], alone])
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(sheet.tobytes(), at) for at, sheet in enumerate(sheets)])
