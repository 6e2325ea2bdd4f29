"""Checks a user's controller, since built-in environments trust the action that they are given."""

from functools import cache
from typing import Any

from islands.evaluators.controller import Controller, next_lane
from islands.evaluators.errors import RunError
from islands.evaluators.spaces import Spaces


def guarded(controller: Controller, spaces: Spaces) -> Controller:
    """A copy whose indices and actions are checked."""
    if not spaces.actions:
        raise RunError("a controller of your own can pick only among actions; subclass NumericProgram")
    copy: Any = object.__new__(_checking(type(controller)))  # type: ignore[arg-type]
    vars(copy).update(vars(controller), checked=True, _islands_actions=len(spaces.actions))
    return copy


@cache
def _checking(kind: type[Controller]) -> type[Controller]:
    unchecked = kind.decide

    def decide(self: Any, lanes: Any, live: Any) -> None:
        unchecked(self, lanes, live)
        while live:
            number, live = next_lane(live)
            if lanes[number].action >= self._islands_actions:
                raise IndexError("the controller chose what is not the number of an action")

    return type(kind.__name__, (kind,), {"decide": decide})
