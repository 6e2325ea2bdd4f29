"""Plays a function: one episode at a time, compiled or in Python."""

import math
import random
import time
import warnings
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators import streams
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch, Scores
from islands.evaluators.chance import RandomActions
from islands.evaluators.controller import MAX_LANES, Controller
from islands.evaluators.environment import STAGES
from islands.evaluators.episodes import Endless
from islands.evaluators.errors import RunError
from islands.evaluators.function.compiled import Compiled
from islands.evaluators.function.rule import TALLIES, Rule, TooManyCalls
from islands.evaluators.tracebacks import describe
from islands.evaluators.user.execution import Starter
from islands.evaluators.user.faults import HOPELESS


class Outcome(NamedTuple):
    objectives: list[float]
    drew: bool = True  # may another episode have gone otherwise?
    trouble: str = ""  # which either a wild program or the simulator caused


class FunctionArena(Arena):
    environment: Any
    #: False lets an error in compiled code through. Otherwise Python then plays that episode.
    falls_back = True

    def _load(self, checked: bool) -> None:
        self._starter, self._started = Starter(self.environment), copy(self.environment)
        execution, self._simulate = self._starter.execution, self.environment._islands_simulate
        self._compiled = None
        if execution.compiled == "all":
            with warnings.catch_warnings(action="ignore"):
                self._compiled = Compiled(self._simulate, self.spaces, execution.bounds_checks)
        #: Must shared state be put back, and global generators seeded, before each episode?
        self.careful = execution.shared == "restored"
        self.most_calls_seen = 0  # in a batch's last episode
        self._generator = lru_cache(1024)(_generator)
        self._tame_trouble = lru_cache(1024)(self._try_tame_rules)

    def play(self, batch: Batch) -> Scores:
        """Where episodes were never seen to change anything outside, one look after the batch is enough."""
        with np.errstate(all="ignore"), self._starter.episodes() as shared:
            before, careful = _global_generators(), self.careful
            try:
                scores = self._play_batch(batch)
            except RunError:
                if careful or (not shared.changed() and before == _global_generators()):
                    raise
            else:
                if careful or (not shared.changed() and before == _global_generators()):
                    return scores
            self.careful = True
            self._tame_trouble.cache_clear()
            return self._play_batch(batch)

    def _play_batch(self, batch: Batch) -> Scores:
        controller, stage, shape = batch.controller, batch.stage, batch.rng_keys.shape
        rule, payment = self._rule(controller), controller.payment
        objectives = np.full((*shape, len(self.environment.objectives)), np.nan)
        turns, faulty = np.zeros(shape, np.int64), np.ones(shape, bool)
        alike = controller.stateless and stage in self.environment._islands_alike
        worlds, rng_keys = np.broadcast_to(batch.worlds, shape).tolist(), (batch.rng_keys | 1).tolist()
        began = time.thread_time()
        for row in range(shape[0]):
            for column, key in enumerate(worlds[row]):
                values, drew, trouble = self._episode(rule, row, rng_keys[row][column], key, stage, alike)
                reward = payment.step * values[0] + payment.final * values[payment.objective]
                turns[row, column], overflowed = rule.end(reward)
                if trouble and not overflowed and (fault := self._tame_trouble(key, stage)):
                    raise RunError(f"FromFunction: in {STAGES[stage]} episode {key}: {fault}")
                failed = overflowed or bool(trouble)
                # One failure in training ranks a program last, whatever the other episodes give.
                is_last = (alike and not drew) or (failed and not stage)
                at = row, slice(column, None) if is_last else column
                objectives[at], faulty[at] = math.nan if failed else values, failed
                if is_last:
                    break
        if not faulty.any():
            self.most_calls_seen = max(self.most_calls_seen, int(rule.lanes["calls"][0]))
        return Scores(objectives, turns, faulty, controller.result(), time.thread_time() - began)

    def _rule(self, controller: Controller) -> Rule:
        """One with memory or chance has one lane, and so meets an array's numbers in turn."""
        controller.prepare()
        count = MAX_LANES if controller.stateless and controller.together[1] > 1 else 1
        fields = [(name, kind) for name, (kind, *_) in self._lane(controller).fields.items()]  # type: ignore[union-attr]
        lanes = np.zeros(count, np.dtype([*fields, *TALLIES], align=True))
        return Rule(self.spaces, self._pack(controller), lanes, self.environment.most_calls)

    def _episode(self, rule: Rule, individual: int, luck: int, key: int, stage: int, watch: bool) -> Outcome:
        """Without `watch`, it is not found out whether Python drew anything."""
        failed = [math.nan] * len(self.environment.objectives)
        try:
            if self._compiled:
                rule.begin(individual, luck)
                if outcome := self._in_compiled_code(self._compiled, rule, key, stage):
                    return outcome
            rule.begin(individual, luck)
            try:
                result, drew = self._in_python(rule, key, stage, watch)
                return self._outcome(result, drew)
            except (Exception, SystemExit) as error:
                is_wild = isinstance(error, ArithmeticError) or _is_domain_error(error)
                if is_wild or rule.lanes["faulty"].any():
                    return Outcome(failed, trouble=_described(error))
                where = f"FromFunction: in {STAGES[stage]} episode {key}"
                raise RunError(f"{where}: {_described(error)}") from error
        except TooManyCalls:
            limit = f"it had not ended after {self.environment.most_calls:,} calls of `rule` (`most_calls`)"
            return Outcome(failed, trouble=limit)

    def _in_compiled_code(self, compiled: Compiled, rule: Rule, key: int, stage: int) -> Outcome | None:
        """Compiled errors have no line. Python raises the real one, or else has the right answer."""
        try:
            outcome = self._outcome(*compiled.play(rule.address, key, stage))
        except Endless:
            raise TooManyCalls from None
        except Exception as error:
            if self.falls_back or isinstance(error, ArithmeticError):
                return None
            raise
        return outcome if rule.lanes["largest"][0] <= compiled.largest else None

    def _in_python(self, rule: Rule, key: int, stage: int, watch: bool) -> tuple[Any, bool]:
        if self.careful:
            self._starter.start(key, self._started, stage)
        rng, state = self._generator(key)
        bits, before = rng.bit_generator, watch and self.careful and _global_generators()
        bits.state = state
        try:
            result = self._simulate(rule.function(), rng, STAGES[stage])
        finally:
            if spawned := bits.seed_seq.n_children_spawned:  # which `state` does not undo
                self._generator.cache_clear()
        drew = not watch or spawned or bits.state["state"]["state"][-1] != state["state"]["state"][-1]
        return result, bool(drew or (before and before != _global_generators()))

    def _outcome(self, result: Any, drew: bool) -> Outcome:
        values = _objectives(result, self.environment.objectives)
        for name, value in zip(self.environment.objectives, values, strict=True):
            if not math.isfinite(value):
                return Outcome(values, drew, f"the objective {name!r} is {value}. {HOPELESS}")
        return Outcome(values, drew)

    def _try_tame_rules(self, key: int, stage: int) -> str:
        """What goes wrong in this episode even with small random values, and with positive ones."""
        troubles = []
        for positive in (False, True):
            tame = RandomActions(self.spaces)
            if positive:
                tame.ranges[:, 0] += [1.5 * (one.low is one.high is None) for one in self.spaces.outputs]
            troubles.append(self._episode(self._rule(tame), 0, key | 1, key, stage, False).trouble)
            if not troubles[-1]:
                return ""
        return troubles[0]


