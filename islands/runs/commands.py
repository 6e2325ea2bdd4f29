"""Run, resume, replay and evaluate: what the command and the Python functions both call."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from islands.cluster.executor import InlineExecutor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.evolution.baselines import baseline_of
from islands.evolution.plan import Plan, make_plan
from islands.plugins.resolver import Objects
from islands.reports import write_run_report
from islands.results import extension
from islands.results.catalogue import players
from islands.results.checkpoint import Checkpoints
from islands.results.folder import (
    EXTENSION,
    UNSTARTED,
    claimed,
    home_of,
    locked,
    read_description,
    read_settings,
    summary_of,
)
from islands.results.held_out import HeldOut
from islands.results.run import Run
from islands.runs import initial_state as beginnings
from islands.runs.execute import execute, mark_unfinished
from islands.runs.identity import code_record, describe, stored_plan
from islands.runs.venue import Venue, admit, started_on, stoppable
from islands.settings.live_code import in_use
from islands.settings.load import allow_only, changed
from islands.settings.model import ADJUSTABLE_KEYS, Settings
from islands.storage.files import write_atomically, write_json
from islands.storage.places import named, new_folder
from islands.storage.storage import Place, Storage, Stored, within, writable

#: What a stored run can change without becoming another run.
RESUME_KEYS = (
    "generations",
    "evaluators.count",
    "stop",
    "checkpoint",
    "timeout",
    "test",
    "report",
    "baselines",
)
EVALUATE_KEYS = ("problem", "test", "seed", "baselines", *ADJUSTABLE_KEYS, "rules.c", "rules.matching")


def run(
    settings: Settings,
    objects: Objects,
    out: str | Path | None,
    venue: Venue,
    watcher: Watcher,
    name: str = "run",
) -> Run:
    """Without `out`, it gets a new folder that is called after `name`."""
    with in_use(objects.values()):
        started, plan = time.monotonic(), make_plan(settings, objects)
        state = beginnings.new_state(plan, watcher)
        admit(plan, venue)
        return _run_new(plan, state, out or new_folder(name), venue, watcher, started)


def resume(place: Place, changes: Mapping[str, Any], objects: Objects, venue: Venue, watcher: Watcher) -> Run:
    """Of an extension that is interrupted, it returns what that has so far."""
    started = time.monotonic()
    allow_only(changes, RESUME_KEYS, "resume")
    with in_use(objects.values()), writable(place, watcher.say) as storage:
        home = home_of(storage.folder / within(place))
        read_description(home)
        with locked(home):
            extension.settle(home, storage.publish)
            if pending := extension.is_pending(home):
                watcher.say(f"Going on with the pending extension of {named(home)}.")
            folder = home / EXTENSION if pending else home
            plan, state = reopen(folder, changes, objects, watcher)
            settings = changed(read_settings(folder), changes)
            if not pending and _has_finished(home):
                _go_on(folder := extension.begin(home), plan, state, settings)
                storage.publish()
            try:
                with stoppable(folder, watcher), started_on(plan, venue, watcher) as executor:
                    _go_on(folder, plan, state, settings)
                    execute(
                        plan, state, folder, executor, watcher, started, partial(_save, storage, folder, plan)
                    )
                finish(folder, watcher)
                if folder != home and _has_finished(folder):
                    extension.adopt(folder := home, storage.publish)
            finally:
                if extension.is_pending(home):
                    watcher.say(f"The extension is pending, and {named(home)} keeps its finished results.")
            return Run(storage, folder)


def replay(place: Place, out: str | Path, objects: Objects, venue: Venue, watcher: Watcher) -> Run:
    started, original = time.monotonic(), _opened(place)
    folder = extension.results_of(original.folder)
    with in_use(objects.values()):
        plan = stored_plan(folder, {}, objects, watcher.say)
        state = beginnings.first_state(folder, plan)
        lived = original.history["island"].to_numpy()
        state.script = original.migration_log()
        state.goals = np.bincount(lived, minlength=plan.settings.islands.count).tolist()
        admit(plan, venue)
        repeated = _run_new(plan, state, out, venue, watcher, started)
    if original.summary["status"] == repeated.summary["status"] == "finished":
        same, name = original.summary["digest"] == repeated.summary["digest"], named(original.folder)
        watcher.say(
            f"The digest is that of {name}."
            if same
            else f"The digest is NOT that of {name}: has the code, or a version in its run.json, changed?"
        )
    return repeated


def evaluate(
    place: Place, names: Sequence[str], changes: Mapping[str, Any], objects: Objects
) -> dict[str, Any]:
    """Test a stored run's controllers, perhaps on another problem of the same kind. It changes no file."""
    allow_only(changes, EVALUATE_KEYS, "evaluate")
    run = _opened(place)
    with in_use(objects.values()):
        plan = stored_plan(extension.results_of(run.folder), dict(changes), objects)
        if plan.settings.rules.c != run.settings.rules.c:
            run.findings.c = {}
        held_out = HeldOut(plan, InlineExecutor())
        known = players(run.findings, held_out)
        for name in (name for name in names if name not in known):
            try:
                known[name] = partial(held_out.tuned, baseline_of(name, plan.settings, plan.spaces, {}))
            except InputError as error:
                listed = ", ".join(one for one in known if not one.startswith("front-"))
                raise InputError(
                    f"{named(run.folder)} has no controller {name[:80]!r}; it has: {listed}. "
                    f"As a formula: {error}"
                ) from None
        names = names or list(known)
        # The champion is always played, for the paired differences.
        tested = {name: known[name]() for name in dict.fromkeys([*known.keys() & {"champion"}, *names])}
        results = held_out.results(tested, {name: held_out.test(player) for name, player in tested.items()})
        return {
            "score": plan.score,
            "unseen": plan.problem.unseen,
            "test": {name: results[name] for name in names},
        }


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
    plan = stored_plan(folder, dict(changes), objects, watcher.say)
    state, generations = beginnings.last_state(folder, plan, watcher), plan.settings.generations
    if generations < max(state.reached):
        raise InputError(f"generations = {generations}: the run has already reached {max(state.reached)}")
    if state.script is not None and "generations" in changes and state.reached != state.goals:
        raise InputError(f"{folder} is an unfinished replay; finish it before changing `generations`")
    if state.script is None or "generations" in changes:
        state.script, state.goals = None, [generations] * len(state.goals)
    return plan, state


