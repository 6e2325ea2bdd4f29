"""State that a user's episodes share: globals, closures and classes' attributes."""

import operator
import random
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, tee
from types import FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.tracebacks import is_users
from islands.evaluators.user.usage import names_in, usage_of

#: A container that is larger, and that no line is seen to write, is taken for a table that never changes.
MAX_ITEMS = 10_000
OBJECT_ITEMS = 20  # what an item counts as, if it must be looked into
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_ATOMS = {int, float, bool, str, bytes, complex, type(None), *np.sctypeDict.values()}
_MISSING = object()


@dataclass
class Survey:
    """The file and line at which episodes' code reads each name, or writes a shared one that is read."""

    read: dict[str, tuple[str, int]] = field(default_factory=dict)
    written: dict[str, tuple[str, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, environment: Environment) -> "Survey":
        survey, known = cls(), -1
        while known < len(survey.read):
            known, snapshot = len(survey.read), Snapshot(environment, survey)
            for code in snapshot.codes:
                usage = usage_of(code, code.co_filename)
                for found, lines in ((survey.read, usage.read), (survey.written, usage.written)):
                    for name, line in lines.items():
                        found.setdefault(name, (code.co_filename, line))
        shared = survey.read.keys() - snapshot.code_names  # `np.add(...)` only looks like a write
        return cls(survey.read, {name: place for name, place in survey.written.items() if name in shared})


class Slot(NamedTuple):
    """One variable, or the contents of one container."""

    name: str
    is_same: Callable[[], bool]
    restore: Callable[[], Any]


class Snapshot:
    """All shared state that the environment's code reaches and reads, as it is now."""

    def __init__(self, environment: Environment, survey: Survey) -> None:
        self.slots: list[Slot] = []
        self.generators: dict[str, list[Any]] = {}
        self.codes: list[Any] = []
        self.code_names: set[str] = set()  # the variables that hold a function, a class or a module
        self._survey, self._package = survey, type(environment).__module__.partition(".")[0]
        self._seen: set[tuple[int, Any]] = set()
        self._waiting: deque[tuple[str, Any, bool]] = deque([("", environment, False)])
        self._follow("simulate", [getattr(environment, "_islands_simulate", None)], True)  # never copied
        self._room: dict[str, int] = {}
        while self._waiting:
            name, value, shared = self._waiting.popleft()
            if type(value) not in _ATOMS and self._is_new(value, shared):
                self._visit(name, value, shared)

    def changed(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.is_same()]

    def restore(self) -> None:
        for slot in self.changed():
            slot.restore()

    def _is_new(self, value: Any, aspect: Any) -> bool:
        known = len(self._seen)
        self._seen.add((id(value), aspect))
        return len(self._seen) > known

    def _visit(self, name: str, value: Any, shared: bool) -> None:
        """What is not `shared` is copied for each episode, but may lead to code."""
        if isinstance(value, FunctionType):
            self._visit_function(name, value)
        elif isinstance(value, type):
            self._visit_class(value)
        elif isinstance(value, ModuleType):
            if self._is_users(value.__name__):
                self._attributes(value)
        elif isinstance(value, MethodType):
            if self._is_users(value.__module__):
                self._follow(name, (value.__func__, value.__self__), shared)
        elif isinstance(value, staticmethod | classmethod | property | partial):
            parts = ("__func__", "fget", "fset", "func", "args", "keywords")
            self._follow(name, [getattr(value, part, None) for part in parts], shared)
        elif isinstance(value, _GENERATORS):
            if shared and not isinstance(value, random.SystemRandom):
                self.generators.setdefault(name, []).append(value)
                self.slots.append(Slot(name, lambda: False, _rewinder(value)))
        elif isinstance(value, np.ndarray):
            if shared and self._has_room(name, value.size // 100):
                was, restore = value.tobytes(), partial(np.copyto, value, value.copy())
                self.slots.append(Slot(name, lambda: value.tobytes() == was, restore))
        elif isinstance(value, dict | list | set | deque | bytearray | tuple):
            if self._has_room(name, len(value)):
                self._visit_container(name, value, shared and not isinstance(value, tuple), shared)
        elif value is not self._survey:
            self._visit_object(name, value, shared)

    def _visit_function(self, name: str, function: FunctionType) -> None:
        self._follow(name, [getattr(function, "__wrapped__", None)], True)
        if not self._is_users(function.__globals__.get("__name__")):
            return
        code, space = function.__code__, function.__globals__
        self.codes.append(code)
        for name in self._wanted(space, names_in(code)):
            get = partial(space.get, name, _MISSING)
            self._variable(name, space, get, partial(space.__setitem__, name), partial(space.pop, name))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                if name in self._survey.read:
                    self._attribute(name, cell, "cell_contents")
        defaults = zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1])  # noqa: B905
        named = (*defaults, *(function.__kwdefaults__ or {}).items())
        self._waiting += [(name, value, True) for name, value in named]
        self._attributes(function, vars(function))

    def _visit_class(self, kind: type) -> None:
        """Of an environment, what we call or its own code names. Any method of another class may run."""
        theirs = [base for base in kind.__mro__ if self._is_users(base.__module__)]
        called = {name for base in kind.__mro__ if base not in theirs for name in vars(base)} - {"__init__"}
        for base in theirs:
            self._attributes(base)
            for name, value in vars(base).items():
                if isinstance(value, FunctionType) and (name in called or not issubclass(kind, Environment)):
                    self._waiting.append((name, value, True))

    def _visit_container(self, name: str, value: Any, saved: bool, shared: bool) -> None:
        def items() -> list[Any]:
            return list(chain(value, value.values()) if isinstance(value, dict) else value)

        def is_same() -> bool:
            return len(now := items()) == len(was) and all(map(operator.is_, now, was))

        def restore() -> None:
            value.clear()
            if isinstance(value, dict):
                for key, item in zip(was, was[len(was) // 2 :], strict=False):
                    value[key] = item
            else:
                (value.update if isinstance(value, set) else value.extend)(was)

        was = items()
        if saved:
            self.slots.append(Slot(name, is_same, restore))
        if not _ATOMS.issuperset(map(type, was)) and self._has_room(name, OBJECT_ITEMS * len(value)):
            self._follow(name, was, shared)

    def _visit_object(self, name: str, value: Any, shared: bool) -> None:
        """A library's objects, such as loggers, are its own business."""
        kind, space = type(value), getattr(value, "__dict__", {})
        self._waiting.append((name, kind, True))
        if shared and (self._is_users(kind.__module__) or kind.__module__ in ("types", "argparse")):
            self._attributes(value, [*space, *getattr(kind, "__slots__", ())])
        elif not shared and self._has_room(name, len(space)):
            self._waiting += [(f"{name}." if name else key, item, False) for key, item in space.items()]
        elif "__wrapped__" in space:
            self._follow(name, [space["__wrapped__"]], True)

    def _follow(self, name: str, values: Iterable[Any], shared: bool) -> None:
        self._waiting += [(name, value, shared) for value in values]

    def _has_room(self, name: str, items: int) -> bool:
        self._room[name] = self._room.get(name, MAX_ITEMS) - items
        return self._room[name] >= 0 or name in self._survey.written

    def _wanted(self, present: Collection[str], among: Collection[str] | None = None) -> list[str]:
        names = {*present, *self._survey.written} if among is None else among
        return sorted(
            name
            for name in self._survey.read.keys() & names
            if (name in present or name in self._survey.written) and not name.startswith("__")
        )

    def _attributes(self, holder: Any, present: Collection[str] | None = None) -> None:
        for name in self._wanted(vars(holder) if present is None else present):
            self._attribute(name, holder, name)

    def _attribute(self, name: str, holder: Any, attribute: str) -> None:
        has_own = hasattr(holder, "__dict__")  # which leaves out what is inherited or computed
        look = vars(holder).get if has_own else partial(getattr, holder)
        ways = partial(setattr, holder, attribute), partial(delattr, holder, attribute)
        self._variable(name, holder, partial(look, attribute, _MISSING), *ways)

    def _variable(self, name: str, holder: Any, get: Any, put: Any, delete: Any) -> None:
        if not self._is_new(holder, name):
            return
        was = get()
        if isinstance(was, FunctionType | ModuleType | type):
            self.code_names.add(name)
        is_iterator = type(was).__module__ == "itertools" or type(was) is GeneratorType
        if is_iterator and name in self._survey.written:
            was = tee(was, 1)[0]  # an iterator cannot be wound back, but copies of this one are independent
            put(copy(was))
            self.slots.append(Slot(name, lambda: False, lambda: put(copy(was))))
            return
        self.slots.append(Slot(name, lambda: get() is was, delete if was is _MISSING else partial(put, was)))
        self._waiting.append((name, was, True))

    def _is_users(self, module: str | None) -> bool:
        return _is_users_module(str(module), self._package)


@cache
def _is_users_module(name: str, package: str) -> bool:
    """One that was sent to a worker has no file there. The environment's own package may be installed."""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names or top == "islands":
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return top == package or not file or is_users(file)


def _rewinder(generator: Any) -> Callable[[], None]:
    """A function that puts the generator back to where it is now."""
    if isinstance(generator, np.random.Generator):
        return partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    if isinstance(generator, random.Random):
        return partial(generator.setstate, generator.getstate())
    return partial(generator.set_state, generator.get_state())
