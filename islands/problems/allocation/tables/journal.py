"""The finished batches of a build, on disk, so that a stopped build can go on."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from islands.evaluators.errors import InputError, RunError
from islands.storage.lock import sole_writer


class Journal:
    """JSON lines: the plan, then the rows of one batch on each."""

    def __init__(self, path: Path, plan: dict[str, Any]) -> None:
        self.path = path
        self.batches: dict[int, list[dict[str, Any]]] = {}
        stored = path.read_bytes() if path.exists() else b""
        whole = stored[: stored.rfind(b"\n") + 1]  # a kill can cut the last line short
        if not stored:
            self._append(plan)
            return
        try:
            earlier, *entries = map(json.loads, whole.splitlines())
            self.batches = {entry["batch"]: entry["rows"] for entry in entries}
            changed = [name for name, value in plan.items() if earlier[name] != json.loads(json.dumps(value))]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: damaged, or not from a build; move it away to start anew") from None
        if changed:
            raise InputError(
                f"{path}: the stopped build had other {', '.join(changed)}; "
                "repeat its command to go on, or delete this file to start anew"
            )
        os.truncate(path, len(whole))

    def add(self, batch: int, rows: list[dict[str, Any]]) -> None:
        self._append({"batch": batch, "rows": rows})
        self.batches[batch] = rows

    def _append(self, entry: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def sole_builder(out: Path) -> Iterator[None]:
    """Keep a second build from writing the same table."""
    lock_file = Path(f"{out}.lock")
    with sole_writer(out, lock_file):
        try:
            yield
        except OSError as error:  # a full disk, say
            raise RunError(f"{out}: the build stopped ({error}); run it again to go on") from None
        finally:
            if out.exists():  # from here on every build refuses, with or without the lock
                lock_file.unlink(missing_ok=True)
