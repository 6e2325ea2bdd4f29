"""The Python functions. Each does what the command of its name does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluators.environment import Environment
from islands.runs import commands
from islands.runs.commands import Venue
from islands.runs.outlet import fetched
from islands.runs.stored import Run
from islands.runs.watcher import Watcher, interruptible
from islands.settings.load import Source, load_settings
from islands.settings.objects import set_aside
from islands.sweeps.stored import Sweep, is_sweep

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
    outlet = fetched(folder)
    return Sweep(outlet) if is_sweep(outlet.folder) else Run(outlet)


def _by_name(objects: Sequence[Any]) -> dict[str, Any]:
    return set_aside(dict(enumerate(objects)))[1]