def finish(folder: Path, watcher: Watcher) -> None:
    if read_settings(folder).report:
        watcher.stage("writing the report")
        write_run_report(folder)
    else:  # an earlier one tells of other results
        (folder / "report.html").unlink(missing_ok=True)


def _opened(place: Place) -> Run:
    """As its folder is now."""
    return Run(place.storage, place.folder) if isinstance(place, Stored) else Run(place)


def _has_finished(folder: Path) -> bool:
    with suppress(InputError):  # a damaged summary is written anew
        return summary_of(folder)["status"] == "finished"
    return False


def _go_on(folder: Path, plan: Plan, state: State, settings: Settings) -> None:
    """Record with what a stored run goes on."""
    description = read_description(folder)
    write_json(folder / "run.json", description | code_record(description, plan, state.reached))
    write_json(folder / "settings.json", settings.model_dump(mode="json"))
    mark_unfinished(folder, plan, state)


def _save(storage: Storage, folder: Path, plan: Plan, state: State) -> None:
    Checkpoints(folder).save(state)
    mark_unfinished(folder, plan, state)
    storage.changed(folder)


def _run_new(
    plan: Plan, state: State, out: str | Path, venue: Venue, watcher: Watcher, started: float
) -> Run:
    with writable(out, watcher.say) as storage, claimed(folder := storage.folder):
        create(folder, plan, state)
        storage.publish()
        with stoppable(folder, watcher), started_on(plan, venue, watcher) as executor:
            execute(plan, state, folder, executor, watcher, started, partial(_save, storage, folder, plan))
        finish(folder, watcher)
        return Run(storage)
