"""Tries a user's environment harder than a run does, and says what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.environment import Environment, usual_turns
from islands.evaluators.errors import InputError
from islands.evaluators.function.environment import FromFunction
from islands.evaluators.rng import Stream, keys
from islands.evaluators.sampling import Recording, Stubborn, episode_key, require_costs
from islands.evaluators.spaces import Spaces
from islands.evaluators.tracebacks import blamed_on
from islands.evaluators.user.execution import Starter
from islands.plugins.resolver import name_of, resolve
from islands.problems.own.settings import environment_of

EPISODES, FUNCTION_EPISODES, TURNS = 100, 30, 30_000
MORE_TURNS = 2_000_000  # played compiled, where they are cheap
FAVOURED_ACTIONS = 32


@dataclass
class Checkup:
    """It is true if nothing is wrong. Being uncompiled is not wrong."""

    name: str
    compiled: bool = False
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        groups = ("ok", self.passed), ("note", self.remarks), ("FAULT", self.faults)
        lines = [f"{label:6}{line}".replace("\n", "\n      ") for label, group in groups for line in group]
        return "\n".join([*lines, f"{self.name} {'is ready' if self else 'needs fixing'}."])


def check(environment: str | Environment | type[Environment], arguments: Mapping[str, Any] = {}) -> Checkup:
    """Try an environment, its class or its `module:name`. InputError means that it could not even be made."""
    name = environment if isinstance(environment, str) else name_of(environment)
    made = environment_of(name, resolve(name, {}) if name is environment else environment, dict(arguments))
    checkup = Checkup(type(made).__name__)
    try:
        with blamed_on(checkup.name):
            _examine(made, checkup)
    except InputError as error:
        checkup.faults.append(str(error).removeprefix(f"{checkup.name}: "))
    return checkup


def _examine(given: Environment, checkup: Checkup) -> None:
    from islands.evaluators.function.trial import try_function
    from islands.evaluators.user.compile_check import check_compilation

    checked = (
        try_function(given, episodes=FUNCTION_EPISODES)
        if isinstance(given, FromFunction)
        else check_compilation(given, episodes=EPISODES, turns=TURNS)
    )
    environment, traces = checked.environment, checked.traces
    spaces, compiled = Spaces.of(environment), environment._islands_execution.compiled
    checkup.compiled = compiled != "nothing"
    if checked.unrepeatable:
        checkup.faults.append(checked.unrepeatable)
    elif not checked.shared:
        checkup.passed.append("an episode repeats exactly")
    if checkup.compiled:
        checkup.passed.append(f"it compiles, and then plays {len(traces)} episodes as it does in Python")
    if checked.obstacle:
        what = (
            "`reset` alone runs uncompiled"
            if checkup.compiled
            else "it will run uncompiled, and so more slowly"
        )
        checkup.remarks.append(f"{what}: {checked.obstacle}")
    checkup.remarks += checked.shared
    require_costs(environment)
    checkup.remarks += getattr(environment, "_islands_notes", ())
    checkup.remarks += _idle(environment, spaces, traces)
    turns = sum(trace.length for trace in traces) + _play_more(environment, spaces, checkup.compiled)
    checkup.passed.append(f"no error, NaN, index out of bounds or result out of range in {turns:,} turns")


def _idle(environment: Environment, spaces: Spaces, traces: list[Recording]) -> Iterator[str]:
    """What may be a slip, or may only need better play than random."""
    turns = np.concatenate([trace.turns for trace in traces])
    unwritten = [] if isinstance(environment, FromFunction) else _unwritten(environment, spaces)
    for name, values in zip((*spaces.own, *spaces.measurements, *spaces.features), turns.T[2:], strict=True):
        if name in unwritten:
            yield f"`observe` did not write {name!r} in the first turn; it keeps its last value, at first 0"
        elif (values == values[0]).all():
            yield f"{name!r} was always {values[0]:g} in random play"
    objectives = np.transpose([trace.objectives for trace in traces])
    for name, values in zip(environment.objectives, objectives, strict=True):
        if len(values) > 1 and (values == values[0]).all():
            yield f"the objective {name!r} was always {values[0]:g} in random play"


def _unwritten(environment: Environment, spaces: Spaces) -> list[str]:
    mark = -(2**40) - 1
    judgments, measurements = np.full(len(spaces.own), mark), np.full(len(spaces.measurements), float(mark))
    with (starter := Starter(environment)).episodes():
        started = starter.start(int(episode_key(0)[0]))
        if (agent := started.turn()) < 0:
            return []
        started.observe(agent, judgments, measurements)
    values = zip((*spaces.own, *spaces.measurements), (*judgments, *measurements), strict=True)
    return [name for name, value in values if value == mark]


def _play_more(environment: Environment, spaces: Spaces, compiled: bool) -> int:
    """Random play seldom reaches an edge, so each individual here favours one action."""
    from islands.evaluators.arena import open_arena

    count = 2 * min(len(spaces.actions) or 1, FAVOURED_ACTIONS)
    longest = usual_turns(environment)
    episodes = np.arange(np.clip((MORE_TURNS if compiled else TURNS) // (count * longest), 1, 1000))
    worlds = keys(1, Stream.SAMPLING, episodes)
    batch = Batch(
        (Stubborn if spaces.actions else RandomActions)(spaces),
        worlds,
        keys(worlds, np.arange(count)[:, None]),
    )
    return int(open_arena(environment, spaces).play(batch).turns.sum())
