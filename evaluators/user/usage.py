"""Reads in a user's source which names it reads, and which it writes outside `self`."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

_MUTATORS = frozenset(
    "append appendleft extend extendleft insert add update setdefault pop popleft popitem remove discard "  # noqa: SIM905
    "clear sort reverse rotate fill subtract".split()
)
_MUTATE_ARGUMENT = ("next", "shuffle", "heappush", "heappop", "insort")
#: What is given to these leaves the episode.
_OUTPUTS = ("print", "logging", "logger", "log", "warnings", "time", "os", "sys")


class Usage(NamedTuple):
    """Variables and attributes alike, by their bare names."""

    #: With a line for each. A name that only feeds itself, a message or an error is not read.
    read: dict[str, int]
    #: Globals, closures' variables and classes' attributes that are assigned or changed in place.
    written: dict[str, int]
    #: Attributes of `self` under `+=` and its like.
    counted: dict[str, int]


@lru_cache(4096)
def usage_of(code: CodeType, file: str) -> Usage:
    """Equal code may be in two files, so `file` is part of the key."""
    nodes = list(_definitions(code, file))
    if not nodes:  # with no source, all that it names may be read
        return Usage(dict.fromkeys(names_in(code), code.co_firstlineno), {}, {})
    usage = Usage({}, {}, {})
    for node in nodes:
        usage.read.update(_reads(node))
        _note_writes(node, code, usage)
    return usage


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions in it."""
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from nested(value)


def names_in(code: CodeType) -> set[str]:
    return {name for part in nested(code) for name in (*part.co_names, *part.co_freevars)}


def _definitions(code: CodeType, file: str) -> Iterator[ast.AST]:
    for node in _functions("".join(linecache.getlines(file))):
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        if (first, getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name):
            yield node


@lru_cache(32)
def _functions(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # it was edited after its import
        return []
    return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _path(node: ast.AST) -> list[str]:
    """`a.b[0].c` gives a, b and c. `type(self).b` gives `__class__` and b."""
    match node:
        case ast.Name(name):
            return [name]
        case ast.Attribute(value, name):
            return [*_path(value), name]
        case ast.Subscript(value):
            return _path(value)
        case ast.Call(ast.Name("type")):
            return ["__class__"]
    return [""]


def _changed(node: ast.AST) -> list[str]:
    """The path of what this very node assigns or changes, if anything."""
    match node:
        case ast.Name() | ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
            return _path(node)
        case ast.Call(ast.Name("setattr"), [holder, ast.Constant(str(name)), _]):
            return [*_path(holder), name]
        case ast.Call(called, [first, *_]) if _path(called)[-1] in _MUTATE_ARGUMENT:
            return _path(first)
        case ast.Call(ast.Attribute(holder, method)) if method in _MUTATORS:
            return _path(holder)
    return []


def _note_writes(function: ast.AST, code: CodeType, usage: Usage) -> None:
    own = {"self", ""}.union(*(part.co_varnames + part.co_cellvars for part in nested(code))) - {"cls"}
    aliases: dict[str, list[str]] = {}
    for node in sorted(ast.walk(function), key=lambda node: getattr(node, "lineno", 0)):
        match node:
            case ast.Assign([ast.Name(name)], value) if name in own:
                aliases[name] = _path(value)
            case ast.AugAssign(ast.Attribute(ast.Name("self"), name), ast.Add() | ast.Sub()):
                usage.counted.setdefault(name, node.lineno)
        if path := _changed(node):
            if not isinstance(node, ast.Name):
                path = aliases.get(path[0], path[:1]) + path[1:]
            if path[0] not in own or "__class__" in path:
                usage.written.setdefault(path[-1], getattr(node, "lineno", 0))


def _reads(node: ast.AST) -> Iterator[tuple[str, int]]:
    if _is_output(node):
        return
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            yield name, node.lineno
        case ast.Assign([target]) | ast.AugAssign(target) | ast.Expr(ast.Call() as target):
            itself = _changed(target)[-1:]
            inner = (read for child in ast.iter_child_nodes(node) for read in _reads(child))
            yield from (read for read in inner if [read[0]] != itself)
            return
    for child in ast.iter_child_nodes(node):
        yield from _reads(child)


def _is_output(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(called)):
            return _path(called)[0].lower() in _OUTPUTS and not _changed(node.value)
        case ast.If(_, body, otherwise):
            return all(map(_is_output, body + otherwise))
    return isinstance(node, ast.Raise | ast.Assert | ast.Pass)
