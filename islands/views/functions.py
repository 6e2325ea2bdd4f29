"""A plain function together with its source, so that an exported policy can hold it."""

import ast
import inspect
import math
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from islands.evaluators.tracebacks import is_users
from islands.views.policies import ieee
from islands.views.portable import Portable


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
            return cls(function, name, _definition(function, name, set(), {}))
        except (OSError, TypeError, ValueError, SyntaxError):
            return cls(function, name, None)

    def exported(self) -> Callable[..., Any]:
        """The function that `source` defines."""
        exec(self.source or "", space := dict(vars(ieee)))
        return space[self.name]

    def __call__(self, *args: Any) -> Any:
        return self.run(*args)

    def __repr__(self) -> str:
        return self.name


def _definition(value: Any, name: str, attributes: set[str], outer: dict[str, Any]) -> str:
    """Statements that give `name` this value. Of a user's module or class, only `attributes` are kept."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and not str(value.__module__).startswith("numpy"):
        return _scoped(value, name, outer | {name: value})
    if isinstance(value, type | ModuleType) and _is_users(value):
        if issubclass(value if isinstance(value, type) else object, tuple | Enum):
            raise TypeError(f"{name} is more than a group of names")
        used = sorted(attributes & set(dir(value)))
        parts = [_definition(getattr(value, one), one, attributes - {one}, outer) for one in used]
        return f"class {name}:\n" + textwrap.indent("\n".join(parts) or "pass", "    ")
    if isinstance(value, ModuleType):
        return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
    if callable(value):
        return f"from {value.__module__} import {value.__name__} as {name}"
    if isinstance(value, np.ndarray):
        return f"import numpy\n{name} = numpy.array({literal(value.tolist())})"
    if fields := getattr(value, "_fields", None):
        return f"import collections\n{name} = collections.namedtuple('Record', {fields}){literal(value)}"
    return f"{name} = {literal(value)}"


def _scoped(function: FunctionType, name: str, outer: dict[str, Any]) -> str:
    """In a scope of its own, what it needs cannot meet our names, or those of another module."""
    code, cells = function.__code__, (cell.cell_contents for cell in function.__closure__ or ())
    space = function.__globals__ | dict(zip(code.co_freevars, cells, strict=True))
    space = {key: value for key, value in space.items() if key not in code.co_varnames + code.co_cellvars}
    node = Portable(space).visit(_node(function, name))
    used = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)} & space.keys()
    attributes = {one.attr for one in ast.walk(node) if isinstance(one, ast.Attribute)}
    needs = {one: space[one] for one in sorted(used) if outer.get(one, outer) is not space[one]}
    if not needs:
        return ast.unparse(node)
    node.name = name + "_" * (name in needs)
    outer = {key: value for key, value in outer.items() if key not in needs}
    parts = [_definition(value, one, attributes, outer) for one, value in needs.items()]
    body = textwrap.indent("\n".join([*parts, ast.unparse(node), f"return {node.name}"]), "    ")
    return f"def _make_{name}():\n{body}\n\n{name} = _make_{name}()"


def _is_users(thing: Any) -> bool:
    """A module that came to a worker by value is not among the imported ones."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return is_users(getattr(module, "__file__", None) or "<frozen>")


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
    for argument in (one for one in ast.walk(node) if isinstance(one, ast.arg)):
        argument.annotation = None
    return node


def literal(value: Any) -> str:
    """Python source for plain data. Text stays inside quotes."""
    value = value.item() if isinstance(value, np.generic) else value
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
