"""Finds all the code that a function or class reaches, hashes it, and makes compiled copies of it.

numba's own cache misses an edit to a helper in another file, and confuses classes of one name.
So nothing here is compiled in place: each digest gets its own copies, and its own cache file.
"""

import dis
import hashlib
import inspect
import pickle
import random
import sys
from collections.abc import Callable, Collection
from enum import Enum
from itertools import pairwise
from numbers import Number
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit, types

from islands.evaluators import intrinsics
from islands.evaluators.jit.cache import keep_pieces
from islands.evaluators.jit.explain import NotCompilable
from islands.evaluators.jit.inheritance import Parents, without_super_instructions
from islands.evaluators.jit.pipeline import Pipeline
from islands.evaluators.tracebacks import at_line
from islands.evaluators.user.usage import nested

# numba knows these functions by identity, so they are never copied.
_KNOWN = {"numpy", "numba", "scipy", *sys.stdlib_module_names}
_VALUES = (Number, str, bytes, tuple, np.ndarray, np.generic, np.dtype, Enum, types.Type)
# Counting references to arrays can cost more than the simulation itself; without it nothing can allocate.
OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": Pipeline}


class Blueprint:
    """The methods of `owner` that `entries` reach, or the function `owner`, with all their helpers.

    `foreign` code is a user's. It may allocate, and is refused where it would differ from Python.
    """

    def __init__(
        self, owner: Any, entries: Collection[str] = (), checked: bool = False, foreign: bool = False
    ) -> None:
        self.owner, self.checked, self.foreign = owner, checked, foreign
        self.names: set[str] = set()  # every attribute that the code could read
        self.methods: dict[str, Any] = {}
        self.properties: dict[str, Any] = {}
        self.functions: dict[str, Any] = {}  # static methods
        self._hash = hashlib.sha256(repr((checked, foreign)).encode())
        self._compiled: dict[FunctionType, Any] = {}
        self._modules: dict[tuple[Any, frozenset[str]], ModuleType] = {}
        if isinstance(owner, type):
            self._add_methods(owner, set(entries))
        else:
            self.function = _blank(owner)
            self._fill(self.function, owner)
        self.digest = self._hash.hexdigest()[:24]
        for number, compiled in enumerate(self._compiled.values()):
            # Or the code of one name could stand in for another's.
            compiled.py_func.__qualname__ += f"_{number}_{self.digest}"
        for name in self.methods.keys() & {*entries}:
            keep_pieces(self.methods[name])

    def _add_methods(self, owner: type, wanted: set[str]) -> None:
        for hook in ("__getattribute__", "__setattr__"):
            if getattr(owner, hook) is not getattr(object, hook):
                raise NotCompilable(f"the class defines {hook}")
        seen: set[str] = set()
        while fresh := sorted((wanted | self.names) - seen):
            seen.update(fresh)
            for name in fresh:
                method = inspect.getattr_static(owner, name, None)
                kinds = (
                    (self.methods, method),
                    (
                        self.properties,
                        method.fget if type(method) in (property, intrinsics.Provided) else None,
                    ),
                    (self.functions, method.__func__ if type(method) is staticmethod else None),
                )
                for number, (found, function) in enumerate(kinds):
                    if isinstance(function := getattr(function, "py_func", function), FunctionType):
                        self._hash.update(f"{name} {number}".encode())
                        found[name] = self._compile(function)

    def _compile(self, function: FunctionType) -> Any:
        if function not in self._compiled:
            copy = _blank(function)
            inlined = {"forceinline": True, "no_cpython_wrapper": True, "boundscheck": self.checked or None}
            # In a controller, dividing by 0 gives infinity, and the program ranks last.
            allocates = self.foreign or (self.checked and not str(function.__module__).startswith("islands."))
            own = {"_nrt": allocates, "error_model": "python" if self.foreign else "numpy"}
            self._compiled[function] = njit(**OPTIONS | own, **inlined)(copy)
            self._fill(copy, function)
        self._hash.update(b"%d" % list(self._compiled).index(function))
        return self._compiled[function]

    def _fill(self, copy: FunctionType, function: FunctionType) -> None:
        names: set[str] = set()
        for code in nested(function.__code__):
            constants = [_stable(value) for value in code.co_consts if not isinstance(value, CodeType)]
            parts = code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants
            self._hash.update(repr(parts).encode())
            _refuse_global_generators(code, function.__globals__)
            names.update(code.co_names)
        self.names |= names
        self._translate(function.__defaults__ or (), names)
        for name in sorted(names & function.__globals__.keys()):
            copy.__globals__[name] = self._translate(function.__globals__[name], names)
        cells = function.__code__.co_freevars, copy.__closure__ or (), function.__closure__ or ()
        for name, target, source in zip(*cells, strict=True):
            if name == "__class__":
                parents = copy.__globals__["super"] = self._parents(source.cell_contents, names)
                copy.__globals__.update({f"_super_{key}": one for key, one in vars(parents).items()})
                copy.__code__ = without_super_instructions(copy.__code__)
                target.cell_contents = None
            else:
                target.cell_contents = self._translate(source.cell_contents, names)

    def _parents(self, child: type, names: set[str]) -> Parents:
        parents, order = Parents("super"), getattr(self.owner, "__mro__", child.__mro__)
        for name in sorted(names):
            found = [vars(parent)[name] for parent in order[order.index(child) + 1 :] if name in vars(parent)]
            if found and isinstance(found[0], FunctionType):
                setattr(parents, name, self._compile(found[0]))
        return parents

    def _translate(self, value: Any, names: set[str]) -> Any:
        """What compiled code should see in place of the global `value`."""
        value = getattr(value, "py_func", value) if callable(value) else value  # already under @njit
        if isinstance(value, FunctionType) and _is_ours(value.__module__):
            return self._compile(value)
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            return self._module(value, names)
        if isinstance(value, type) and issubclass(value, Enum):
            self._hash.update(repr(list(value)).encode())
        elif isinstance(value, type) and issubclass(value, tuple):
            fields = [getattr(value, name, None) for name in ("_fields", "_field_defaults")]
            self._hash.update(repr(fields).encode())
        elif isinstance(value, type) and not issubclass(value, Exception) and _is_ours(value.__module__):
            return self._module(value, names)  # for `Ant.SIZE` and `Base.reset(self)`
        elif isinstance(value, _VALUES):
            self._hash.update(_content(value))
        elif self.foreign and type(value).__module__.startswith("numba."):
            raise NotCompilable(f"edits to {value!r} could not be seen; make it a plain function")
        else:
            self._hash.update(str(getattr(value, "__name__", type(value).__name__)).encode())
        return value

    def _module(self, module: Any, names: set[str]) -> ModuleType:
        key = module, frozenset(names)
        if key not in self._modules:
            self._modules[key] = copy = ModuleType(module.__name__)
            for name in sorted(names & set(dir(module))):
                self._hash.update(name.encode())
                setattr(copy, name, self._translate(getattr(module, name), names))
        return self._modules[key]


