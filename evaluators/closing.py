"""Closes what environments hold open: when its owner goes, at exit, or before the process is killed."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, finalize

_closers: WeakKeyDictionary[Any, finalize] = WeakKeyDictionary()


def closer(owner: object, close: Callable[[], None]) -> finalize:
    """Call the result to close now. It closes once at most."""
    _closers[owner] = finalize(owner, close)
    return _closers[owner]


def close_all() -> None:
    for close in list(_closers.values()):
        close()
