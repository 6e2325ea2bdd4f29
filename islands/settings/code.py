"""Digests of the user's modules, so that a sweep never mixes runs of different code."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

from evaluators.tracebacks import is_users
from islands.settings.load import leaves
from islands.settings.model import Settings
from islands.settings.section import IMPORT_PATH


def code_digests(settings: Settings) -> dict[str, str]:
    """Of each loaded module that the settings name, or that such a one imports. Comments do not count.

    The running script is left out: it also holds the sweep's seeds and conditions, which may change.
    """
    texts = (value for _, value in leaves(settings.model_dump(mode="json")) if isinstance(value, str))
    waiting = [text.partition(":")[0] for text in texts if re.fullmatch(IMPORT_PATH, text)]
    digests: dict[str, str] = {}
    for name in waiting:
        module = sys.modules.get(name)
        file = getattr(module, "__file__", None) or ""
        if name not in (*digests, "__main__") and file.endswith(".py") and is_users(file):
            tree = ast.parse(Path(file).read_bytes())
            digests[name] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
            waiting += _imports(tree, getattr(module, "__package__", ""))
    return digests


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
