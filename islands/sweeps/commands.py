"""`sweep`. The command and the driver script call it too, with a `watcher` that draws."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from islands.cluster.head import launched_nodes, wait_for_nodes
from islands.cluster.session import ray_session
from islands.cluster.watcher import Watcher, interruptible, stop_on_signals
from islands.evaluators.errors import InputError
from islands.plugins.resolver import set_aside
from islands.results.folder import SWEEP, is_sweep, locked, read_versioned
from islands.runs.backend import Backend, admit
from islands.settings.live_code import in_use
from islands.settings.load import Source
from islands.storage.places import make_folder, named, new_folder
from islands.storage.storage import writable
from islands.sweeps import results
from islands.sweeps.design import Design, load_design
from islands.sweeps.job_queue import JobQueue
from islands.sweeps.jobs import jobs_left, make_plans
from islands.sweeps.report import write_sweep_report
from islands.sweeps.stored import Sweep


@interruptible()
def sweep(
    source: Source,
    set: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    inline: bool = False,
    address: str | None = None,
    watcher: Watcher | None = None,
) -> Sweep:
    """Run a sweep's preset, YAML file or mapping, or go on with the one in `out`.

    `set` changes the sweep's own keys, such as `seeds`, or a run's key in every condition.
    Your own environments and functions can stand wherever a run's settings take their names.
    """
    plain, objects = set_aside({"source": source, "changes": set or {}})
    design = load_design(plain["source"], plain["changes"])
    backend, watcher = Backend(inline, address), watcher or Watcher()
    with in_use(objects.values()):
        started, plans = time.monotonic(), make_plans(design, objects, watcher)
        if not backend.address:  # a cluster is asked once its machines have joined
            for plan in plans.values():
                admit(plan, backend, design.spread_from)
        out = out or new_folder("sweep" if isinstance(source, Mapping) else str(source))
        with writable(out, watcher.say) as storage, locked(folder := _claim(storage.folder)):
            jobs = jobs_left(design, plans, folder)
            results.describe(folder, design, len(jobs))
            storage.publish()
            for note in dict.fromkeys(note for job in jobs for note in job.plan.problem.notes):
                watcher.say(note)
            watcher.stage(f"{len(jobs):,} of {design.runs:,} runs to do")
            with stop_on_signals(watcher):
                began, ended = _work(JobQueue(jobs, design.runs, watcher, storage.changed), design, backend)
                results.tabulate(folder, watcher.say, {"startup": began - started, "runs": ended - began})
            storage.publish()
            if design.report and not watcher.interrupted:
                watcher.stage("writing the report")
                write_sweep_report(folder)
    return Sweep(storage)


def _work(queue: JobQueue, design: Design, backend: Backend) -> tuple[float, float]:
    """Returns when the first run began and the last one ended."""
    if backend.inline or not queue.waiting:
        queue.work_inline()
        return queue.began, time.monotonic()
    with ray_session(backend.address):
        from islands.cluster.actors import require_cluster_memory
        from islands.sweeps.dispatch import Dispatcher

        if backend.address:
            nodes = design.nodes or (launched_nodes() if backend.address == "auto" else 1)
            wait_for_nodes(nodes, queue.watcher)
            for plan in {job.condition: job.plan for job in queue.waiting}.values():
                require_cluster_memory(plan, design.spread_from)
        Dispatcher(queue, design.parallel, elastic=bool(backend.address)).work()
        return queue.began, time.monotonic()


def _claim(folder: Path) -> Path:
    """It must be new, empty or a sweep's."""
    make_folder(folder)
    if is_sweep(folder):
        read_versioned(folder / SWEEP)
    elif any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError(f"{named(folder)} already exists, holds no sweep, and is never overwritten")
    return folder
