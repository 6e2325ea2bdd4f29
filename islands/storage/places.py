"""What a path or URI that a user gives stands for."""

import os
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from islands.evaluators.errors import InputError

#: By the folder that holds a copy of it, each URI as it may be shown.
COPIES: dict[Path, str] = {}


def in_job() -> bool:
    """Whether `ray job submit` started this process."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def locate(given: str | os.PathLike[str], writing: bool = False) -> Path | str:
    """A path on this machine, or else a URI."""
    # Path makes one slash of those after a scheme.
    text = re.sub(
        r"^([a-zA-Z][\w+.-]+):/(?!/)", r"\1://", re.sub(r"^file:/(?!/)", "file:///", os.fspath(given))
    )
    if text.startswith("file://"):
        from pyarrow import fs

        try:
            return Path(fs.FileSystem.from_uri(text)[1])
        except (OSError, ValueError) as error:
            raise InputError(f"{text}: {error}") from None
    if re.match(r"[a-zA-Z][\w+.-]*://", text):
        return text
    path = Path(os.path.expanduser(text))
    if str(path).startswith("~"):  # as ./~ gives, which must not be expanded next time
        path = path.absolute()
    # Ray deletes a job's working folder after it, so there only what was uploaded is looked for in it.
    return Path.home() / path if in_job() and (writing or not path.exists()) else path


def local_path(given: str | Path, writing: bool = False) -> Path:
    if isinstance(place := locate(given, writing), str):
        raise InputError(f"{without_secrets(place)}: give a file on this machine, not a URI")
    return place


def new_folder(name: str) -> Path:
    """Make `runs/NAME-DATE-TIME`, numbered on where runs start in the same second."""
    parent = make_folder(local_path("runs", writing=True))
    stem, numbers = f"{Path(name).stem}-{time.strftime('%Y%m%d-%H%M%S')}", count(2)
    folder = parent / stem
    while True:
        with suppress(FileExistsError):
            return make_folder(folder, exist_ok=False)
        folder = parent / f"{stem}-{next(numbers)}"


def make_folder(folder: Path, exist_ok: bool = True) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=exist_ok)
    except OSError as error:
        if isinstance(error, FileExistsError) and not exist_ok:
            raise
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    return folder


def named(path: Path) -> str:
    """As the user knows it."""
    for copy in (path, *path.parents):
        if copy in COPIES:
            return "/".join([COPIES[copy], *path.relative_to(copy).parts])
    return str(path)


def without_secrets(uri: str) -> str:
    """A URI may hold a key, before its host or after a question mark."""
    return re.sub(r"(?<=://).*@|\?.*", "", uri) if "://" in uri else uri
