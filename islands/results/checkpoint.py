"""Checkpoint files: a line with a checksum, then a zip of one JSON document and its arrays."""

import hashlib
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from islands.cluster.state import State
from islands.evaluators.errors import InputError
from islands.storage.files import sync_folder, write_atomically

_MAGIC = b"islands-checkpoint sha256="


class Checkpoints:
    """The newest two of a run."""

    def __init__(self, run: Path) -> None:
        self.folder = run / "checkpoints"

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]" * 8 + ".ckpt"))

    def save(self, state: State) -> None:
        older = self.files()
        number = int(older[-1].stem) + 1 if older else 1
        write_atomically(self.folder / f"{number:08}.ckpt", encode(state))
        sync_folder(self.folder)
        for file in older[:-1]:
            file.unlink()

    def load(self, say: Callable[[str], None]) -> tuple[State | None, list[Path]]:
        """The newest whole checkpoint, or None for the run's start, and the damaged ones that are newer."""
        state, damaged, instead = None, [], "the start of the run"
        for file in reversed(self.files()):
            try:
                state, instead = decode(file.read_bytes()), f"the checkpoint before it, {file.name}"
                break
            except OSError as error:
                raise InputError(f"cannot read {file}: {error.strerror}") from None
            except ValueError:
                damaged.append(file)
        if state is None and damaged and int(damaged[-1].stem) > 1:
            raise InputError(
                f"every checkpoint in {self.folder} is damaged (truncated or altered). "
                "Restore one from a backup, or delete them to run again from the start."
            )
        for file in damaged:
            say(f"{file} is damaged (truncated or altered); falling back to {instead}.")
        return state, damaged


def encode(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays[name := str(len(arrays))] = array
        return {"array": name}

    document = json.dumps(state.to_data(), default=set_aside).encode()
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, state=np.frombuffer(document, np.uint8), **arrays)
    return _heading(file.getbuffer()) + b"\n" + file.getbuffer()


def decode(content: bytes) -> State:
    heading, _, payload = content.partition(b"\n")
    if heading != _heading(payload):
        raise ValueError("the checksum does not match")
    try:
        with np.load(io.BytesIO(payload), allow_pickle=False) as arrays:
            fetch = lambda item: arrays[item["array"]] if item.keys() == {"array"} else item  # noqa: E731
            return State.from_data(json.loads(arrays["state"].tobytes(), object_hook=fetch))
    except (BadZipFile, EOFError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"it holds no run: {error}") from None


def _heading(payload: Any) -> bytes:
    return _MAGIC + hashlib.sha256(payload).hexdigest().encode()
