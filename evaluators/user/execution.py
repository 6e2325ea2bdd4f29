"""How a user's environment is run, and the fresh copies of it in which episodes start."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, permutations
from typing import Any, Literal

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.user.shared import Snapshot, Survey


@dataclass(frozen=True)
class Execution:
    """Decided once, by `check_compilation`. It travels with the environment, so all workers do the same."""

    #: What is compiled: everything, all but `reset`, or nothing.
    compiled: Literal["all", "steps", "nothing"] = "nothing"
    bounds_checks: bool = True
    #: Uncompiled, one episode at a time, each with Python's and numpy's global generators seeded.
    alone: bool = True
    #: State that episodes share is put back before each, or only if a batch changed it, or (in checks) never.
    shared: Literal["restored", "watched", "carried"] = "carried"
    survey: Survey = field(default_factory=Survey)
    #: The type that holds every value of an attribute, for those that are numbers or tuples of them.
    kinds: Mapping[str, np.dtype] = field(default_factory=dict)
    #: Arrays that are parts of another, which copying would undo: (part, whole, offset, strides).
    views: tuple[tuple[str, str, int, tuple[int, ...]], ...] = ()


def with_execution(environment: Environment, **changes: Any) -> Environment:
    """A shallow copy, with these fields of its `Execution` changed."""
    changed = copy(environment)
    changed._islands_execution = replace(environment._islands_execution, **changes)
    return changed


def uncompiled_copy(given: Environment) -> Environment:
    """It owns its class's arrays and lists, so that episodes get copies of them."""
    environment = copy(given)
    for name in set(dir(type(given))) - set(dir(Environment)) - vars(given).keys():
        if isinstance(value := getattr(type(given), name), np.ndarray | list | dict | set):
            setattr(environment, name, value)
    environment._islands_execution = Execution(survey=Survey.of(environment), views=_views(environment))
    return environment


def _views(environment: Environment) -> tuple[tuple[str, str, int, tuple[int, ...]], ...]:
    """Where arrays share memory, each as a part of the largest that holds it."""
    arrays, pairs, views = vars(environment), overlaps(environment), {}
    for part, whole in sorted(pairs, key=lambda pair: (-arrays[pair[1]].nbytes, pair[1])):
        (low, high), (first, last) = map(np.lib.array_utils.byte_bounds, (arrays[part], arrays[whole]))
        holds = arrays[whole].flags.c_contiguous and first <= low and high <= last
        if holds and part not in views and whole not in views:
            views[part] = part, whole, arrays[part].ctypes.data - first, arrays[part].strides
    for one, other in pairs:
        if len({views[name][1] if name in views else name for name in (one, other)}) > 1:
            raise InputError(
                f"{type(environment).__name__}: self.{one} and self.{other} are parts of one array; "
                "keep that array in an attribute too, or copy them"
            )
    return tuple(views.values())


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
