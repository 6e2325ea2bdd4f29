"""The operators of formulas. Each is stated once; the interpreter, `show` and every export follow from it."""

import inspect
import math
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


@primitive("DIV", "{0} / {1}", r"\frac{{{0}}}{{{1}}}")
def divide(a: float, b: float) -> float:
    """Protected: 1 where the divisor is 0."""
    return a / b if b != 0 else 1.0


@primitive("MIN", "min({0}, {1})", r"\min\left({0}, {1}\right)")
def minimum(a: float, b: float) -> float:
    return b if b < a else a


@primitive("MAX", "max({0}, {1})", r"\max\left({0}, {1}\right)")
def maximum(a: float, b: float) -> float:
    return b if b > a else a


@primitive("ABS", "abs({0})", r"\left|{0}\right|")
def absolute(a: float) -> float:
    return abs(a)


@primitive("NEG", "-{0}")
def negative(a: float) -> float:
    return -a


@primitive("GT", "{0} > {1}", r"\left[{0} > {1}\right]")
def greater(a: float, b: float) -> float:
    return 1.0 if a > b else 0.0


@primitive("LT", "{0} < {1}", r"\left[{0} < {1}\right]")
def less(a: float, b: float) -> float:
    return 1.0 if a < b else 0.0


@primitive("EQ", "{0} == {1}", r"\left[{0} = {1}\right]")
def equal(a: float, b: float) -> float:
    return 1.0 if a == b else 0.0


@primitive("SQRT", "sqrt({0})", r"\sqrt{{\left|{0}\right|}}")
def root(a: float) -> float:
    """Protected: the root of the size."""
    return math.sqrt(abs(a))


@primitive("EXP", "exp({0})", r"\exp\left({0}\right)")
def exponential(a: float) -> float:
    """Protected: it stops rising at 100."""
    return math.exp(100.0 if a > 100 else a)


@primitive("LOG", "log({0})", r"\log\left|{0}\right|")
def logarithm(a: float) -> float:
    """Protected: the logarithm of the size, and 0 at 0."""
    return math.log(abs(a)) if a != 0 else 0.0


@primitive("SIN", "sin({0})", r"\sin\left({0}\right)")
def sine(a: float) -> float:
    return math.sin(a)


@primitive("COS", "cos({0})", r"\cos\left({0}\right)")
def cosine(a: float) -> float:
    return math.cos(a)


@primitive("TANH", "tanh({0})", r"\tanh\left({0}\right)")
def hyperbolic_tangent(a: float) -> float:
    return math.tanh(a)


#: Every function above, by name.
BUILT_IN = {
    one._islands_primitive[0]: one for one in list(globals().values()) if hasattr(one, "_islands_primitive")
}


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
