"""Plays a user's environment compiled, trusting none of the numbers that it gives."""

from functools import lru_cache

import numpy as np

from evaluators.arena import Arena
from evaluators.batches import Batch, Scores
from evaluators.environment import Environment
from evaluators.execution import Starter, global_generators_kept, overlaps
from evaluators.jit import kernels
from evaluators.jit.explain import NotCompilable
from evaluators.uncompiled import UncompiledArena

REMEMBERED_BYTES = 64 << 20  # of the states in which episodes start, where `reset` is not compiled


class GuardedArena(Arena):
    guarded = True

    def _load(self, checked: bool) -> None:
        environment, self._starter = self.environment, Starter(self.environment)
        self._execution = execution = self._starter.execution
        entries = ("_islands_start", *self._methods) if execution.compiled == "all" else self._methods
        self._blueprint = kernels.Blueprint(type(environment), entries, execution.bounds_checks, foreign=True)
        if execution.compiled == "steps":
            with global_generators_kept():
                environment = self._starter.start(0)
        self._packed = self._pack_environment(environment)
        self._started = lru_cache(REMEMBERED_BYTES // self._packed.records.itemsize)(self._start_in_python)
        self._uncompiled = UncompiledArena(self.environment, self.senses)

    def play(self, batch: Batch) -> Scores:
        try:
            return self.play_compiled(batch)
        except Exception:
            pass  # Compiled errors have no line. Python raises the real one, or else has the right answer.
        return self._uncompiled.play(batch)

    def play_compiled(self, batch: Batch) -> Scores:
        return super().play(batch)

    def _starts(self, keys: np.ndarray) -> np.ndarray:
        if self._execution.compiled == "all":
            return super()._starts(keys)
        with global_generators_kept():
            states = bytearray().join(map(self._started, keys.tolist()))
        return np.frombuffer(states, self._packed.records.dtype)

    def _start_in_python(self, key: int) -> bytes:
        packed, first = self._pack_environment(self._starter.start(key)), self._packed
        if (packed.shape, packed.records.dtype) != (first.shape, first.records.dtype):
            raise NotCompilable("an array's shape or type, or a text, differs from one episode to another")
        for name, one, other in zip(first.shape.shared, packed.shared, first.shared, strict=True):
            if not np.may_share_memory(one, other) and one.tobytes() != other.tobytes():
                raise NotCompilable(f"self.{name} is changed, but `constants` names it")
        return packed.records.tobytes()

    def _pack_environment(self, environment: Environment) -> kernels.Packed:
        for one, other in overlaps(environment):
            if {one, other} <= self._blueprint.names:
                raise NotCompilable(f"self.{one} and self.{other} share their memory; make one a `.copy()`")
        for name in self._blueprint.methods.keys() & vars(environment).keys():
            raise NotCompilable(f"self.{name} is an attribute that hides the method of that name")
        return kernels.pack(environment, self._blueprint, environment.constants, False, self._execution.kinds)
