"""Temporary folders that do not pile up, even when their processes are killed."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK = "islands-", ".in-use"
#: Ray keeps sockets in here, and a socket's path is limited to 103 bytes.
LONGEST_PARENT = 18


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that only this user can read. It also removes those whose processes have gone."""
    parent = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    if os.name == "posix" and (len(os.fsencode(parent)) > LONGEST_PARENT or not os.path.isdir(parent)):
        parent = "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, LOCK)),
    ):
        for lock in Path(parent).glob(f"{PREFIX}*/{LOCK}"):
            with suppress(OSError):  # in use, or another user's
                # A new one may not be locked yet.
                if (
                    lock.parent.lstat().st_uid == os.stat(folder).st_uid
                    and time.time() - lock.stat().st_mtime > 10
                ):
                    with FileLock(lock, blocking=False):
                        shutil.rmtree(lock.parent)
        yield Path(folder)
