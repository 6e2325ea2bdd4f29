"""Digests of what a script or notebook defines, read from the objects themselves.

A notebook has no file, and a script's also holds a sweep's seeds and conditions, which may change.
"""

import dis
import hashlib
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

#: By id, what `live_digest` gave for each object that is in use.
_IN_USE: dict[int, tuple[str, list[str]]] = {}
#: By an object's id and its digest after a use: its digest before.
_BEFORE: dict[tuple[int, str], str] = {}


def live_digest(thing: Any) -> tuple[str, list[str]]:
    """Of its code and all the values that it uses, and the names of the modules that it leaves out."""
    if id(thing) in _IN_USE:
        return _IN_USE[id(thing)]
    digest = (walk := _Walk()).digest(thing)
    return _BEFORE.get((id(thing), digest), digest), sorted(walk.modules)


@contextmanager
def in_use(things: Iterable[Any]) -> Iterator[None]:
    """What they change by running, such as a counter or a cache, is no edit."""
    own = {id(thing): thing for thing in things if id(thing) not in _IN_USE}
    _IN_USE.update({key: live_digest(thing) for key, thing in own.items()})
    try:
        yield
    finally:
        for key, thing in own.items():
            _BEFORE[key, _Walk().digest(thing)] = _IN_USE.pop(key)[0]


def has_file(module: str) -> bool:
    return module != "__main__" and getattr(sys.modules.get(module), "__spec__", None) is not None


class _Walk:
    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._seen: dict[int, tuple[Any, str]] = {}  # each is kept, so that no id is used twice

    def digest(self, thing: Any) -> str:
        if thing is None or type(thing) in (bool, int, float, complex, str):
            return repr(thing)
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, "itself"
            content = type(thing).__name__.encode()
            with suppress(Exception):  # such as a lock or an open file, of which only the type counts
                content += (
                    thing if type(thing) is bytes else repr([*map(self.digest, self._parts(thing))]).encode()
                )
            self._seen[id(thing)] = thing, hashlib.sha256(content).hexdigest()
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> Iterable[Any]:
        match thing:
            case ModuleType():
                self.modules.add(thing.__name__)
                return [thing.__name__]
            case CodeType():
                return thing.co_code, thing.co_consts, thing.co_names, thing.co_exceptiontable
            case FunctionType():
                return self._of_function(thing)
            case type():
                return self._of_class(thing)
            case property():
                return thing.fget, thing.fset
            case cached_property():
                return [thing.func]
            case np.random.Generator() | np.random.RandomState() | random.Random():
                return []  # without a seed, one differs in every process
            case np.ndarray() if not thing.dtype.hasobject:
                return str(thing.dtype), thing.shape, thing.tobytes()
            case set() | frozenset():
                return sorted(map(self.digest, thing))
            case _ if type(thing) in (list, tuple):
                return thing
            case _ if (callable(thing) and hasattr(thing, "__wrapped__")) or isinstance(thing, classmethod):
                return [thing.__wrapped__]  # compiled, cached or static
        reduced = thing.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _of_function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__qualname__, function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is still empty
                yield cell.cell_contents
        if has_file(home := function.__globals__.get("__name__", "")):
            self.modules.add(home)
            return
        codes = [function.__code__]
        for code in codes:
            yield code
            codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
            for step in dis.get_instructions(code):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    yield function.__globals__.get(step.argval)
                elif step.opname == "IMPORT_NAME":
                    self.modules.add(step.argval)

    def _of_class(self, kind: type) -> Iterator[Any]:
        yield kind.__qualname__
        if has_file(kind.__module__) and "<locals>" not in kind.__qualname__:
            self.modules.add(kind.__module__)
            return
        yield kind.__bases__
        for name, value in sorted(vars(kind).items()):
            if not name.startswith("__") or isinstance(value, FunctionType):  # Python keeps notes there
                yield from (name, value)
