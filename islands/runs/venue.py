"""Where a run works, and how it is stopped there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evaluators.errors import InputError
from islands.cluster.crew import Crew, InlineCrew
from islands.cluster.session import ray_session
from islands.runs.folder import resume_command
from islands.runs.plan import Plan
from islands.runs.watcher import Watcher, stop_on_signals


@dataclass(frozen=True)
class Venue:
    """Where to work: in this process, on a cluster, or else on a Ray of the run's own."""

    inline: bool = False
    address: str | None = None

    def __post_init__(self) -> None:
        if self.inline and self.address:
            raise InputError("--inline and --address exclude each other")


@contextmanager
def hired(plan: Plan, venue: Venue, watcher: Watcher) -> Iterator[Crew]:
    for note in plan.problem.notes:
        watcher.say(note)
    watcher.stage("starting (a first run also compiles)")
    if venue.inline:
        yield InlineCrew()
        return
    with ray_session(venue.address):
        from islands.cluster.actors import ActorCrew

        crew = ActorCrew(lasting=False)
        try:
            crew.hire(plan.settings)
            yield crew
        finally:
            watcher.closing = True
            crew.dismiss()


@contextmanager
def stoppable(folder: Path, watcher: Watcher) -> Iterator[None]:
    try:
        with stop_on_signals(watcher):
            yield
    except KeyboardInterrupt:
        watcher.say(f"Quit. To go on from the last checkpoint: {resume_command(folder)}")
        raise
