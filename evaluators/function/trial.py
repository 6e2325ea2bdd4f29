"""Tries a function with random rules in every stage, and decides how it runs."""

from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.environment import ENDLESS_TURNS, STAGES
from islands.evaluators.errors import InputError
from islands.evaluators.function.arena import FunctionArena
from islands.evaluators.function.environment import FromFunction
from islands.evaluators.jit.explain import NotCompilable, explain
from islands.evaluators.sampling import SAMPLE_TURNS, Recorder, Recording, episode_key
from islands.evaluators.tracebacks import blamed_on
from islands.evaluators.user.compile_check import RESTORED, CompileCheck, about_shared, difference_of
from islands.evaluators.user.execution import uncompiled_copy, with_execution
from islands.evaluators.user.shared import Snapshot

#: Without `most_calls`, the limit is this many times what trials needed, and at least ENDLESS_TURNS.
HEADROOM = 20
UNREPEATABLE = "the same episode, played twice with the same rule, went differently ({}). Draw from `rng`"


class Case(NamedTuple):
    episode: int
    stage: int = 0
    constant: bool = False  # the rule always gives the same, so that everything ties


def try_function(
    given: FromFunction, compile: bool = True, bounds_checks: bool = True, episodes: int = 8
) -> CompileCheck:
    """An error in the trials is an InputError, with its line. The traces are those of training."""
    name = given.__qualname__.rpartition(".")[0]  # type: ignore[attr-defined]
    with blamed_on(name):
        environment: Any = uncompiled_copy(given)
        environment.most_calls = given.most_calls or HEADROOM * ENDLESS_TURNS
        environment = with_execution(environment, bounds_checks=bounds_checks, shared="watched")
        arena, execution = FunctionArena(environment), environment._islands_execution
        shared = _shared_names(arena)
        arena.careful |= bool(shared)
        cases = [Case(number, stage) for stage in range(len(STAGES)) for number in range(2)]
        played = {case: _record(arena, case) for case in cases}
        for number in range(2, episodes):
            if sum(trace.length for trace in played.values()) < episodes * SAMPLE_TURNS:
                played[Case(number)] = _record(arena, Case(number))
        traces = [trace for case, trace in played.items() if not case.stage]
        if not any(trace.length for trace in traces):
            raise InputError("it never calls `rule` in training")
        most_calls = given.most_calls or max(ENDLESS_TURNS, HEADROOM * arena.most_calls_seen)
        environment.most_calls = arena.environment.most_calls = most_calls
        played[Case(0, constant=True)] = _record(arena, Case(0, constant=True))
        difference = difference_of(played[Case(0)], _record(arena, Case(0)), arena.spaces)
    has_generators = Snapshot(environment, execution.survey).generators
    environment._islands_alike = [
        stage
        for stage in range(len(STAGES) * (not difference and not has_generators))
        if not difference_of(played[Case(0, stage)], played[Case(1, stage)], arena.spaces)
    ]
    environment._islands_usual_turns = sum(trace.length for trace in traces) // len(traces) + 1
    environment._islands_rows = max(trace.length for trace in played.values()) // max(
        1, arena.most_calls_seen
    )
    trial = CompileCheck(
        with_execution(environment, shared="restored" if arena.careful else "watched"), traces
    )
    trial.shared = [
        about_shared(execution.survey, one, RESTORED) for one in shared if one not in has_generators
    ]
    if difference:
        trial.unrepeatable = UNREPEATABLE.format(difference)
        how = f"uncompiled, and this run cannot be repeated exactly: {trial.unrepeatable}"
    elif not compile:
        how = "uncompiled, as plain Python"
    else:
        _compile(trial, played, arena.careful)
        how = f"uncompiled, as plain Python: {trial.obstacle}" if trial.obstacle else "compiled"
    trial.notes = [*(f"{name}: {note}" for note in trial.shared), f"{name} runs {how}"]
    return trial


def _shared_names(arena: FunctionArena) -> list[str]:
    """The names outside the function that it is seen to change, in its source or in an episode."""
    execution = arena.environment._islands_execution
    before = Snapshot(arena.environment, execution.survey)
    try:
        _record(FunctionArena(with_execution(arena.environment, shared="carried")), Case(0))
        return list(dict.fromkeys([*execution.survey.written, *(slot.name for slot in before.changed())]))
    finally:
        before.restore()


def _record(arena: FunctionArena, case: Case) -> Recording:
    """The rule has the same luck in every case."""
    recorder = Recorder(arena.spaces, ENDLESS_TURNS)
    if case.constant:
        low, span, whole = recorder.ranges.T
        low += np.where(whole, span // 2, span / 2)
        span[:] = 0
    scores = arena.play(Batch(recorder, episode_key(case.episode), episode_key(0)[None], case.stage))
    return Recording(scores.result, int(scores.turns[0, 0]), scores.objectives[0, 0])


def _compile(trial: CompileCheck, played: dict[Case, Recording], changes_shared: bool) -> None:
    environment = with_execution(trial.environment, compiled="all")
    try:
        if changes_shared:
            raise NotCompilable("it draws from a global generator, or changes something outside itself")
        arena = FunctionArena(environment)
        arena.falls_back = False
        for case, trace in played.items():
            if np.isnan(trace.objectives).all():  # Python stops at an error, where compiled code may go on
                continue
            if difference := difference_of(trace, _record(arena, case), arena.spaces, rounding=True):
                raise NotCompilable(f"compiled, it gives other results than in Python ({difference})")
        trial.environment = environment
    except Exception as error:  # numba has many ways to refuse
        trial.obstacle = explain(error).replace("self.random() or self.randint(n)", "`rng`")
