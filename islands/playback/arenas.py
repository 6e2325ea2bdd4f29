"""The arenas that run an environment in Python, with a witness in them."""

from typing import Any

import numpy as np

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch, Scores
from islands.evaluators.environment import Environment
from islands.evaluators.function.arena import FunctionArena
from islands.evaluators.function.environment import FromFunction
from islands.evaluators.user.execution import with_execution
from islands.evaluators.user.uncompiled import UncompiledArena
from islands.playback.witness import Turn, Witness, in_python


def watched_arena(environment: Environment, witness: Witness) -> Arena:
    if isinstance(environment, FromFunction):
        return _WatchedFunction(environment, witness)
    arena: Any = UncompiledArena(in_python(environment), witness.spaces)
    start = arena.starter.start
    arena.starter.start = lambda *args, **options: witness.watch(start(*args, **options))
    return arena


class _WatchedFunction(FunctionArena):
    """Each number that the rule gives is a turn. As for a learner, the score is the last one's reward."""

    def __init__(self, environment: Environment, witness: Witness) -> None:
        super().__init__(with_execution(environment, compiled="nothing"), witness.spaces)
        self._witness, self._count, simulate = witness, 0, self._simulate
        self._simulate = lambda rule, *rest: simulate(
            lambda *inputs: self._note(inputs, rule(*inputs)), *rest
        )
        self.careful = True  # or the episode may be played twice

    def play(self, batch: Batch) -> Scores:
        scores, witness = super().play(batch), self._witness
        if self._count > witness.most.turns:
            del witness.turns[witness.most.turns :]
        else:
            witness.objectives = objectives = scores.objectives[0, 0].tolist()
            witness.turns[-1:] = [turn._replace(reward=objectives[0]) for turn in witness.turns[-1:]]
        return scores

    def _note(self, inputs: tuple[Any, ...], result: Any) -> Any:
        outputs = result if isinstance(result, tuple) else (result,)
        if self._count < self._witness.most.turns:
            columns = np.broadcast_arrays(*(np.asarray(one, float) for one in inputs), *outputs)
            rows = map(list, zip(*(one.ravel().tolist() for one in columns), strict=True))
            self._witness.turns += (
                Turn(0, [], row[: len(inputs)], action=row[len(inputs) :]) for row in rows
            )
        self._count += np.size(outputs[0])
        return result

    def _try_tame_rules(self, key: int, stage: int) -> str:
        """Their calls are no part of the episode."""
        return ""
