"""How a user's environment is run, and the fresh copies of it in which episodes start."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field
from itertools import chain, permutations
from typing import Any, Literal

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.user.shared import Snapshot, Survey


@dataclass(frozen=True)
class Execution:
    """Decided once, by `rehearsal.rehearse`. It travels with the environment, so all workers do the same."""

    #: What is compiled: everything, all but `reset`, or nothing.
    compiled: Literal["all", "steps", "nothing"] = "nothing"
    bounds_checks: bool = True
    #: Uncompiled, one episode at a time, each with Python's and numpy's global generators seeded.
    alone: bool = True
    #: State that episodes share is put back before each, or only if a batch changed it, or (in trials) never.
    shared: Literal["restored", "watched", "carried"] = "carried"
    survey: Survey = field(default_factory=Survey)
    #: The type that holds every value of an attribute, for those that are numbers or tuples of them.
    kinds: Mapping[str, np.dtype] = field(default_factory=dict)
    #: Arrays that are parts of another, which copying would undo: (part, whole, offset, strides).
    views: tuple[tuple[str, str, int, tuple[int, ...]], ...] = ()


def executed(environment: Environment, execution: Execution) -> Environment:
    twin = copy(environment)
    twin._islands_execution = execution
    return twin


def adopted(environment: Environment) -> Environment:
    """A twin that runs uncompiled. It owns its class's arrays and lists, so that episodes get copies."""
    twin = copy(environment)
    for name in set(dir(type(twin))) - set(dir(Environment)) - vars(twin).keys():
        if isinstance(value := getattr(type(twin), name), np.ndarray | list | dict | set):
            setattr(twin, name, value)
    views = {}
    for part, whole in overlaps(twin):
        inner, outer = getattr(twin, part), getattr(twin, whole)
        (low, high), (first, last) = map(np.lib.array_utils.byte_bounds, (inner, outer))
        if outer.flags.c_contiguous and first <= low and high <= last and whole not in views:
            views[part] = part, whole, inner.ctypes.data - first, inner.strides
    for one, other in overlaps(twin):
        if _root(one, views) != _root(other, views):
            raise InputError(
                f"{type(twin).__name__}: self.{one} and self.{other} are parts of one array; "
                "keep that array in an attribute too, or copy them"
            )
    ordered = tuple(sorted(views.values(), key=lambda view: -_depth(view, views)))
    return executed(twin, Execution(survey=Survey.of(twin), views=ordered))


def _root(name: str, views: Mapping[str, Any]) -> str:
    return _root(views[name][1], views) if name in views else name


def _depth(view: Any, views: Mapping[str, Any]) -> int:
    """0 for a part of a whole, and less for a part of a part."""
    return _depth(views[view[1]], views) - 1 if view[1] in views else 0


def overlaps(environment: Environment) -> list[tuple[str, str]]:
    """Both orders of each pair of arrays that share memory, unless neither ever changes."""
    arrays = {name: value for name, value in vars(environment).items() if isinstance(value, np.ndarray)}
    return [
        (one, other)
        for one, other in permutations(arrays, 2)
        if np.shares_memory(arrays[one], arrays[other]) and not {one, other} <= set(environment.constants)
    ]


class Starter:
    """Starts episodes in Python. Each finds the environment as `__init__` left it, as compiled ones do."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.execution: Execution = environment._islands_execution
        self.last = environment  # that was started
        self._shared = {id(self.execution): self.execution}
        for value in (getattr(environment, name, None) for name in environment.constants):
            self._shared[id(value)] = _read_only(value) if isinstance(value, np.ndarray) else value

    @contextmanager
    def episodes(self, restoring: bool = True) -> Iterator[Snapshot]:
        """Episodes start and run inside this. It leaves shared state as it found it."""
        self._outside = Snapshot(self.environment, self.execution.survey)
        carried = self.execution.shared == "carried"
        self._restoring = restoring and not carried
        try:
            with global_generators_kept():
                yield self._outside
        finally:
            if not carried:
                self._outside.restore()

    def start(self, key: int, used: Any = None, stage: int = 0) -> Environment:
        """`used` is an environment whose episode is over."""
        if self._restoring:
            self._outside.restore()
        _seed(chain(*self._outside.generators.values()), key, first=1 << 20)
        environment = used if used is not None and used.reusable else self._fresh(key)
        if self.execution.alone:
            random.seed(key)
            np.random.seed(divmod(key, 2**32))
        environment._islands_key, self.last = key, environment
        environment._islands_stage = stage
        environment._islands_start(key)
        return environment

    def _fresh(self, key: int) -> Environment:
        environment = deepcopy(self.environment, dict(self._shared))
        for part, whole, offset, strides in self.execution.views:
            like, memory = getattr(environment, part), getattr(environment, whole)
            setattr(environment, part, np.ndarray(like.shape, like.dtype, memory, offset, strides))
        # Every copy of a generator would draw the same numbers, so all episodes would be one.
        _seed(vars(environment).values(), key)
        return environment


def _seed(values: Iterable[Any], key: int, first: int = 0) -> None:
    for number, value in enumerate(values, first):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)([key, number]).state
        elif isinstance(value, np.random.RandomState):
            value.seed([*divmod(key, 2**32), number])
        elif isinstance(value, random.Random):
            value.seed(key << 32 | number)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Episodes seed them, and the caller's own script may be using them."""
    own, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(own)
        np.random.set_state(numpys)
