"""Run, resume, replay and evaluate: what the command and the Python functions both call."""

import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from evaluators.errors import InputError
from islands.cluster.crew import InlineCrew
from islands.cluster.state import State
from islands.reports import write_report
from islands.runs import beginnings
from islands.runs.execute import execute, mark_unfinished
from islands.runs.findings import players
from islands.runs.folder import (
    UNSTARTED,
    claimed,
    describe,
    locked,
    read_description,
    read_settings,
    stored_plan,
    write_atomically,
    write_json,
)
from islands.runs.plan import Plan, make_plan
from islands.runs.stored import Run
from islands.runs.trials import Trials
from islands.runs.venue import Venue, hired, stoppable
from islands.runs.watcher import Watcher
from islands.settings.load import allow_only, changed
from islands.settings.model import Settings
from islands.settings.objects import Objects

#: What a stored run can change without becoming another run.
RESUME_KEYS = ("generations", "evaluators.count", "stop", "checkpoint", "timeout", "test", "report")
EVALUATE_KEYS = (
    "problem",
    "test",
    "seed",
    "gnp.epsilon",
    "gnp.alpha",
    "gnp.gamma",
    "rules.c",
    "rules.matching",
)


def run(settings: Settings, objects: Objects, out: Path, venue: Venue, watcher: Watcher) -> Run:
    started, plan = time.monotonic(), make_plan(settings, objects)
    state = beginnings.new_state(plan, watcher)
    return _run_new(plan, state, out, venue, watcher, started)


def resume(folder: Path, changes: Mapping[str, Any], objects: Objects, venue: Venue, watcher: Watcher) -> Run:
    started = time.monotonic()
    allow_only(changes, RESUME_KEYS, "resume")
    read_description(folder)
    with locked(folder):
        plan, state = reopen(folder, changes, objects, watcher)
        with stoppable(folder, watcher), hired(plan, venue, watcher) as crew:
            mark_unfinished(folder, plan, state)
            write_json(
                folder / "settings.json", changed(read_settings(folder), changes).model_dump(mode="json")
            )
            execute(plan, state, folder, crew, watcher, started)
        return finish(folder, watcher)


def replay(folder: Path, out: Path, objects: Objects, venue: Venue, watcher: Watcher) -> Run:
    started, original = time.monotonic(), Run(folder)
    plan = stored_plan(folder, {}, objects)
    state = beginnings.first_state(folder, plan)
    lived = original.history["island"].to_numpy()
    state.script = original.migration_log()
    state.goals = np.bincount(lived, minlength=plan.settings.islands.count).tolist()
    repeated = _run_new(plan, state, out, venue, watcher, started)
    if original.summary["status"] == repeated.summary["status"] == "finished":
        same = original.summary["digest"] == repeated.summary["digest"]
        watcher.say(
            f"The digest is that of {folder}."
            if same
            else f"The digest is NOT that of {folder}: has the code, or a version in its run.json, changed?"
        )
    return repeated


def evaluate(
    folder: Path, names: Sequence[str], changes: Mapping[str, Any], objects: Objects
) -> dict[str, Any]:
    """Test a stored run's controllers, perhaps on another problem of the same kind. It changes no file."""
    allow_only(changes, EVALUATE_KEYS, "evaluate")
    findings, plan = Run(folder).findings, stored_plan(folder, dict(changes), objects)
    if plan.settings.rules.c != read_settings(folder).rules.c:
        findings.c = {}
    trials = Trials(plan, InlineCrew())
    known = players(findings, trials)
    for name in names:
        if name not in known:
            raise InputError(f"{folder} has no controller {name!r}; it has: {', '.join(known)}")
    names = names or [name for name in known if not name.startswith("front-")]
    return {
        "score": plan.score,
        "test": {name: trials.summarise(trials.test(known[name]())) for name in names},
    }


def new_folder(name: str) -> Path:
    """`runs/NAME-DATE-TIME`, numbered on where runs start in the same second."""
    stem = f"{Path(name).stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (Path("runs", f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def create(folder: Path, plan: Plan, state: State) -> None:
    """Make a claimed, empty folder into a run that can be resumed."""
    write_atomically(folder / UNSTARTED, b"")
    beginnings.keep_first_state(folder, state)
    mark_unfinished(folder, plan, state)
    describe(folder, plan)
    (folder / UNSTARTED).unlink()


def reopen(
    folder: Path, changes: Mapping[str, Any], objects: Objects, watcher: Watcher
) -> tuple[Plan, State]:
    plan = stored_plan(folder, dict(changes), objects)
    state, generations = beginnings.last_state(folder, plan, watcher), plan.settings.generations
    if generations < max(state.reached):
        raise InputError(f"generations = {generations}: the run has already reached {max(state.reached)}")
    if state.script is not None and "generations" in changes and state.reached != state.goals:
        raise InputError(f"{folder} is an unfinished replay; finish it before changing `generations`")
    if state.script is None or "generations" in changes:
        state.script, state.goals = None, [generations] * len(state.goals)
    return plan, state


def finish(folder: Path, watcher: Watcher) -> Run:
    run = Run(folder)
    if run.settings.report:
        watcher.stage("writing the report")
        write_report(folder)
    return run


def _run_new(plan: Plan, state: State, out: Path, venue: Venue, watcher: Watcher, started: float) -> Run:
    with claimed(out):
        create(out, plan, state)
        with stoppable(out, watcher), hired(plan, venue, watcher) as crew:
            execute(plan, state, out, crew, watcher, started)
        return finish(out, watcher)
