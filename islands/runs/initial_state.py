"""The state from which a run goes on: new, from another run's population or pool, or its own checkpoint."""

from pathlib import Path

import numpy as np

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.evolution.plan import Plan
from islands.evolution.records import Snapshot
from islands.plugins.resolver import named_code
from islands.programs import representation_of
from islands.programs.genomes import join
from islands.results.checkpoint import Checkpoints, decode, encode
from islands.results.extension import results_of
from islands.results.folder import read_description, read_settings, read_spaces
from islands.rules.keys import Codec
from islands.rules.table import rule_dtype
from islands.runs.tuning import check_progress
from islands.search.population import Population
from islands.settings.load import for_island
from islands.settings.model import MAX_GENERATIONS, SECTIONS
from islands.storage.files import write_atomically

START = "start.ckpt"  # kept for good, where a run began from more than its seed


def new_state(plan: Plan, watcher: Watcher) -> State:
    state, start = _empty(plan), plan.settings.start
    if start.pool:
        state.pool = _donor(plan, "start.pool", results_of(Path(start.pool)), watcher).pool
    if start.population:
        _take_populations(plan, state, results_of(Path(start.population)), watcher)
    if start.programs:
        _take_programs(plan, state)
    return _checked(state, plan)


def keep_first_state(folder: Path, state: State) -> None:
    if len(state.pool) or state.script is not None or any(one.population for one in state.snapshots):
        write_atomically(folder / "inputs" / START, encode(state))


def first_state(folder: Path, plan: Plan) -> State:
    file = folder / "inputs" / START
    try:
        return _checked(decode(file.read_bytes()), plan) if file.exists() else _empty(plan)
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None


def last_state(folder: Path, plan: Plan, watcher: Watcher) -> State:
    state, damaged = Checkpoints(folder).load(watcher.say)
    if state is None and not damaged:
        watcher.say(f"{folder} has no checkpoint, so the run begins from the start.")
    for file in damaged:  # or the next save would keep it, and drop the good one
        file.rename(file.with_suffix(".damaged"))
    return first_state(folder, plan) if state is None else _checked(state, plan)


def _empty(plan: Plan) -> State:
    islands = plan.settings.islands.count
    return State(
        snapshots=[Snapshot()] * islands,
        intakes=[{} for _ in range(islands)],
        reached=[0] * islands,
        goals=[plan.settings.generations or MAX_GENERATIONS] * islands,
        mailboxes=[[] for _ in range(islands)],
        pool=np.zeros(0, rule_dtype(Codec(plan.spaces).words)),
    )


def _donor(plan: Plan, key: str, folder: Path, watcher: Watcher) -> State:
    spaces = read_spaces(read_description(folder))
    if (spaces.judgments, spaces.actions) != (plan.spaces.judgments, plan.spaces.actions):
        raise InputError(f"{key}: the run in {folder} has other judgments or actions than this one")
    state, _ = Checkpoints(folder).load(watcher.say)
    if state is None:
        raise InputError(f"{key}: {folder} has no checkpoint")
    return state


def _take_populations(plan: Plan, state: State, folder: Path, watcher: Watcher) -> None:
    """Islands take the other run's islands of their own kind, in turn."""
    donor, settings = _donor(plan, "start.population", folder, watcher), read_settings(folder)
    populations: dict[object, list[Snapshot]] = {}
    for island, snapshot in enumerate(donor.snapshots):
        own = for_island(settings, island)
        # Code that only the other run names is never imported.
        program = own.model_dump(include={"representation", *SECTIONS})
        if snapshot.population and {*named_code(program)} <= {*named_code(plan.settings.model_dump())}:
            kind = own.representation, representation_of(own, plan.spaces, plan.objects).layout
            populations.setdefault(kind, []).append(Snapshot(0, snapshot.population))
    for island, config in enumerate(plan.configs):
        if not (choices := populations.get(config.kind)):
            raise InputError(
                f"start.population: {folder} has no population of the kind that island {island} holds"
            )
        state.snapshots[island] = choices[0]
        choices.append(choices.pop(0))


def _take_programs(plan: Plan, state: State) -> None:
    """Every island whose programs are formulas starts with them, before any from another run."""
    taken = False
    for island, config in enumerate(plan.configs):
        try:
            genomes = config.representation.parsed(plan.settings.start.programs)
        except InputError as error:
            raise InputError(f"start.programs: {error}") from None
        if genomes is not None:
            if len(genomes) > config.settings.islands.population:
                raise InputError(f"start.programs: there are more than island {island} has room for")
            others = state.snapshots[island].population
            genomes, taken = join([genomes, others.genomes]) if others else genomes, True
            unscored = np.zeros((len(genomes), len(config.goal.names))), np.zeros(len(genomes))
            state.snapshots[island] = Snapshot(0, Population(genomes, *unscored))
    if not taken:
        raise InputError("start.programs: formulas need `representation: score-tree`")


def _checked(state: State, plan: Plan) -> State:
    """Compiled code checks no bounds, so nothing reaches it from a file unchecked."""
    try:
        if len(state.snapshots) != len(plan.configs) or state.pool.dtype != _empty(plan).pool.dtype:
            raise ValueError("it has other islands or rules")
        for island, config in enumerate(plan.configs):
            snapshot = state.snapshots[island]
            parcels = [*state.mailboxes[island], *(p for own in state.intakes[island].values() for p in own)]
            for group in filter(None, (*snapshot[1:3], snapshot.leader, state.leaders[island], *parcels)):
                if group.genomes.dtype != config.representation.dtype:
                    raise ValueError(f"island {island} holds another kind of program")
                config.representation.check(group.genomes)
        if state.tuning:
            check_progress(state.tuning, plan)
    except ValueError as error:
        raise InputError(f"the checkpoint does not fit the run's settings: {error}") from None
    return state
