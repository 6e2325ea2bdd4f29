"""Runs a sweep: what the command, the driver script and the Python function all call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from islands.cluster.head import launched_nodes, wait_for_nodes
from islands.cluster.session import ray_session
from islands.cluster.watcher import stop_on_signals
from islands.evaluators.errors import InputError
from islands.plugins.resolver import Objects
from islands.results.folder import is_sweep, locked
from islands.runs.venue import Venue, admit
from islands.settings.live_code import in_use
from islands.storage.places import make_folder, named, new_folder
from islands.storage.storage import writable
from islands.sweeps import results
from islands.sweeps.design import Design
from islands.sweeps.inline import work_inline
from islands.sweeps.jobs import jobs_left, make_plans
from islands.sweeps.ledger import Ledger, SweepWatcher
from islands.sweeps.report import write_sweep_report
from islands.sweeps.stored import Sweep, read_description


def sweep(
    design: Design,
    objects: Objects,
    out: str | Path | None,
    venue: Venue,
    watcher: SweepWatcher,
    name: str = "sweep",
) -> Sweep:
    """Without `out`, it gets a new folder that is called after `name`."""
    with in_use(objects.values()):
        started, plans = time.monotonic(), make_plans(design, objects, watcher)
        if not venue.address:  # a cluster is asked once its machines have joined
            for plan in plans.values():
                admit(plan, venue, design.spread_from)
        with writable(out or new_folder(name), watcher.say) as storage, _held(folder := storage.folder):
            jobs = jobs_left(design, plans, folder)
            results.describe(folder, design, len(jobs))
            storage.publish()
            for note in dict.fromkeys(note for job in jobs for note in job.plan.problem.notes):
                watcher.say(note)
            watcher.stage(f"{len(jobs):,} of {design.runs:,} runs to do")
            with stop_on_signals(watcher):
                began, ended = _work(Ledger(jobs, design.runs, watcher, storage.changed), design, venue)
                results.tabulate(folder, watcher.say, {"startup": began - started, "runs": ended - began})
            storage.publish()
            if design.report and not watcher.interrupted:
                watcher.stage("writing the report")
                write_sweep_report(folder)
    return Sweep(storage)


def _work(ledger: Ledger, design: Design, venue: Venue) -> tuple[float, float]:
    """Returns when the first run began and the last one ended."""
    if venue.inline or not ledger.waiting:
        work_inline(ledger)
        return ledger.began, time.monotonic()
    with ray_session(venue.address):
        from islands.sweeps.dispatch import Dispatcher

        if venue.address:
            wait_for_nodes(
                design.nodes or (launched_nodes() if venue.address == "auto" else 1), ledger.watcher
            )
            for plan in {job.condition: job.plan for job in ledger.waiting}.values():
                admit(plan, venue, design.spread_from)
        Dispatcher(ledger, design.parallel, elastic=bool(venue.address)).work()
        return ledger.began, time.monotonic()


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    make_folder(folder)
    if is_sweep(folder):
        read_description(folder)
    elif any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError(f"{named(folder)} already exists, holds no sweep, and is never overwritten")
    with locked(folder):
        yield
