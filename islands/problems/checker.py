"""Tries a user's environment harder than a run does, and says what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evaluators.batches import Batch
from evaluators.environment import Environment, usual_turns
from evaluators.errors import InputError
from evaluators.execution import Starter
from evaluators.rng import Stream, keys
from evaluators.sampling import Stubborn, Trace, episode_key, require_costs
from evaluators.senses import Senses
from evaluators.tracebacks import blamed_on
from islands.problems.custom import construct
from islands.settings.objects import name_of, resolve

EPISODES, TURNS = 100, 30_000
MORE_TURNS = 2_000_000  # played compiled, where they are cheap
STEADY_ACTIONS = 32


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
    made = construct(name, resolve(name, {}) if name is environment else environment, dict(arguments))
    checkup = Checkup(type(made).__name__)
    try:
        with blamed_on(checkup.name):
            _examine(made, checkup)
    except InputError as error:
        checkup.faults.append(str(error).removeprefix(f"{checkup.name}: "))
    return checkup


def _examine(given: Environment, checkup: Checkup) -> None:
    from evaluators.rehearsal import rehearse

    rehearsal = rehearse(given, episodes=EPISODES, turns=TURNS)
    environment, traces = rehearsal.environment, rehearsal.traces
    senses, compiled = Senses.of(environment), environment._islands_execution.compiled
    checkup.compiled = compiled != "nothing"
    if rehearsal.unrepeatable:
        checkup.faults.append(rehearsal.unrepeatable)
    elif not rehearsal.shared:
        checkup.passed.append("an episode repeats exactly")
    if checkup.compiled:
        checkup.passed.append(f"it compiles, and then plays {len(traces)} episodes as it does in Python")
    if rehearsal.obstacle:
        what = (
            "`reset` alone runs uncompiled"
            if checkup.compiled
            else "it will run uncompiled, and so more slowly"
        )
        checkup.remarks.append(f"{what}: {rehearsal.obstacle}")
    checkup.remarks += rehearsal.shared
    require_costs(environment)
    checkup.remarks += getattr(environment, "_islands_notes", ())
    checkup.remarks += _idle(environment, senses, traces)
    turns = sum(trace.length for trace in traces) + _play_more(environment, senses, checkup.compiled)
    checkup.passed.append(f"no error, NaN, index out of bounds or result out of range in {turns:,} turns")


def _idle(environment: Environment, senses: Senses, traces: list[Trace]) -> Iterator[str]:
    """What may be a slip, or may only need better play than random."""
    turns = np.concatenate([trace.turns for trace in traces])
    unwritten = _unwritten(environment, senses)
    for name, values in zip((*senses.own, *senses.measurements), turns.T[2:], strict=True):
        if name in unwritten:
            yield f"`observe` did not write {name!r} in the first turn; it keeps its last value, at first 0"
        elif (values == values[0]).all():
            yield f"{name!r} was always {values[0]:g} in random play"
    for name, values in zip(
        environment.objectives, np.transpose([one.objectives for one in traces]), strict=True
    ):
        if len(values) > 1 and (values == values[0]).all():
            yield f"the objective {name!r} was always {values[0]:g} in random play"


def _unwritten(environment: Environment, senses: Senses) -> list[str]:
    mark = -(2**40) - 1
    judgments, measurements = np.full(len(senses.own), mark), np.full(len(senses.measurements), float(mark))
    with (starter := Starter(environment)).episodes():
        started = starter.start(int(episode_key(0)[0]))
        if (agent := started.turn()) < 0:
            return []
        started.observe(agent, judgments, measurements)
    values = zip((*senses.own, *senses.measurements), (*judgments, *measurements), strict=True)
    return [name for name, value in values if value == mark]


def _play_more(environment: Environment, senses: Senses, compiled: bool) -> int:
    """Random play seldom reaches an edge, so each individual here favours one action."""
    from evaluators.arena import open_arena

    count = 2 * min(len(senses.actions), STEADY_ACTIONS)
    longest = usual_turns(environment)
    episodes = np.arange(np.clip((MORE_TURNS if compiled else TURNS) // (count * longest), 1, 1000))
    worlds = keys(1, Stream.SAMPLING, episodes)
    arena = open_arena(environment, senses)
    return int(
        arena.play(Batch(Stubborn(senses), worlds, keys(worlds, np.arange(count)[:, None]))).turns.sum()
    )
