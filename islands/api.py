"""The Python functions that take a run or a sweep alike."""

import json
from collections.abc import Sequence
from pathlib import Path

from islands.evaluators.errors import InputError, RunError
from islands.reports import write_run_report
from islands.results.folder import SUMMARY, is_sweep, read_description, reporting
from islands.results.run import Run
from islands.storage.files import read_json
from islands.storage.places import named
from islands.storage.storage import Place, Storage, Stored, fetched, within
from islands.sweeps.stored import Sweep


def load(folder: Place) -> Run | Sweep:
    """Open a stored run or sweep, as it is now. No code runs."""
    storage, inner = _fetched(folder)
    return Sweep(storage) if is_sweep(inner) else Run(storage, inner)


def report(folder: Place, figures: str | Sequence[str] = ()) -> Path | str:
    """Write `report.html` in the folder, and return its path, or its URI.

    `figures` may name `svg` and `pdf`: each figure is then also a file in the folder `figures`.
    """
    given = figures if isinstance(figures, str) else ",".join(figures)
    formats = dict.fromkeys(given.lower().replace(",", " ").split())
    if unknown := [one for one in formats if one not in ("svg", "pdf")]:
        raise InputError(f"--figures must be svg or pdf, not {unknown[0]!r}")
    from islands.sweeps.report import write_sweep_report

    while True:
        storage, inner = _fetched(folder)
        if is_sweep(inner):
            write = write_sweep_report
        else:
            write = write_run_report
            read_description(inner)  # so as to leave no lock in a folder that is not a run's
        with reporting(inner):
            page = write(inner, list(formats))
        if isinstance(storage.place, Path):
            return page
        figures_made = [file for ending in formats for file in inner.glob(f"figures/*.{ending}")]
        if _sent(storage, [*figures_made, page], inner / SUMMARY):
            return named(page)


def _fetched(place: Place) -> tuple[Storage, Path]:
    """Its storage, and its folder there."""
    storage = fetched(place.storage.place if isinstance(place, Stored) else place)
    return storage, storage.folder / within(place)


def _sent(storage: Storage, made: list[Path], summary: Path) -> bool:
    """Put files at a URI, which a driver may hold. False if it ended meanwhile, so that they are stale."""
    from islands.storage.mirror import connect, put

    files, root = connect(storage.place)

    def remote(file: Path) -> str:
        return f"{root.rstrip('/')}/{file.relative_to(storage.folder).as_posix()}"

    try:
        for file in made:
            put(files, remote(file), file.read_bytes())
        with files.open_input_stream(remote(summary), compression=None) as source:
            now, before = json.loads(source.read()), read_json(summary)
    except OSError as error:
        why = str(error).replace(str(storage.place), named(storage.folder))
        raise RunError(f"cannot write to {named(storage.folder)}: {why}") from None
    return all(now.get(key) == before.get(key) for key in ("status", "digest"))