def _generator(key: int) -> tuple[Any, Any]:
    rng = streams.generator_for(key)
    return rng, rng.bit_generator.state


def _global_generators() -> tuple[Any, ...]:
    _, words, *rest = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), rest


def _is_domain_error(error: BaseException) -> bool:
    """As from `math.sqrt(-1)`, `math.sin(math.inf)` or `int(math.nan)`."""
    return type(error) is ValueError and any(
        part in str(error) for part in ("math domain", "input, got", "NaN")
    )


def _described(error: BaseException) -> str:
    while type(error.__cause__) is type(error):  # SimPy raises a copy, far from the line at fault
        error = error.__cause__  # type: ignore[assignment]
    return describe(error)


def _objectives(result: Any, names: Mapping[str, str]) -> list[float]:
    if type(result) is float and len(names) == 1:
        return [result]
    by_name = hasattr(result, "keys") and all(name in result for name in names)
    if by_name or set(getattr(result, "_fields", ())) >= set(names):
        result = [result[name] if by_name else getattr(result, name) for name in names]
    given = list(result) if isinstance(result, list | tuple) else np.ravel(result).tolist()
    if len(given) != len(names) or not all(
        hasattr(one, "__float__") or type(one) is complex for one in given
    ):
        raise TypeError(f"the function must return a number for each of {list(names)}, not {result!r:.200}")
    # A negative number to a fractional power is complex.
    return [math.nan if isinstance(one, complex) else float(one) for one in given]
