"""A formula as SymPy's expression, with the protections that the run computed with."""

from collections.abc import Callable
from typing import Any

from islands.evaluators.errors import InputError


def to_sympy(expressions: list[Any]) -> Any:
    """One expression, or a tuple with one for each output. A user's operator is an undefined function."""
    try:
        import sympy
    except ImportError:
        raise InputError("this needs SymPy: pip install sympy") from None

    def either(test: Any, yes: Any, no: Any) -> Any:
        return sympy.Piecewise((yes, test), (no, True))

    meanings: dict[str, Callable[..., Any]] = {
        **{"ADD": sympy.Add, "MUL": sympy.Mul, "MIN": sympy.Min, "MAX": sympy.Max, "ABS": sympy.Abs},
        **{"SIN": sympy.sin, "COS": sympy.cos, "TANH": sympy.tanh},
        "SUB": lambda a, b: a - b,
        "NEG": lambda a: -a,
        "DIV": lambda a, b: either(sympy.Ne(b, 0), a / b, 1),
        "IF": lambda test, yes, no: either(test > 0, yes, no),
        "GT": lambda a, b: either(a > b, 1, 0),
        "LT": lambda a, b: either(a < b, 1, 0),
        "EQ": lambda a, b: either(sympy.Eq(a, b), 1, 0),
        "SQRT": lambda a: sympy.sqrt(abs(a)),
        "EXP": lambda a: sympy.exp(sympy.Min(a, 100)),
        "LOG": lambda a: either(sympy.Ne(a, 0), sympy.log(abs(a)), 0),
    }

    def convert(part: Any) -> Any:
        if isinstance(part, str):
            return sympy.Symbol(part, real=True)
        if isinstance(part, list):
            return (meanings.get(part[0]) or sympy.Function(part[0]))(*map(convert, part[1:]))
        return sympy.Integer(int(part)) if float(part).is_integer() else sympy.Float(float(part), 17)

    # Real symbols keep complex parts out. Plain ones are what users' own `symbols("x")` match.
    real = list(map(convert, expressions))
    with sympy.evaluate(False):
        converted = tuple(
            one.xreplace({name: sympy.Symbol(name.name) for name in one.free_symbols}) for one in real
        )
    return converted if converted[1:] else converted[0]
