"""Rewrites a function so that plain Python, without numpy where it can, computes what compiled code does."""

import ast
import math
from types import ModuleType
from typing import Any

import numpy as np

_OPERATORS = {ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow"}
_NAMES = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh acosh atanh fabs"
#: By the id of each function of math or numpy, its name for `_ieee` and its number of arguments.
_FUNCTIONS = {id(getattr(home, name)): (name, 1) for home in (math, np) for name in _NAMES.split()}
_FUNCTIONS |= {
    id(getattr(home, name)): (name, 2) for home in (math, np) for name in ("pow", "hypot", "atan2")
}
_FUNCTIONS[id(np.abs)] = "abs", 1


class Portable(ast.NodeTransformer):
    """`space` has the values of the names that are not the function's own."""

    def __init__(self, space: dict[str, Any]) -> None:
        self.space = space

    def visit(self, node: ast.AST) -> Any:
        match self.generic_visit(node):
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _call("_ieee", ast.Constant(_OPERATORS[type(op)]), left, right)
            case ast.AugAssign(target, op, value) if type(op) in _OPERATORS:
                value = _call("_ieee", ast.Constant(f"i{_OPERATORS[type(op)]}"), target, value)
                return ast.copy_location(ast.Assign([target], value), node)
            case ast.Call(function, args, []):
                name, arity = _FUNCTIONS.get(id(self.value(function)), ("", None))
                return _call("_ieee", ast.Constant(name), *args) if len(args) == arity else node
            case ast.Subscript(array, ast.Tuple(index), ast.Load()):
                is_sliced = any(isinstance(one, ast.Slice) for one in index)
                return node if is_sliced else _call("_item", array, *index)
            case ast.Attribute(attr="pi" | "e" | "inf" | "nan") if isinstance(self.value(node), float):
                return _call("float", ast.Constant(repr(float(self.value(node)))))
        return node

    def value(self, node: ast.AST) -> Any:
        """What a global name, or a module's attribute, stands for."""
        if isinstance(node, ast.Attribute) and isinstance(module := self.value(node.value), ModuleType):
            return getattr(module, node.attr, None)
        return self.space.get(node.id) if isinstance(node, ast.Name) else None


def _call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(args), [])
