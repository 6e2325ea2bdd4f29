"""The Python functions that take a run or a sweep alike."""

from collections.abc import Sequence
from pathlib import Path

from islands.cluster.watcher import log
from islands.evaluators.errors import InputError
from islands.reports import write_run_report
from islands.results.folder import is_sweep
from islands.results.run import Run
from islands.storage.places import named
from islands.storage.storage import Place, fetched, within, writable
from islands.sweeps.stored import Sweep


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
