"""Keeps compiled code on disk. Where that fails in any way, it is compiled again.

A kernel is kept as machine code. The methods that it calls are also kept, as the pieces of `pipeline.py`,
so that a new environment needs no controller compiled again, and a new controller no environment.
"""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from filelock import FileLock
from numba import config, njit
from numba.core import caching
from numba.core.registry import cpu_target

from islands.evaluators.jit import pipeline

LONGEST_WAIT = 30  # seconds, for another process that is compiling the same code
_OWN_SOURCE = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))


def compile_cached(function: Any, digest: str, signature: Any, **options: Any) -> Callable[..., Any]:
    """`digest` must tell all of the function's code apart."""
    function = _named(function, digest, signature)
    dispatcher = njit(**options)(function)
    with _without_collection(dispatcher), _on_disk(dispatcher, _Kernels, function):
        entry = dispatcher.compile(signature)
    [result] = dispatcher.overloads.values()
    for environment in result._find_referenced_environments():  # its helpers', which `print` needs
        result.codegen.set_env(environment.env_name, environment)
    return entry


def keep_pieces(dispatcher: Any) -> None:
    """Its function's `__qualname__` must tell all its code apart."""
    dispatcher.compile = partial(_compile_piece, dispatcher)


def _compile_piece(dispatcher: Any, signature: Any) -> Any:
    with ExitStack() as stack:
        if signature not in dispatcher.overloads:
            # Named after a function of ours, since a user's may have no file.
            stand_in = _named(keep_pieces, dispatcher.py_func.__qualname__, signature)
            stack.enter_context(_on_disk(dispatcher, _Pieces, stand_in))
        return type(dispatcher).compile(dispatcher, signature)


def _named(function: Any, digest: str, signature: Any) -> Any:
    """A copy whose `__qualname__` names its file."""
    whole = hashlib.sha256(repr((digest, signature, config.BOUNDSCHECK)).encode() + _OWN_SOURCE)
    twin = FunctionType(function.__code__, dict(function.__globals__))
    twin.__qualname__ = f"{function.__name__}_{whole.hexdigest()[:20]}"
    return twin


@contextmanager
def _on_disk(dispatcher: Any, kind: type, function: Any) -> Iterator[None]:
    """Meanwhile other processes wait for the result, and leave the cores to those with other work."""
    with ExitStack() as stack:
        stack.callback(setattr, dispatcher, "_cache", dispatcher._cache)
        with suppress(RuntimeError, OSError):  # no folder can be written, or the other process hangs
            cache = dispatcher._cache = _Cache(function, kind)
            lock = FileLock(Path(cache.cache_path, f"{cache._impl.filename_base}.lock"), is_singleton=True)
            stack.enter_context(lock.acquire(LONGEST_WAIT, 0.01))
        yield


@contextmanager
def _without_collection(dispatcher: Any) -> Iterator[None]:
    """The compiler makes millions of objects that last. Looking for garbage among them takes a sixth."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if dispatcher.stats.cache_misses:  # so that they count as old, without being looked at
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


def load_compiler() -> None:
    """What numba otherwise does when it first compiles or loads a kernel."""
    cpu_target.target_context.refresh()


class _Kernels(caching.CompileResultCacheImpl):
    """Where kernels go: the first of these folders that can be written."""

    # The package is last, since pip leaves our files there, and they then hide an editable install.
    _locator_classes = (
        caching.UserProvidedCacheLocator,
        caching.UserWideCacheLocator,
        caching.InTreeCacheLocator,
        caching.IPythonCacheLocator,
        caching.ZipCacheLocator,
    )


class _Pieces(_Kernels):
    def check_cachable(self, result: Any) -> bool:
        return bool(result.library.stands_alone())

    def reduce(self, result: Any) -> Any:
        return pipeline.reduced(result)

    def rebuild(self, context: Any, payload: Any) -> Any:
        return pipeline.rebuilt(context, *payload)


class _Cache(caching.Cache):
    def __init__(self, function: Any, kind: type) -> None:
        self._impl_class = kind
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(OSError)  # such as a full disk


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
