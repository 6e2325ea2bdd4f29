"""A finished run goes on in a folder within its own, so that its results stay until finished ones come.

One write replaces them: that of the extension's summary over the run's. While the two summaries are the same,
the results are read from the extension, and its other files are copied up. Without a summary it is litter.
"""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from islands.results.checkpoint import Checkpoints
from islands.results.folder import EXTENSION, SUMMARY
from islands.storage.files import sync_folder, write_atomically


def results_of(folder: Path) -> Path:
    """The folder whose files belong with the run's summary."""
    with suppress(OSError):
        if (folder / EXTENSION / SUMMARY).read_bytes() == (folder / SUMMARY).read_bytes():
            return folder / EXTENSION
    return folder


def is_pending(folder: Path) -> bool:
    return (folder / EXTENSION / SUMMARY).exists() and results_of(folder) == folder


def begin(folder: Path) -> Path:
    """Copy what the run goes on from. The extension is pending once it has been given a summary."""
    files = [folder / "run.json", *folder.glob("inputs/[!.]*"), *Checkpoints(folder).files()]
    _copy(files, folder, folder / EXTENSION)
    return folder / EXTENSION


def adopt(folder: Path, publish: Callable[[], None]) -> None:
    """Make a finished extension's results the run's. `publish` gives a URI each step before the next."""
    sync_folder(folder / EXTENSION)
    publish()
    _copy([folder / EXTENSION / SUMMARY], folder / EXTENSION, folder)
    settle(folder, publish)


def settle(folder: Path, publish: Callable[[], None]) -> None:
    """Leave no extension but a pending one. It can be cut short anywhere, and done again."""
    extension = folder / EXTENSION
    if results_of(folder) == extension:
        publish()
        checkpoints = Checkpoints(extension).files()
        _copy([*extension.glob("[!.]*.*"), *checkpoints], extension, folder)
        for file in Checkpoints(folder).files():
            if extension / file.relative_to(folder) not in checkpoints:
                file.unlink()
        if not (extension / "report.html").exists():  # the earlier one tells of other results
            (folder / "report.html").unlink(missing_ok=True)
        publish()
        (extension / SUMMARY).unlink()
        sync_folder(extension)
        publish()
    if not is_pending(folder):
        shutil.rmtree(extension, ignore_errors=True)


def _copy(files: list[Path], source: Path, target: Path) -> None:
    copies = {target / file.relative_to(source): file for file in files}
    for copy, file in copies.items():
        write_atomically(copy, file.read_bytes())
    for folder in {copy.parent for copy in copies}:
        sync_folder(folder)
