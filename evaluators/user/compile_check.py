"""Tries a user's environment, and decides how it runs: compiled only where that gives what Python gives."""

import random
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.jit import kernels
from islands.evaluators.jit.explain import NotCompilable, explain, too_narrow
from islands.evaluators.sampling import Recording, episode_key, random_play, record
from islands.evaluators.spaces import Spaces
from islands.evaluators.tracebacks import at_line, blamed_on
from islands.evaluators.user.execution import Starter, global_generators_kept, uncompiled_copy, with_execution
from islands.evaluators.user.guarded import GuardedArena
from islands.evaluators.user.reserved import require_class, require_state
from islands.evaluators.user.shared import Snapshot, Survey
from islands.evaluators.user.uncompiled import UncompiledArena

UNREPEATABLE = (
    "the same episode, played twice with the same actions, went differently ({}). Draw from self.random() "
    "and self.randint(n), and keep all that changes in `self`"
)
RESTORED = "so it is put back before each. What one episode leaves there, the next does not find"


@dataclass
class CompileCheck:
    environment: Environment  # with its `Execution`
    traces: list[Recording]
    #: Why `reset`, or else the whole class, is not compiled.
    obstacle: str = ""
    #: How an episode failed to repeat.
    unrepeatable: str = ""
    #: The lines that change state outside `self`.
    shared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_compilation(
    given: Environment, compile: bool = True, bounds_checks: bool = True, episodes: int = 8, turns: int = 1500
) -> CompileCheck:
    """Play that many episodes or turns at random. An error in them is an InputError, with its line."""
    name, kinds = type(given).__name__, dict[str, np.dtype]()
    with blamed_on(name):
        require_class(given)
        environment = uncompiled_copy(given)
        survey, arena = environment._islands_execution.survey, UncompiledArena(environment)
        _note_kinds(kinds, environment)
        traces, before = [], Snapshot(environment, survey)
        try:
            for trace in random_play(arena.play, environment, episodes, turns):
                traces.append(trace)
                _note_kinds(kinds, arena.environments[0])
        finally:  # a name that was taken explains whatever error followed from it
            require_state(arena.starter.last, environment)
        changed = _settle_shared(arena, traces, before)
        if not any(trace.length for trace in traces):
            raise InputError("every episode ends before its first turn; see `steps`, `done` and `turn`")
        environment = with_execution(environment, shared="restored" if changed else "watched")
        difference = difference_of(traces[0], _first_episode(environment), arena.spaces)
        with (starter := Starter(environment)).episodes():
            _note_kinds(kinds, starter.start(int(episode_key(0)[0])))
        alone = not environment.reusable or bool(difference) or _is_entangled(environment, traces[0])
    if environment.steps is None:
        environment._islands_usual_turns = sum(trace.length for trace in traces) // len(traces) + 1
    environment = with_execution(environment, kinds=kinds, alone=alone, bounds_checks=bounds_checks)
    check = CompileCheck(environment, traces)
    check.shared = [about_shared(survey, one, RESTORED) for one in changed if one not in before.generators]
    check.notes += [f"{name}: {note}" for note in check.shared]
    check.notes += getattr(environment, "_islands_notes", ())
    if difference:
        check.unrepeatable = UNREPEATABLE.format(difference)
        check.notes.append(
            f"{name} runs uncompiled, and this run cannot be repeated exactly: {check.unrepeatable}"
        )
    elif compile and environment.compiles:
        _compile_what_can_be(check)
        if check.environment._islands_execution.compiled == "nothing":
            check.notes.append(f"{name} runs uncompiled, and so more slowly: {check.obstacle}")
    else:
        check.notes.append(f"{name} runs uncompiled, as plain Python")
    return check


