"""The run folder: claiming it, writing into it safely, and what identifies the run in it."""

import math
import shlex
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Output, Spaces
from islands.settings.load import validate
from islands.settings.model import Settings
from islands.storage.files import WriteError, read_json, write_json
from islands.storage.lock import sole_writer
from islands.storage.places import locate, make_folder, named

FORMAT = 2
LOCK, SUMMARY, EXTENSION = ".lock", "summary.json", "pending-extension"
SWEEP = "sweep.json"  # marks a sweep's folder
UNSTARTED = ".unstarted"  # marks a folder that a run began to fill, until it can be resumed


def home_of(folder: Path) -> Path:
    """The run's own folder, given that or its extension's."""
    return folder.parent if folder.name == EXTENSION and (folder.parent / "run.json").exists() else folder


def resume_command(folder: Path) -> str:
    return f"islands resume {shlex.quote(named(home_of(folder)))}"


def summary_of(folder: Path) -> dict[str, Any]:
    file = folder / SUMMARY
    summary = read_json(file) if file.exists() else {"status": "waiting"}
    if not isinstance(summary, dict) or "status" not in summary:
        raise InputError(f"{file} is damaged: it has no status")
    return summary


def mark_failed(folder: Path, error: str) -> None:
    """The rest of the summary still tells of the last checkpoint."""
    write_json(folder / SUMMARY, summary_of(folder) | {"status": "failed", "error": error})


def locked(folder: Path) -> AbstractContextManager[None]:
    return sole_writer(folder, folder / LOCK)


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    """Pages are made one at a time, so that one of a run under way never replaces the run's own last."""
    lock = FileLock(folder / ".report.lock")
    try:
        lock.acquire(poll_interval=0.001)  # or a reader's loop would keep the run waiting
    except OSError as error:
        raise WriteError(f"cannot write into {named(folder)}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a folder for a new run, and hold its lock."""

    def refuse_unless_empty() -> None:
        names = {file.name for file in folder.iterdir()} - {LOCK}
        if "run.json" in names or (names and UNSTARTED not in names):
            hint = f"; `{resume_command(folder)}` goes on with its run" if "run.json" in names else ""
            raise InputError(f"{named(folder)} already exists and is never overwritten{hint}")

    make_folder(folder)
    if not (folder / LOCK).exists():  # leave no lock file in a folder that is not ours
        refuse_unless_empty()
    with locked(folder):
        refuse_unless_empty()
        shutil.rmtree(folder / "inputs", ignore_errors=True)  # those of a run that never started
        yield


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        if (folder / UNSTARTED).exists():
            raise InputError(f"the run in {folder} never started; run it again, with the same --out")
        raise InputError(f"{named(folder)} is not a run folder: it has no run.json")
    return read_versioned(folder / "run.json")


def read_versioned(file: Path) -> dict[str, Any]:
    """A run's or a sweep's description, if this version knows its format."""
    description = read_json(file)
    found = description.get("format") if isinstance(description, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(f"{file} has format {found}, newer than this version's {FORMAT}; upgrade islands")
    if found not in range(1, FORMAT + 1):
        raise InputError(f"{file} is damaged: it names no known format")
    return description


def read_settings(folder: Path) -> Settings:
    return validate(read_json(folder / "settings.json"), str(folder / "settings.json"))


def read_spaces(description: dict[str, Any]) -> Spaces:
    spaces = description["senses"]
    cuts = [(which, value) for which, value in spaces["cuts"]]
    if not all(which in range(len(spaces["measurements"])) and math.isfinite(value) for which, value in cuts):
        raise InputError("run.json is damaged: a cut names no measurement")
    return Spaces(**spaces | {"cuts": cuts, "outputs": [Output(*one) for one in spaces.get("outputs", ())]})


def is_sweep(folder: str | Path) -> bool:
    return isinstance(found := locate(folder), Path) and (found / SWEEP).is_file()
