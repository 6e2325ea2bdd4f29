"""Evaluators without actors."""

from collections.abc import Iterable
from typing import Any

from islands.evaluators.batches import Batch, Scores
from islands.evaluators.environment import Environment
from islands.evaluators.spaces import Spaces


class LocalEvaluators:
    """Plays in whichever process holds it, and loads numba only then."""

    count, local = 1, None

    def __init__(self, environment: Environment, spaces: Spaces) -> None:
        self.environment, self.spaces = environment, spaces
        self._arena: Any = None

    def play_all(self, batches: Iterable[Batch]) -> list[Scores]:
        if self._arena is None:
            from islands.evaluators.arena import open_arena

            self._arena = open_arena(self.environment, self.spaces)
        return self._arena.play_all(batches)

    def __reduce__(self) -> Any:
        return LocalEvaluators, (self.environment, self.spaces)
