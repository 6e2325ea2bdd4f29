"""The Python functions. Each does what the command of its name does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from islands.cluster.watcher import Watcher, interruptible, log
from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.plugins.resolver import set_aside
from islands.reports import write_run_report
from islands.results.folder import is_sweep
from islands.results.run import Run
from islands.runs import commands
from islands.runs.commands import Venue
from islands.settings.load import Source, load_settings
from islands.storage.places import named
from islands.storage.storage import Place, fetched, within, writable
from islands.sweeps.stored import Sweep

Changes = Mapping[str, Any] | None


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
) -> Run:
    """Run a preset, a YAML file or a mapping of settings, with the keys in `set` changed.

    `environment` is your own problem. Your own policies can be given in `set` as functions.
    """
    given = {"problem.name": environment, "seed": seed}
    changes, objects = set_aside(
        {**(set or {}), **{key: value for key, value in given.items() if value is not None}}
    )
    if isinstance(source, Mapping):
        source, more = set_aside(source)
        objects |= more
    name = "run" if isinstance(source, Mapping) else str(source)
    return commands.run(load_settings(source, changes), objects, out, Venue(inline, address), Watcher(), name)


@interruptible()
def resume(
    folder: Run | str | Path,
    set: Changes = None,
    *,
    objects: Sequence[Any] = (),
    inline: bool = False,
    address: str | None = None,
) -> Run:
    """Go on from the last checkpoint. `objects` are any that the run was given from Python."""
    return commands.resume(folder, set or {}, _by_name(objects), Venue(inline, address), Watcher())


@interruptible()
def replay(
    folder: Run | str | Path,
    out: str | Path,
    *,
    objects: Sequence[Any] = (),
    inline: bool = False,
    address: str | None = None,
) -> Run:
    """Repeat a run from its migration log."""
    return commands.replay(folder, out, _by_name(objects), Venue(inline, address), Watcher())


@interruptible()
def evaluate(
    folder: Run | str | Path,
    controller: str | None = None,
    set: Changes = None,
    *,
    objects: Sequence[Any] = (),
) -> dict[str, Any]:
    """Test a stored run's controllers. The result has `score` and `test`, as the summary does."""
    return commands.evaluate(folder, [controller] if controller else [], set or {}, _by_name(objects))


def load(folder: str | Path) -> Run | Sweep:
    """Open a stored run or sweep. No code runs."""
    storage = fetched(folder)
    return Sweep(storage) if is_sweep(storage.folder) else Run(storage)


def report(folder: Place, figures: str | Sequence[str] = ()) -> Path | str:
    """Write `report.html` in the folder, and return its path, or its URI.

    `figures` may name `svg` and `pdf`: each figure is then also a file in the folder `figures`.
    """
    given = figures if isinstance(figures, str) else ",".join(figures)
    formats = dict.fromkeys(given.lower().replace(",", " ").split())
    if unknown := [one for one in formats if one not in ("svg", "pdf")]:
        raise InputError(f"--figures must be svg or pdf, not {unknown[0]!r}")
    from islands.sweeps.report import write_sweep_report

    with writable(folder, log.warning) as storage:
        inner = storage.folder / within(folder)
        page = (write_sweep_report if is_sweep(inner) else write_run_report)(inner, list(formats))
    return page if isinstance(storage.place, Path) else named(page)


def _by_name(objects: Sequence[Any]) -> dict[str, Any]:
    return set_aside(dict(enumerate(objects)))[1]
