"""Keeps compiled kernels on disk. Where that fails in any way, they are compiled again."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching


def compile_cached(function: Callable[..., Any], signature: Any, **options: Any) -> Callable[..., Any]:
    """The function's `__qualname__` names its file, and must tell all its code and its signature apart."""
    dispatcher = njit(**options)(function)
    with suppress(RuntimeError):  # no folder can be written
        cache = _Cache(function)
        locator = cache._impl.locator
        cache._cache_file = _Files(cache.cache_path, cache._impl.filename_base, locator.get_source_stamp())
        cache._guard_against_spurious_io_errors = lambda: suppress(OSError)  # such as a full disk
        dispatcher._cache = cache
    return dispatcher.compile(signature)


class _Folders(caching.CompileResultCacheImpl):
    """Where kernels go: the first of these folders that can be written."""

    # The package is last, since pip leaves our files there, and they then hide an editable install.
    _locator_classes = (
        caching.UserProvidedCacheLocator,
        caching.UserWideCacheLocator,
        caching.InTreeCacheLocator,
        caching.IPythonCacheLocator,
        caching.ZipCacheLocator,
    )


class _Cache(caching.FunctionCache):
    _impl_class = _Folders


class _Files(caching.IndexDataCacheFile):
    """A file for each kernel and CPU, with a checksum and no index. numba would run damaged machine code."""

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        name = self._name(key)
        content = Path(self._data_path(name)).read_bytes()
        return self._load_data(name) if content[-32:] == hashlib.sha256(content[:-32]).digest() else None

    def _dump(self, data: Any) -> bytes:
        content = super()._dump(data)
        return content + hashlib.sha256(content).digest()  # pickle ignores what follows its own end

    def _name(self, key: Any) -> str:
        _signature, *target = key
        digest = hashlib.sha256(repr((self._version, self._source_stamp, target)).encode())
        return self._data_name(int.from_bytes(digest.digest()[:6]))
