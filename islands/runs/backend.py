"""Where a run works, and how it is stopped there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from islands.cluster.capacity import cores, evaluator_count, free_memory, require_memory
from islands.cluster.executor import Executor, InlineExecutor
from islands.cluster.session import ray_is_running, ray_session
from islands.cluster.watcher import RayDiedError, Watcher, stop_on_signals
from islands.evaluators.errors import InputError, RunError
from islands.evolution.plan import Plan
from islands.results.folder import mark_failed, resume_command, summary_of


@dataclass(frozen=True)
class Backend:
    """Where to work: in this process, on a cluster, or else on a Ray of the run's own."""

    inline: bool = False
    address: str | None = None

    def __post_init__(self) -> None:
        if self.inline and self.address:
            raise InputError("--inline and --address exclude each other")


def admit(plan: Plan, backend: Backend, spread_from: float = 0) -> None:
    """Refuse a run that cannot fit in memory. With fewer CPUs than `spread_from`, it has no actors."""
    if not backend.inline and (backend.address or ray_is_running()):
        with ray_session(backend.address):
            from islands.cluster.actors import require_cluster_memory

            require_cluster_memory(plan, spread_from)
    else:
        actors = not backend.inline and cores() >= spread_from
        require_memory(plan, evaluator_count(plan.settings, cores()) if actors else None, free_memory())


@contextmanager
def started_on(plan: Plan, folder: Path, backend: Backend, watcher: Watcher) -> Iterator[Executor]:
    """The executor for the run in `folder`. Meanwhile a signal asks the run to stop."""
    farewell = f"To go on from the last checkpoint: {resume_command(folder)}"
    try:
        with stop_on_signals(watcher, farewell), _executor(plan, backend, watcher) as executor:
            yield executor
    except RayDiedError as error:
        with suppress(InputError, RunError):
            if summary_of(folder)["status"] == "interrupted":
                mark_failed(folder, str(error))
        raise


@contextmanager
def _executor(plan: Plan, backend: Backend, watcher: Watcher) -> Iterator[Executor]:
    if not backend.address:  # a cluster is asked once it is joined
        admit(plan, backend)
    for note in plan.problem.notes:
        watcher.say(note)
    watcher.stage("starting (a first run also compiles)")
    if backend.inline:
        yield InlineExecutor()
        return
    with ray_session(backend.address):
        from islands.cluster.actors import ActorExecutor, require_cluster_memory

        if backend.address:
            require_cluster_memory(plan)
        executor = ActorExecutor(lasting=False, elastic=bool(backend.address))
        try:
            executor.start(plan.settings, watcher=watcher)
            yield executor
        finally:
            watcher.closing = True
            executor.stop()