def _settle_shared(arena: UncompiledArena, traces: list[Recording], before: Snapshot) -> list[str]:
    """The shared names that episodes may change. Refuses them where the order of episodes matters.

    The same episodes are played again. What that leaves alone is a cache, which stays as they filled it.
    """
    environment, survey = arena.environment, arena.starter.execution.survey
    changed = before.changed()
    if changed:
        filled = Snapshot(environment, survey)
        plays = ((trace, record(arena.play, environment, at)) for at, trace in reversed([*enumerate(traces)]))
        difference = next(filter(None, (difference_of(*pair, arena.spaces) for pair in plays)), "")
        moving = {slot.name for slot in filled.changed()}
        for slot in before.changed():
            if slot.name in moving or difference:
                slot.restore()
        suspects = [slot.name for slot in changed if slot.name in moving - before.generators.keys()]
        if difference and suspects and _repeats_apart(environment, arena.spaces):
            what = "and " + UNREPEATABLE.format(difference)
            raise InputError("\n".join(about_shared(survey, name, what) for name in dict.fromkeys(suspects)))
    return list(dict.fromkeys([*survey.written, *(slot.name for slot in changed)]))


def _repeats_apart(environment: Environment, spaces: Spaces) -> bool:
    apart = with_execution(environment, shared="restored")
    return not difference_of(_first_episode(apart), _first_episode(apart), spaces)


def _first_episode(environment: Environment) -> Recording:
    return record(UncompiledArena(environment).play, environment, 0)


def about_shared(survey: Survey, name: str, what: str) -> str:
    text = f"episodes may change `{name}`, which they share, {what}"
    place = survey.written.get(name) or survey.read.get(name)
    return at_line(*place, text) if place else text


def _note_kinds(kinds: dict[str, np.dtype], environment: Environment) -> None:
    for name in dir(environment):
        value = vars(environment).get(name, getattr(type(environment), name, None))
        if name != "_islands_rng_state" and (kind := kernels.kind_of(value)) is not None:
            kinds[name] = kernels.wider(kinds.get(name, kind), kind)
    kinds["_islands_rng_state"] = np.dtype(np.uint64)


def _is_entangled(environment: Environment, first: Recording) -> bool:
    """Would episodes side by side disturb each other, through a global generator?"""
    arena = UncompiledArena(with_execution(environment, alone=False))
    with global_generators_kept():
        random.seed(0)
        np.random.seed(0)
        return bool(difference_of(first, record(arena.play, environment, 0), arena.spaces))


def _compile_what_can_be(check: CompileCheck) -> None:
    for compiled in ("all", "steps"):
        try:
            check.environment = _compiled(check, compiled)
            return
        except Exception as error:  # numba has many ways to refuse
            check.obstacle = explain(error)


def _compiled(check: CompileCheck, compiled: Any) -> Environment:
    kinds = dict(check.environment._islands_execution.kinds)
    while True:
        environment = with_execution(check.environment, compiled=compiled, kinds=kinds)
        try:
            with warnings.catch_warnings(action="ignore"):
                _require_same_play(GuardedArena(environment), check.traces)
            return environment
        except kernels.NumbaError as error:
            # An attribute needs a wider type, on a path that random play did not take.
            name, needed = too_narrow(error) or ("", "")
            if name not in kinds or needed not in np.sctypeDict:
                raise
            if (wide := kernels.wider(kinds[name], np.dtype(needed))) == kinds[name]:
                raise
            kinds = kinds | {name: wide}


def _require_same_play(arena: GuardedArena, traces: list[Recording]) -> None:
    for number, trace in enumerate(traces):
        again = record(arena.play_compiled, arena.environment, number)
        if difference := difference_of(trace, again, arena.spaces, rounding=True):
            raise NotCompilable(
                f"compiled, it gives other results than in Python ({difference}). "
                "Look for integers that overflow, or that are unsigned and go below 0"
            )


def difference_of(one: Recording, other: Recording, spaces: Spaces, rounding: bool = False) -> str:
    """Where two plays first differ. With `rounding`, a number's last digits do not count."""
    columns = [
        "the agent",
        "the reward before",
        *map(repr, (*spaces.own, *spaces.measurements, *spaces.features)),
    ]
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
