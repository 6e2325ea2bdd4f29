"""Keeps two processes from writing the same results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from islands.evaluators.errors import InputError


@contextmanager
def sole_writer(results: Path, lock_file: Path) -> Iterator[None]:
    """The lock goes with the process, however that ends."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{results} is in use by another process") from None
    except OSError as error:
        raise InputError(f"{results} cannot be written: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
