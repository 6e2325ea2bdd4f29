"""Digests of the user's code, so that a sweep never mixes runs of different code."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from islands.evaluators.tracebacks import is_users
from islands.plugins.resolver import Objects, named_code
from islands.settings.live_code import has_file, live_digest
from islands.settings.model import Settings

#: A loaded module runs as it was until it is reloaded, which gives it a new spec.
_READ: dict[str, tuple[ModuleSpec, str, list[str]]] = {}


def code_digests(settings: Settings, objects: Objects) -> dict[str, str]:
    """Of each module that the settings name, or that such a one imports. Comments do not count.

    Also of each named thing that is in no module's file, as one from the running script is.
    """
    waiting: list[str] = []
    digests: dict[str, str] = {}
    for text in named_code(settings.model_dump(mode="json")):
        module, _, path = text.partition(":")
        waiting.append(module)
        if "<" in path or not has_file(module):
            with suppress(AttributeError, KeyError):  # it is only text that looks like a name
                thing = (
                    objects[text]
                    if text in objects
                    else reduce(getattr, path.split("."), sys.modules[module])
                )
                digests[text], used = live_digest(thing)
                waiting += used
    for name in waiting:
        spec = None if name in (*digests, "", "__main__") else _spec(name)
        if spec and spec.origin and spec.origin.endswith(".py") and is_users(spec.origin):
            with suppress(OSError):  # it was deleted after its import
                if name not in _READ or _READ[name][0] is not spec:
                    _READ[name] = spec, *_read(Path(spec.origin).read_bytes(), spec.parent or "")
                _, digests[name], imported = _READ[name]
                waiting += [name.rpartition(".")[0], *imported]
    return digests


def _spec(name: str) -> ModuleSpec | None:
    """Where a module is, without importing it or its packages."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if "." not in name:
        return find_spec(name)
    places = getattr(_spec(name.rpartition(".")[0]), "submodule_search_locations", None)
    return PathFinder.find_spec(name, places) if places else None


def _read(source: bytes, package: str) -> tuple[str, list[str]]:
    """The digest, and the names that may be modules which it imports."""
    imported: list[str] = []
    with suppress(SyntaxError, ValueError, RecursionError):  # then the bytes themselves count
        tree = ast.parse(source)
        imported = list(_imports(tree, package))
        source = ast.unparse(tree).encode()
    return hashlib.sha256(source).hexdigest(), imported


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import that the module only tries
                parent = resolve_name("." * node.level + (node.module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
