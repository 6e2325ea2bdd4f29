"""Plays a user's environment compiled, trusting none of the numbers that it gives."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch, Scores
from islands.evaluators.environment import Environment
from islands.evaluators.episodes import Endless
from islands.evaluators.errors import RunError
from islands.evaluators.jit import kernels
from islands.evaluators.jit.explain import NotCompilable
from islands.evaluators.tracebacks import at_line
from islands.evaluators.user.execution import Starter, overlaps
from islands.evaluators.user.uncompiled import UncompiledArena

REMEMBERED_BYTES = 64 << 20  # of the states in which episodes start, where `reset` is not compiled


class GuardedArena(Arena):
    guarded = True

    def _load(self, checked: bool) -> None:
        environment, self._starter = self.environment, Starter(self.environment)
        self._execution = execution = self._starter.execution
        entries = ("_islands_start", *self._methods) if execution.compiled == "all" else self._methods
        self._blueprint = kernels.Blueprint(type(environment), entries, execution.bounds_checks, foreign=True)
        written = execution.survey.written if execution.compiled == "steps" else {}
        for name in sorted(self._blueprint.names & written.keys()):  # numba would take it for a constant
            raise NotCompilable(at_line(*written[name], f"`{name}` is outside `self`, and changes"))
        with self._starter.episodes():
            first = self._starter.start(0) if execution.compiled == "steps" else environment
            self._packed = self._pack_environment(first)
        self._started = lru_cache(REMEMBERED_BYTES // self._packed.records.itemsize)(self._start_in_python)
        self._uncompiled = UncompiledArena(self.environment, self.spaces)

    def play(self, batch: Batch) -> Scores:
        try:
            return self.play_compiled(batch)
        except RunError:
            raise
        except Exception:
            pass  # Compiled errors have no line. Python raises the real one, or else has the right answer.
        return self._play(batch, self._run_singly)

    def play_compiled(self, batch: Batch) -> Scores:
        return super().play(batch)

    def _run_singly(
        self, keys: np.ndarray, controller: kernels.Packed, lanes: np.ndarray, *rest: Any
    ) -> None:
        """Only the episodes that fail compiled are played in Python, so no score depends on its batch."""
        *ways, episodes, results, _rows, _columns = rest
        learned = [array for array in (controller.records, *controller.shared) if array.flags.writeable]
        # What is learned may be large, so it is not copied for each episode: those since are played again.
        before, since = [array.copy() for array in learned], list[Any]()
        for row, column in product(*map(range, episodes.shape)):
            at = np.s_[row : row + 1, column : column + 1]
            episode, key = episodes[at].copy(), keys[episodes["start"][at][0]]
            episode["start"] = 0
            alone: Any = key, controller, lanes[:1], *ways, episode, results[at], 1, 1
            try:
                self._run(*alone)
                since.append(alone)
                continue
            except Endless:
                raise
            except Exception:
                for array, was in zip((*learned, results[at]), (*before, 0), strict=True):
                    array[...] = was
            for earlier in since:
                self._run(*earlier)
            self._uncompiled.stage = self.stage
            self._uncompiled._run(*alone)
            before, since = [array.copy() for array in learned], []

    def _starts(self, keys: np.ndarray) -> np.ndarray:
        if self._execution.compiled == "all":
            return super()._starts(keys)
        with self._starter.episodes():
            states = bytearray().join(self._started(key, self.stage) for key in keys.tolist())
        return np.frombuffer(states, self._packed.records.dtype)

    def _start_in_python(self, key: int, stage: int) -> bytes:
        packed, first = self._pack_environment(self._starter.start(key, stage=stage)), self._packed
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
