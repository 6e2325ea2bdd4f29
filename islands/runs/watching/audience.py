"""All who follow one run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, cast

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.evolution.plan import Plan
from islands.results.folder import resume_command
from islands.results.run import Run
from islands.runs.watching.callback import Callback, Caller

#: On Ray, islands report this often to a callback. In one process they report every generation.
REPORT_SECONDS = 0.25


class Audience:
    """It stands for `watcher`, which alone is spoken to and can stop the run. `others` follow its course."""

    def __init__(self, watcher: Watcher, *others: Watcher) -> None:
        self.watcher, self._all = watcher, (*others, watcher)
        self.run: Run | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.watcher, name)

    def joined_by(self, other: Watcher) -> Watcher:
        return cast(Watcher, Audience(self.watcher, other, *self._all[:-1]))

    def opened(self, folder: str) -> None:
        for one in self._all:
            one.opened(folder)

    def begin(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        for one in self._all:
            one.begin(plan, state, baselines)

    def stage(self, name: str) -> None:
        for one in self._all:
            one.stage(name)

    def progress(self, state: State) -> None:
        for one in self._all:
            one.progress(state)

    def ended(self, run: Run) -> Run:
        self.run = run
        return run


@contextmanager
def watching(
    given: Watcher | None, progress: bool, callback: Callback | None = None, inline: bool = False
) -> Iterator[Audience]:
    """A callback's error interrupts the run, and is raised once that has ended."""
    if not (callback is None or callable(callback)):
        raise InputError(f"callback must be a function of one argument, not {type(callback).__name__}")
    with _display() if progress and not given else nullcontext(given or Watcher()) as watcher:
        callers = [] if callback is None else [Caller(callback, watcher)]
        if callers:
            watcher.report_seconds = 0 if inline else REPORT_SECONDS
        yield (audience := Audience(watcher, *callers))
    assert audience.run
    watcher.end(audience.run)
    for error in (caller.error for caller in callers if caller.error is not None):
        error.add_note(
            f"The run has kept its results so far. To go on: {resume_command(audience.run.folder)}"
        )
        raise error


def _display() -> AbstractContextManager[Watcher]:
    from islands.runs.watching.display import ScriptDisplay
    from islands.runs.watching.notebook import NotebookDisplay, in_notebook

    return NotebookDisplay() if in_notebook() else ScriptDisplay()
