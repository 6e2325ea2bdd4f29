"""Temporary folders for results on their way elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that only this user can read."""
    with TemporaryDirectory(prefix="islands-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
