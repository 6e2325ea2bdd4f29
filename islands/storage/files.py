"""Files that are written whole or not at all, and JSON."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from islands.evaluators.errors import InputError, RunError
from islands.evaluators.files import read_text

MAX_JSON_BYTES = 1 << 30


class WriteError(RunError):
    """The disk refused a write. What was there before is untouched."""


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise WriteError(f"cannot write {path}: {error.strerror}") from None


def sync_folder(folder: Path) -> None:
    """Make its new names outlast a power cut, where the file system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, to_json(content).encode() + b"\n")


def to_json(content: Any) -> str:
    """Strict JSON, which has no NaN: an undefined number is null."""
    plain = json.loads(json.dumps(content), parse_constant=lambda _: None)
    return json.dumps(plain, indent=1)


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_JSON_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
