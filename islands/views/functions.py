"""A plain function together with its source, so that an exported policy can hold it."""

import ast
import inspect
import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


@dataclass(frozen=True, repr=False)
class Function:
    """In a policy's data it is written as its name."""

    run: Callable[..., Any]
    name: str
    #: Defines `name`, with all that it needs. It is None where the source cannot be found.
    source: str | None

    @classmethod
    def of(cls, function: Any, name: str) -> "Function":
        """Call this in the process that defined the function: no other may have its file."""
        try:
            parts = list(dict.fromkeys(_definitions(function, name, set())))
        except (OSError, TypeError, ValueError, SyntaxError):
            return cls(function, name, None)
        if all(part.startswith("import ") and " as " not in part for part in parts[:-1]):
            return cls(function, name, "\n".join(parts))
        # In a scope of their own, the user's names cannot meet ours.
        body = textwrap.indent("\n".join([*parts, f"return {name}"]), "    ")
        return cls(function, name, f"def _make_{name}():\n{body}\n\n\n{name} = _make_{name}()")

    def __call__(self, *args: Any) -> Any:
        return self.run(*args)

    def __repr__(self) -> str:
        return self.name


def _definitions(value: Any, name: str, seen: set[tuple[str, int]]) -> list[str]:
    """Statements that give `name` this value. The last is its own."""
    value = getattr(value, "py_func", value)
    if isinstance(value, ModuleType):
        return [f"import {value.__name__}" + f" as {name}" * (name != value.__name__)]
    if isinstance(value, FunctionType) and not value.__module__.startswith("numpy"):
        seen.add((name, id(value)))
        node, cells = _node(value, name), (cell.cell_contents for cell in value.__closure__ or ())
        space = value.__globals__ | dict(zip(value.__code__.co_freevars, cells, strict=True))
        used = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)} - {*value.__code__.co_varnames}
        needs = [one for one in sorted(used & space.keys()) if (one, id(space[one])) not in seen]
        return [*(part for one in needs for part in _definitions(space[one], one, seen)), ast.unparse(node)]
    if callable(value):
        return [f"from {value.__module__} import {value.__name__} as {name}"]
    if isinstance(value, np.ndarray):
        return ["import numpy", f"{name} = numpy.array({literal(value.tolist())})"]
    return [f"{name} = {literal(value.item() if isinstance(value, np.generic) else value)}"]


def _node(function: FunctionType, name: str) -> ast.FunctionDef:
    """Its definition, without decorators and annotations."""
    lines, first = inspect.findsource(function)
    [node] = (
        one
        for one in ast.walk(ast.parse("".join(lines)))
        if isinstance(one, ast.FunctionDef)
        and min([one.lineno, *(at.lineno for at in one.decorator_list)]) == first + 1
    )
    node.name, node.decorator_list, node.returns = name, [], None
    for argument in node.args.args:
        argument.annotation = None
    return node


def literal(value: Any) -> str:
    """Python source for plain data. Text stays inside quotes."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if not isinstance(value, str | bytes | int | float | Function | None):
        raise TypeError(f"a {type(value).__name__} is not plain data")
    return ascii(value)