def _blank(function: Callable[..., Any]) -> Any:
    cells = tuple(CellType() for _ in function.__closure__ or ())
    space = {"__name__": __name__, "__builtins__": __builtins__}
    return FunctionType(function.__code__, space, function.__name__, function.__defaults__, cells)


def _refuse_global_generators(code: CodeType, space: dict[str, Any]) -> None:
    """numba would draw from generators of its own, which no episode's key has seeded."""
    if not any(_draws(space.get(name), "random" in code.co_names) for name in code.co_names):
        return
    for one, following in pairwise(dis.get_instructions(code)):
        if one.opname == "LOAD_GLOBAL" and _draws(space.get(one.argval), following.argval == "random"):
            advice = "it draws from a global generator; use self.random() or self.randint(n)"
            line = one.positions and one.positions.lineno
            raise NotCompilable(at_line(code.co_filename, line or code.co_firstlineno, advice))


def _draws(value: Any, dot_random: bool) -> bool:
    is_module = value is random or value is np.random or (value is np and dot_random)
    return is_module or isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)


def _is_ours(module: str | None) -> bool:
    return module != intrinsics.__name__ and (module or "").partition(".")[0] not in _KNOWN


def _stable(constant: object) -> str:
    return repr(sorted(map(repr, constant))) if isinstance(constant, frozenset) else repr(constant)


def _content(value: Any) -> bytes:
    if isinstance(value, tuple):
        return b"%a(%b)" % (getattr(value, "_fields", ()), b",".join(map(_content, value)))
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape)).encode() + value.tobytes()
    return pickle.dumps(value) if isinstance(value, np.generic) else repr(value).encode()
