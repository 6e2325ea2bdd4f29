"""Tries a user's environment, and decides how it runs: compiled only where that gives what Python gives."""

import random
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evaluators.environment import Environment
from evaluators.errors import InputError
from evaluators.execution import Starter, adopted, executed, global_generators_kept
from evaluators.guarded import GuardedArena
from evaluators.jit import kernels
from evaluators.jit.explain import NotCompilable, explain, too_narrow
from evaluators.reserved import require_class, require_state
from evaluators.sampling import Trace, episode_key, random_play, record
from evaluators.senses import Senses
from evaluators.shared import Snapshot, Survey
from evaluators.tracebacks import at_line, blamed_on
from evaluators.uncompiled import UncompiledArena

UNREPEATABLE = (
    "the same episode, played twice with the same actions, went differently ({}). Draw from self.random() "
    "and self.randint(n), and keep all that changes in `self`"
)
RESTORED = "so it is put back before each. What one episode leaves there, the next does not find"


@dataclass
class Rehearsal:
    environment: Environment  # with its `Execution`
    traces: list[Trace]
    #: Why `reset`, or else the whole class, is not compiled.
    obstacle: str = ""
    #: How an episode failed to repeat.
    unrepeatable: str = ""
    #: The lines that change state outside `self`.
    shared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def rehearse(
    given: Environment, compile: bool = True, bounds_checks: bool = True, episodes: int = 8, turns: int = 1500
) -> Rehearsal:
    """Play that many episodes or turns at random. An error in them is an InputError, with its line."""
    name, kinds = type(given).__name__, dict[str, np.dtype]()
    with blamed_on(name):
        require_class(given)
        environment = adopted(given)
        execution, arena = environment._islands_execution, UncompiledArena(environment)
        _note_kinds(kinds, environment)
        traces, before = [], Snapshot(environment, execution.survey)
        try:
            for trace in random_play(arena.play, environment, episodes, turns):
                traces.append(trace)
                _note_kinds(kinds, arena.environments[0])
        finally:  # a name that was taken explains whatever error followed from it
            require_state(arena.starter.last, environment)
        changed = _settle_shared(arena, traces, before)
        if not any(trace.length for trace in traces):
            raise InputError(
                f"{name}: every episode ends before its first turn; see `steps`, `done` and `turn`"
            )
        execution = replace(execution, shared="restored" if changed else "watched")
        environment = executed(environment, execution)
        difference = _difference(
            traces[0], record(UncompiledArena(environment).play, environment, 0), arena.senses
        )
        with (starter := Starter(environment)).episodes():
            _note_kinds(kinds, starter.start(int(episode_key(0)[0])))
        alone = not environment.reusable or bool(difference) or _is_entangled(environment, traces[0])
    if environment.steps is None:
        environment._islands_usual_turns = sum(trace.length for trace in traces) // len(traces) + 1
    execution = replace(execution, kinds=kinds, alone=alone, bounds_checks=bounds_checks)
    rehearsal = Rehearsal(executed(environment, execution), traces)
    rehearsal.shared = [
        _about_shared(execution.survey, one, RESTORED) for one in changed if one not in before.generators
    ]
    rehearsal.notes += [f"{name}: {note}" for note in rehearsal.shared]
    rehearsal.notes += getattr(environment, "_islands_notes", ())
    if difference:
        rehearsal.unrepeatable = UNREPEATABLE.format(difference)
        rehearsal.notes.append(
            f"{name} runs uncompiled, and this run cannot be repeated exactly: {rehearsal.unrepeatable}"
        )
    elif compile and environment.compiles:
        _compile_what_can_be(rehearsal)
        if rehearsal.environment._islands_execution.compiled == "nothing":
            rehearsal.notes.append(f"{name} runs uncompiled, and so more slowly: {rehearsal.obstacle}")
    else:
        rehearsal.notes.append(f"{name} runs uncompiled, as plain Python")
    return rehearsal


def _settle_shared(arena: UncompiledArena, traces: list[Trace], before: Snapshot) -> list[str]:
    """The shared names that episodes may change. Refuses them where the order of episodes matters.

    The same episodes are played again. What that leaves alone is a cache, which stays as they filled it.
    """
    environment, survey = arena.environment, arena.starter.execution.survey
    changed = before.changed()
    if changed:
        filled = Snapshot(environment, survey)
        plays = ((trace, record(arena.play, environment, at)) for at, trace in reversed([*enumerate(traces)]))
        difference = next(filter(None, (_difference(*pair, arena.senses) for pair in plays)), "")
        moving = {slot.name for slot in filled.changed()}
        for slot in before.changed():
            if slot.name in moving or difference:
                slot.restore()
        suspects = [slot.name for slot in changed if slot.name in moving - before.generators.keys()]
        if difference and suspects and _repeats_apart(environment, arena.senses):
            what = "and " + UNREPEATABLE.format(difference)
            raise InputError("\n".join(_about_shared(survey, name, what) for name in dict.fromkeys(suspects)))
    return list(dict.fromkeys([*survey.written, *(slot.name for slot in changed)]))


