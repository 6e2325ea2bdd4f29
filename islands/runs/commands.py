"""`run`, `resume`, `replay` and `evaluate`. The commands call these too, with a `watcher` that draws."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from islands.cluster.executor import InlineExecutor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher, interruptible
from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evolution.baselines import baseline_of
from islands.evolution.plan import Plan, make_plan
from islands.playback.recording import record
from islands.plugins.resolver import Objects, set_aside
from islands.reports import write_run_report
from islands.results import extension
from islands.results.catalogue import players
from islands.results.checkpoint import Checkpoints
from islands.results.folder import (
    EXTENSION,
    FORMAT,
    UNSTARTED,
    claimed,
    home_of,
    locked,
    read_description,
    read_settings,
    reporting,
    resume_command,
    summary_of,
)
from islands.results.held_out import HeldOut
from islands.results.run import Run
from islands.runs import initial_state
from islands.runs.backend import Backend, admit, started_on
from islands.runs.execute import execute, mark_unfinished
from islands.runs.identity import code_record, describe, stored_plan
from islands.runs.reopening import reopen
from islands.runs.watching.audience import Audience, watching
from islands.runs.watching.callback import Callback
from islands.runs.watching.interim import Scribe, keep_results_so_far
from islands.settings.live_code import in_use
from islands.settings.load import Source, allow_only, changed, load_settings
from islands.settings.model import ADJUSTABLE_KEYS, Settings
from islands.storage.files import write_atomically, write_json
from islands.storage.places import named, new_folder
from islands.storage.storage import Place, Storage, Stored, within, writable

Changes = Mapping[str, Any] | None

#: What a stored run can change without becoming another run.
RESUME_KEYS = (
    "generations",
    "evaluators",
    "stop",
    "checkpoint",
    "timeout",
    "test",
    "report",
    "baselines",
)
EVALUATE_KEYS = ("problem", "test", "seed", "baselines", *ADJUSTABLE_KEYS, "rules.c", "rules.matching")


@interruptible()
def run(
    source: Source = "tileworld-quick",
    set: Changes = None,
    *,
    environment: Environment | type[Environment] | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    inline: bool = False,
    address: str | None = None,
    callback: Callback | None = None,
    progress: bool = True,
    watcher: Watcher | None = None,
) -> Run:
    """Run a preset, a YAML file or a mapping of settings, with the keys in `set` changed.

    `environment` is your own problem. Your own policies can be given in `set` as functions.
    `callback` is given a `Progress` after each generation of each island, and ends evolution by returning
    True. `progress=False` shows nothing but warnings.
    """
    given = {key: one for key, one in {"problem.name": environment, "seed": seed}.items() if one is not None}
    plain, objects = set_aside({"source": source, "changes": {**(set or {}), **given}})
    settings, backend = load_settings(plain["source"], plain["changes"]), Backend(inline, address)
    with watching(watcher, progress, callback, inline) as audience, in_use(objects.values()):
        started, plan = time.monotonic(), make_plan(settings, objects)
        state = initial_state.new_state(plan, audience.watcher)
        admit(plan, backend)
        out = out or new_folder("run" if isinstance(source, Mapping) else str(source))
        return audience.ended(_run_new(plan, state, out, backend, audience, started))


@interruptible()
def resume(
    folder: Place,
    set: Changes = None,
    *,
    objects: Sequence[Any] = (),
    inline: bool = False,
    address: str | None = None,
    callback: Callback | None = None,
    progress: bool = True,
    watcher: Watcher | None = None,
) -> Run:
    """Go on from the last checkpoint. `objects` are any that the run was given from Python.

    Of an extension that is interrupted, it returns what that has so far.
    """
    started, changes = time.monotonic(), dict(set or {})
    backend = Backend(inline, address)
    allow_only(changes, RESUME_KEYS, "resume")
    with (
        watching(watcher, progress, callback, inline) as audience,
        in_use(objects),
        writable(folder, (watcher := audience.watcher).say) as storage,
    ):
        home = home_of(storage.folder / within(folder))
        read_description(home)
        with locked(home):
            extension.settle(home, storage.publish)
            if pending := extension.is_pending(home):
                watcher.say(f"Going on with the pending extension of {named(home)}.")
            folder = home / EXTENSION if pending else home
            plan, state, changes = reopen(folder, changes, _by_name(objects), watcher)
            settings = changed(read_settings(folder), changes)
            if not pending and _has_finished(home):
                _go_on(folder := extension.begin(home), plan, state, settings)
                storage.publish()
            try:
                _carry_out(plan, state, settings, storage, folder, backend, audience, started)
                if folder != home and _has_finished(folder):
                    with reporting(home):
                        extension.adopt(folder := home, storage.publish)
            finally:
                if extension.is_pending(home):
                    watcher.say(f"The extension is pending, and {named(home)} keeps its finished results.")
            return audience.ended(Run(storage, folder))


@interruptible()
def replay(
    folder: Place,
    out: str | Path,
    *,
    objects: Sequence[Any] = (),
    inline: bool = False,
    address: str | None = None,
    progress: bool = True,
    watcher: Watcher | None = None,
) -> Run:
    """Repeat a run from its migration log."""
    backend, started, original = Backend(inline, address), time.monotonic(), _opened(folder)
    if original.is_interim:
        raise InputError(
            f"{named(original.folder)} has not ended; if it was killed: {resume_command(original.folder)}"
        )
    folder = extension.results_of(original.folder)
    with watching(watcher, progress) as audience, in_use(objects):
        watcher = audience.watcher
        plan = stored_plan(folder, {}, _by_name(objects), watcher.say)
        state = initial_state.first_state(folder, plan)
        lived = original.history["island"].to_numpy()
        state.script, state.legs = original.migration_log(), original.legs()
        state.goals = np.bincount(lived, minlength=plan.settings.islands.count).tolist()
        admit(plan, backend)
        repeated = audience.ended(_run_new(plan, state, out, backend, audience, started))
    if original.summary["status"] == repeated.summary["status"] == "finished":
        same, name = original.summary["digest"] == repeated.summary["digest"], named(original.folder)
        watcher.say(
            f"The digest is that of {name}."
            if same
            else f"The digest is NOT that of {name}: has the code, or a version in its run.json, changed?"
        )
    return repeated


@interruptible()
def evaluate(
    folder: Place,
    controller: str | Sequence[str] | None = None,
    set: Changes = None,
    *,
    objects: Sequence[Any] = (),
) -> dict[str, Any]:
    """Test a stored run's controllers, perhaps on another problem of the same kind. It changes no file.

    The result has `score` and `test`, as the summary does.
    """
    names = [controller] if controller and isinstance(controller, str) else controller or ()
    allow_only(changes := dict(set or {}), EVALUATE_KEYS, "evaluate")
    run = _opened(folder)
    with in_use(objects):
        plan = stored_plan(extension.results_of(run.folder), changes, _by_name(objects))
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
        names = names or [name for name in known if not name.startswith("size-")]
        # The champion is always played, for the paired differences.
        tested = {name: known[name]() for name in dict.fromkeys([*known.keys() & {"champion"}, *names])}
        results = held_out.results(tested, {name: held_out.test(player) for name, player in tested.items()})
        return {
            "score": plan.score,
            "unseen": plan.problem.unseen,
            "test": {name: results[name] for name in names},
        }


def create(folder: Path, plan: Plan, state: State, readable: bool = False) -> None:
    """Make a claimed, empty folder into a run that can be resumed and, if `readable`, opened at once."""
    write_atomically(folder / UNSTARTED, b"")
    initial_state.keep_first_state(folder, state)
    mark_unfinished(folder, plan, state)
    if readable:
        keep_results_so_far(folder, plan, state, {})
    describe(folder, plan)
    (folder / UNSTARTED).unlink()


def _by_name(objects: Sequence[Any]) -> Objects:
    return set_aside(dict(enumerate(objects)))[1]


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
    write_json(
        folder / "run.json", description | {"format": FORMAT} | code_record(description, plan, state.reached)
    )
    write_json(folder / "settings.json", settings.model_dump(mode="json"))
    mark_unfinished(folder, plan, state)


def _run_new(
    plan: Plan, state: State, out: str | Path, backend: Backend, audience: Audience, started: float
) -> Run:
    with writable(out, audience.watcher.say) as storage, claimed(folder := storage.folder):
        create(folder, plan, state, readable=True)
        storage.publish()
        _carry_out(plan, state, None, storage, folder, backend, audience, started)
        return Run(storage)


def _carry_out(
    plan: Plan,
    state: State,
    changed_to: Settings | None,
    storage: Storage,
    folder: Path,
    backend: Backend,
    audience: Audience,
    started: float,
) -> None:
    def save(state: State) -> None:
        Checkpoints(folder).save(state)
        mark_unfinished(folder, plan, state)
        storage.changed(folder)

    watcher = audience.watcher
    audience.opened(named(folder))
    with started_on(plan, folder, backend, watcher) as executor:
        if changed_to:  # only now, so that a refusal leaves the folder as it was
            _go_on(folder, plan, state, changed_to)
        execute(
            plan, state, folder, executor, audience.joined_by(Scribe(folder, storage.changed)), started, save
        )
    record(folder, plan)
    if plan.settings.report:
        watcher.stage("writing the report")
        with reporting(folder):
            write_run_report(folder)
    else:  # an earlier one tells of other results
        (folder / "report.html").unlink(missing_ok=True)
