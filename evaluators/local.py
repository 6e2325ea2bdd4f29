"""Evaluators without actors."""

from collections.abc import Iterable
from typing import Any

from evaluators.batches import Batch, Scores
from evaluators.environment import Environment
from evaluators.senses import Senses


class LocalEvaluators:
    """Plays in whichever process holds it, and loads numba only then."""

    count = 1

    def __init__(self, environment: Environment, senses: Senses) -> None:
        self.environment, self.senses = environment, senses
        self._arena: Any = None

    def play_all(self, batches: Iterable[Batch]) -> list[Scores]:
        if self._arena is None:
            from evaluators.arena import open_arena

            self._arena = open_arena(self.environment, self.senses)
        return self._arena.play_all(batches)

    def __reduce__(self) -> Any:
        return LocalEvaluators, (self.environment, self.senses)
