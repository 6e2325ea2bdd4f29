"""The function, compiled."""

from types import FunctionType
from typing import Any

from islands.evaluators import streams
from islands.evaluators.environment import STAGES
from islands.evaluators.function.rule import type_of
from islands.evaluators.intrinsics import generator_over
from islands.evaluators.jit import kernels
from islands.evaluators.jit.calling import episode_entry
from islands.evaluators.jit.explain import NotCompilable
from islands.evaluators.spaces import Spaces

#: Compiled integers wrap round where Python's grow. Code that names these may make them of a rule's values.
_TO_INTEGERS = {"int", "round", "floor", "ceil", "trunc", "astype", "int32", "int64"}


class _Episode:
    _islands_simulate: Any

    def __init__(self) -> None:
        self._islands_stream = streams.stream_of(None)

    def _islands_play(self, rule: Any, key: Any, stage: int) -> Any:
        stream = self._islands_stream
        streams.seed(stream, key)
        counter = stream[streams.WORDS - 1]
        result = self._islands_simulate(rule, generator_over(stream), STAGES[stage])
        return result, stream[streams.WORDS - 1] != counter


class Compiled:
    """`play(address of a rule, key, stage)` gives the function's result, and whether it drew from `rng`."""

    def __init__(self, simulate: Any, spaces: Spaces, bounds_checks: bool) -> None:
        if not isinstance(simulate, FunctionType):
            raise NotCompilable(f"it is a {type(simulate).__name__}, and only a plain function is compiled")
        kind = type("Episode", (_Episode,), {"_islands_simulate": staticmethod(simulate)})
        self._blueprint = kernels.Blueprint(kind, ["_islands_play"], bounds_checks, foreign=True)
        self.play = episode_entry(kernels.pack(kind(), self._blueprint, (), single=True), type_of(spaces))
        #: An episode in which the rule gave more than this must be played in Python.
        self.largest = 2.0**31 if self._blueprint.names & _TO_INTEGERS else float("inf")
