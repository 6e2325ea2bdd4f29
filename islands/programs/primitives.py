"""The operators of formulas. Each is stated once; the interpreter, `show` and every export follow from it."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from islands.evaluators.errors import InputError
from islands.plugins.resolver import Objects, resolve
from islands.views.functions import Function

MAX_ARITY = 4
F = TypeVar("F", bound=Callable[..., Any])


def primitive(name: Any = None, notation: str = "", latex: str = "") -> Callable[[F], F]:
    """Decorates a function of numbers with how it is written. `{0}` stands for its first argument."""

    def decorate(function: F) -> F:
        vars(function)["_islands_primitive"] = name or function.__name__, notation, latex
        return function

    return primitive()(name) if callable(name) else decorate  # without brackets, it is given the function


@primitive("ADD", "{0} + {1}")
def add(a: float, b: float) -> float:
    return a + b


@primitive("SUB", "{0} - {1}")
def subtract(a: float, b: float) -> float:
    return a - b


@primitive("MUL", "{0} * {1}")
def multiply(a: float, b: float) -> float:
    return a * b


@primitive(
    "IF",
    "{1} if {0} > 0 else {2}",
    r"\left\{{\begin{{array}}{{ll}} {1} & \text{{if }} {0} > 0 \\ {2} & \text{{otherwise}} \end{{array}}\right\}}",  # noqa: E501
)
def if_positive(test: float, yes: float, no: float) -> float:
    """A test that overflowed gives NaN. The branch that is not taken does no harm."""
    return (yes if test > 0 else no) + (test - test)


BUILT_IN = {vars(one)["_islands_primitive"][0]: one for one in (add, subtract, multiply, if_positive)}


class Primitive(NamedTuple):
    name: str
    arity: int
    function: Function
    notation: str  # empty for `name(a, b)`
    latex: str

    @classmethod
    def named(cls, name: str, objects: Objects | None) -> "Primitive":
        """A built-in operator, or a user's function."""
        function: Any = BUILT_IN.get(name) or resolve(name, objects)
        function = getattr(function, "py_func", function)
        if not inspect.isfunction(function):
            raise InputError(f"tree.operators: {name} is not a Python function; wrap it in one, with `def`")
        own, *notations = vars(function).get("_islands_primitive", (function.__name__, "", ""))
        arity = function.__code__.co_argcount - len(function.__defaults__ or ())
        try:
            for notation in notations:
                notation.format(*"x" * arity)
        except (LookupError, ValueError, AttributeError):
            raise InputError(
                f"tree.operators: {name}'s notation may hold only {{0}} to {{{arity - 1}}}"
            ) from None
        if not (1 <= arity <= MAX_ARITY and own.isidentifier()):
            raise InputError(f"tree.operators: {name} needs a name, and 1 to {MAX_ARITY} arguments")
        if name not in BUILT_IN:
            from islands.evaluators.jit.kernels import require_compilable

            if require_compilable(f"tree.operators: {name}", function, *[0.5] * arity) != "number":
                raise InputError(f"tree.operators: {name} must return one number, whatever its arguments")
        return cls(own, arity, Function.of(function, f"op_{own}"), *notations)