def _repeats_apart(environment: Environment, senses: Senses) -> bool:
    apart = executed(environment, replace(environment._islands_execution, shared="restored"))
    play = UncompiledArena(apart).play
    return not _difference(record(play, apart, 0), record(play, apart, 0), senses)


def _about_shared(survey: Survey, name: str, what: str) -> str:
    text = f"episodes may change `{name}`, which they share, {what}"
    place = survey.written.get(name) or survey.read.get(name)
    return at_line(*place, text) if place else text


def _note_kinds(kinds: dict[str, np.dtype], environment: Environment) -> None:
    for name in dir(environment):
        value = vars(environment).get(name, getattr(type(environment), name, None))
        if name != "_islands_rng_state" and (kind := kernels.kind_of(value)) is not None:
            kinds[name] = kernels.wider(kinds.get(name, kind), kind)
    kinds["_islands_rng_state"] = np.dtype(np.uint64)


def _is_entangled(environment: Environment, first: Trace) -> bool:
    """Would episodes side by side disturb each other, through a global generator?"""
    arena = UncompiledArena(executed(environment, replace(environment._islands_execution, alone=False)))
    with global_generators_kept():
        random.seed(0)
        np.random.seed(0)
        return bool(_difference(first, record(arena.play, environment, 0), arena.senses))


def _compile_what_can_be(rehearsal: Rehearsal) -> None:
    for compiled in ("all", "steps"):
        try:
            rehearsal.environment = _compiled(rehearsal, compiled)
            return
        except Exception as error:  # numba has many ways to refuse
            rehearsal.obstacle = explain(error)


def _compiled(rehearsal: Rehearsal, compiled: Any) -> Environment:
    execution = replace(rehearsal.environment._islands_execution, compiled=compiled)
    while True:
        environment = executed(rehearsal.environment, execution)
        try:
            with warnings.catch_warnings(action="ignore"):
                _require_same_play(GuardedArena(environment), rehearsal.traces)
            return environment
        except kernels.NumbaError as error:
            # An attribute needs a wider type, on a path that random play did not take.
            name, needed = too_narrow(error) or ("", "")
            if name not in execution.kinds or needed not in np.sctypeDict:
                raise
            wide = kernels.wider(execution.kinds[name], np.dtype(needed))
            if wide == execution.kinds[name]:
                raise
            execution = replace(execution, kinds={**execution.kinds, name: wide})


def _require_same_play(arena: GuardedArena, traces: list[Trace]) -> None:
    for number, trace in enumerate(traces):
        again = record(arena.play_compiled, arena.environment, number)
        if difference := _difference(trace, again, arena.senses, rounding=True):
            raise NotCompilable(
                f"compiled, it gives other results than in Python ({difference}). "
                "Look for integers that overflow, or that are unsigned and go below 0"
            )


def _difference(one: Trace, other: Trace, senses: Senses, rounding: bool = False) -> str:
    """Where two plays first differ. With `rounding`, a number's last digits do not count."""
    columns = ["the agent", "the reward before", *map(repr, (*senses.own, *senses.measurements))]
    shared = min(len(one.turns), len(other.turns))
    ours, theirs = one.turns[:shared], other.turns[:shared]
    for turn, at in np.argwhere(~_close(ours, theirs, rounding))[:1]:
        return f"{columns[at]} at turn {turn + 1}: {ours[turn, at]:.9g}, then {theirs[turn, at]:.9g}"
    if one.length != other.length:
        return f"{one.length} turns, then {other.length}"
    if not _close(one.objectives, other.objectives, rounding).all():
        return f"objectives {one.objectives.tolist()}, then {other.objectives.tolist()}"
    return ""


def _close(one: np.ndarray, other: np.ndarray, rounding: float) -> np.ndarray:
    whole = (one == np.rint(one)) & (other == np.rint(other))
    near = np.isclose(one, other, rtol=1e-5 * rounding, atol=1e-9 * rounding, equal_nan=True)
    return np.where(whole, one == other, near)
