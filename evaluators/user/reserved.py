"""Finds where a user's class takes one of Environment's documented names for something else."""

import inspect
from numbers import Integral, Real
from types import FunctionType

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.tracebacks import at_line, is_users
from islands.evaluators.user.usage import usage_of

_CALLED = ("reset", "turn", "observe", "act", "outcome")
_FLAG = (np.bool_, Real, type(None))
#: What each attribute is to us, and the types that it may have.
_MEANINGS = {
    "done": ("whether the episode is over", _FLAG),
    "steps": ("the most steps in an episode", (Real, type(None))),
    "agents": ("the number of agents", Integral),
    "next_agent": ("the agent whose turn comes", Integral),
}


def require_class(environment: Environment) -> None:
    """Before any episode."""
    require_state(environment, environment)
    for name in ("reusable", "compiles", "negative_costs"):
        if not (isinstance(value := getattr(environment, name), _FLAG) and value in (0, 1)):
            raise _taken(name, "True or False")
    for name in _CALLED:
        parameters = list(inspect.signature(getattr(Environment, name)).parameters)
        try:
            inspect.signature(getattr(environment, name)).bind(*parameters[1:])
        except TypeError:
            raise _taken(name, f"a method, called as {name}({', '.join(parameters[1:])})") from None
    if _takes_turns(environment):
        for method in (value for base in type(environment).__mro__ for value in vars(base).values()):
            code = method.__code__ if isinstance(method, FunctionType) else None
            if code and is_users(code.co_filename) and code.co_name != "__init__":
                for name, line in usage_of(code, code.co_filename).counted.items():
                    if name in ("done", "steps"):
                        what = str(_taken(name, f"{_MEANINGS[name][0]}, not a counter"))
                        raise InputError(at_line(code.co_filename, line, what))


def require_state(environment: Environment, given: Environment) -> None:
    """Of an episode's copy of `given`, however far it got."""
    for name in _CALLED:
        if not callable(getattr(environment, name)):
            raise _taken(name, "a method")
    if _takes_turns(environment):
        for name, (meaning, kinds) in _MEANINGS.items():
            if not isinstance(getattr(environment, name), kinds):  # type: ignore[arg-type]
                raise _taken(name, meaning)
        if environment.agents > given.agents:
            raise _taken("agents", _MEANINGS["agents"][0])


def _takes_turns(environment: Environment) -> bool:
    """A class with its own `turn` decides for itself what these attributes mean."""
    return type(environment).turn is Environment.turn


def _taken(name: str, meaning: str) -> InputError:
    return InputError(f"`{name}` is a name that Environment uses: it is {meaning}. Rename your own")
