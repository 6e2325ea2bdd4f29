"""Finds what a setting names: a built-in name, `module:name`, or an object that was given from Python."""

import importlib
import inspect
import pkgutil
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Generic, TypeVar

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.tracebacks import blamed_on, describe, is_users
from islands.plugins.section import IMPORT_PATH

#: Objects given from Python, by the name that stands for them in the settings.
Objects = Mapping[str, Any]

_FOLDERS: set[Path] = set()  # where the user's code has been found
T = TypeVar("T")


class Registry(Generic[T]):
    """The classes that the setting `key` can name. `built_in` has the `module:name` of each of ours."""

    def __init__(self, key: str, base: type[T], built_in: Mapping[str, str]) -> None:
        self.key, self.base, self.built_in = key, base, built_in
        self.pattern = f"^({'|'.join(built_in)}|{IMPORT_PATH})$"

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in)

    def find(self, name: str, objects: Objects | None = None) -> type[T]:
        """Settings may come from somebody else, so nothing but a subclass of `base` is returned."""
        found = pkgutil.resolve_name(self.built_in[name]) if name in self else resolve(name, objects)
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise InputError(f"{self.key}: {name} is not a subclass of islands.{self.base.__name__}")
        return found


def construct(key: str, kind: type[T], /, *args: Any, **arguments: Any) -> T:
    """`kind(*args, **arguments)`, where the arguments are those under the setting `key`."""
    try:
        inspect.signature(kind).bind(*args, **arguments)
    except TypeError as error:
        raise InputError(f"{key}: {kind.__name__}: {error}") from None
    with blamed_on(kind.__name__):
        return kind(*args, **arguments)


def named_code(value: Any) -> list[str]:
    """Each text within some settings that has the form `module:name`."""
    if isinstance(value, Mapping | list):
        return [
            name
            for item in (value.values() if isinstance(value, Mapping) else value)
            for name in named_code(item)
        ]
    return [value] if isinstance(value, str) and re.fullmatch(IMPORT_PATH, value) else []


def name_of(thing: Any) -> str:
    """A name that imports this very thing or else nothing, so that a resumed run never meets another."""
    if getattr(thing, "__name__", "") == "<lambda>":  # a script may have several
        code = thing.__code__
        parts = (
            code.co_code,
            code.co_varnames,
            code.co_names,
            [one for one in code.co_consts if not inspect.iscode(one)],
        )
        return f"{thing.__module__}:{thing.__qualname__}.{zlib.crc32(repr(parts).encode()):08x}"
    if hasattr(thing, "__qualname__"):
        return f"{thing.__module__}:{thing.__qualname__}"
    return f"{name_of(type(thing))}.<object>"


def anchor_code(tree: dict[str, Any], folder: Path) -> None:
    """Where settings name any code, have them remember the folder in which to look for it."""
    if isinstance(tree.get("code_folder"), str):
        tree["code_folder"] = str((folder / Path(tree["code_folder"]).expanduser()).resolve())
    elif named_code(tree):
        tree.setdefault("code_folder", str(folder))


def search_in(folder: str | Path | None) -> None:
    """Look for modules in `folder` too, after the installed ones."""
    if folder and str(folder) not in sys.path:
        sys.path.append(str(folder))


def resolve(name: str, objects: Objects | None) -> Any:
    """A user's class, function or object. With `objects` None, as for a stored run, it is refused."""
    if objects is None:
        raise InputError(f"{name} is a user's code, and reading a run runs none")
    thing = objects[name] if name in objects else _imported(name)
    for module in (name.partition(":")[0], getattr(getattr(thing, "func", thing), "__module__", "")):
        top = sys.modules.get(str(module).partition(".")[0])
        places = [*getattr(top, "__path__", ()), getattr(top, "__file__", None)]
        _FOLDERS.update(Path(place).resolve().parent for place in places if place)
    return thing


def resolve_module(module: str) -> None:
    resolve(f"{module}:__name__", {})


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if not re.fullmatch(IMPORT_PATH, name) or module.endswith(".py"):
        raise InputError(f"{name}: write it as module:name, such as ant:Ant for the class Ant in ant.py")
    if "<" in attribute or (module == "__main__" and not hasattr(sys.modules[module], attribute)):
        raise InputError(
            f"{name} was given from Python and cannot be imported; give it again in `objects=[...]`"
        )
    search_in(Path.cwd())
    importlib.invalidate_caches()  # the file may be newer than this process
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} cannot be imported: {describe(error)}") from error


def send_by_value() -> None:
    """Have Ray send the user's modules themselves, so that no worker needs the files or runs an old copy."""
    from ray import cloudpickle

    for name, module in list(sys.modules.items()) if _FOLDERS else ():
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_source = file.endswith(".py") and module.__name__ == name != "__main__" and is_users(file)
        if is_source and not _FOLDERS.isdisjoint(Path(file).resolve().parents):
            cloudpickle.register_pickle_by_value(module)


def set_aside(given: Mapping[Any, Any]) -> tuple[dict[Any, Any], dict[str, Any]]:
    """Settings are plain data: name each environment or function in its place, and return those too."""
    objects: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value)) if any(map(callable, value)) else value
        if not (isinstance(value, Environment) or callable(value)):
            return value
        if objects.setdefault(name := name_of(value), value) is not value:
            raise InputError(f"two different objects are both called {name}; give each its own name")
        return name

    return plain(given), objects
