"""From a preset, a YAML file or a mapping, and `--set` changes, to checked settings."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from islands.evaluators.errors import InputError
from islands.evaluators.files import read_text
from islands.plugins.resolver import anchor_code
from islands.problems import PROBLEMS, kind_of
from islands.settings.model import ISLAND_KEYS, Settings

PRESETS = Path(__file__).parent / "presets"
MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1_000_000, 12, 200_000
#: Keys that hold a path. In a file they are relative to that file.
PATH_KEYS = ["start.population", "start.pool"]
PATH_KEYS += [f"problem.{key}" for name in PROBLEMS for key in PROBLEMS.find(name).paths]

Source = str | Path | Mapping[str, Any]
Tree = dict[str, Any]


def load_settings(source: Source, changes: Mapping[str, Any] | None = None) -> Settings:
    tree = merge(read_source(source), anchor_paths(nest(changes or {}), Path.cwd()))
    anchor_code(tree, Path.cwd())
    return validate(tree, "" if isinstance(source, Mapping) else str(source))


def preset_names() -> list[str]:
    return sorted(file.stem for file in PRESETS.glob("*.yaml"))


def locate(source: str | Path) -> Path:
    """The file of a preset's name, or of a path."""
    if source in preset_names():
        return PRESETS / f"{source}.yaml"
    if not (path := Path(source).expanduser()).exists():
        raise InputError(f"{source} is neither a file nor a preset ({', '.join(preset_names())})")
    return path


def extended(base: Any, folder: Path) -> str | Path:
    """What `extends: base` means in a file in `folder`."""
    return base if base in preset_names() else folder / Path(str(base)).expanduser()


def read_source(source: Source, seen: tuple[Path, ...] = ()) -> Tree:
    """The unchecked keys of `source`, over those of what it `extends`."""
    if isinstance(source, Mapping):
        tree, folder = nest(source), Path.cwd()
    else:
        path = locate(source).resolve()
        if path in seen:
            raise InputError(f"{source}: `extends` goes round in a circle")
        content = parse_yaml(read_text(path, MAX_BYTES), str(source))
        if not isinstance(content, dict):
            raise InputError(f"{source} must hold lines of `key: value`")
        tree, folder, seen = nest(content, f"{source}: "), path.parent, (*seen, path)
    base = tree.pop("extends", None)
    tree = anchor_paths(tree, folder)
    anchor_code(tree, folder)
    if base is None:
        return tree
    return merge(read_source(extended(base, folder), seen), tree)


def parse_changes(pairs: Iterable[str]) -> dict[str, Any]:
    """`--set KEY=VALUE`, where a value is written as in YAML."""
    changes = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise InputError(f"--set {pair}: write it as KEY=VALUE")
        literal = key in PATH_KEYS and value not in ("", "null")
        changes[key] = value if literal else parse_yaml(value, f"--set {key}")
    return changes


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names: set[str] = set()
        for key, _ in node.value:
            if str(key.value) in names:  # YAML would keep the last one, silently
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is given twice", problem_mark=key.start_mark
                )
            names.add(str(key.value))
        return super().construct_mapping(node, deep)


def _whole(loader: Any, node: Any) -> int | str:
    try:
        return int(node.value)
    except ValueError:
        return node.value


def _real(loader: Any, node: Any) -> float | str:
    return node.value if ":" in node.value else loader.construct_yaml_float(node)


# YAML 1.1 reads 1e9 as text, 010 as eight and 1:30 as ninety. What is no plain number stays text here.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789"
)
_Loader.add_constructor("tag:yaml.org,2002:int", _whole)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)
_Loader.add_constructor("tag:yaml.org,2002:float", _real)


def parse_yaml(text: str, where: str) -> Any:
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{where} is not YAML that can be read: {str(error)[:200]}") from None
    level, values = [content], 0  # aliases can make a small file huge, or endless
    for _ in range(MAX_DEPTH):
        groups = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        values += sum(map(len, groups))
        if values > MAX_VALUES:
            break
        level = [item for group in groups for item in group]
    if level:
        raise InputError(f"{where} is past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values")
    return content


def nest(flat: Mapping[Any, Any], where: str = "", prefix: str = "") -> Tree:
    """Turn keys such as `islands.count` into nested ones. A key that is spelt both ways is refused."""
    tree: Tree = {}
    for key, value in flat.items():
        # A user's own arguments and column names are not ours to take apart.
        if isinstance(value, Mapping) and str(key).rpartition(".")[2] not in ("arguments", "columns"):
            value = nest(value, where, f"{prefix}{key}.")
        for part in reversed(str(key).split(".", MAX_DEPTH)):
            value = {part: value}
        if twice := _overlap(tree, value):
            raise InputError(f"{where}`{prefix}{twice}` is given twice")
        _merge_into(tree, value)
    return tree


def _overlap(one: Tree, other: Tree) -> str | None:
    """A key to which both give a value."""
    for key in one.keys() & other.keys():
        if not (isinstance(one[key], dict) and isinstance(other[key], dict)):
            return str(key)
        if inner := _overlap(one[key], other[key]):
            return f"{key}.{inner}"
    return None


def leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The inverse of `nest`."""
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Tree:
    """`changes` over `base`. Naming another problem, representation or search drops the old one's keys."""
    tree: Tree = {}
    _merge_into(tree, base)
    if _renames(tree.get("problem"), changes.get("problem"), "name"):
        del tree["problem"]
    if _renames(tree, changes, "representation"):
        tree.pop("program", None)
    if _renames(tree.get("selection"), changes.get("selection"), "method"):
        tree["selection"].pop("arguments", None)
    _merge_into(tree, changes)
    return tree


def _renames(old: Any, new: Any, key: str) -> bool:
    return (
        isinstance(old, dict) and isinstance(new, dict) and key in old and new.get(key, old[key]) != old[key]
    )


def _merge_into(tree: Tree, changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict):
            if not isinstance(tree.get(key), dict):
                tree[key] = {}
            _merge_into(tree[key], value)
        else:
            tree[key] = value


def anchor_paths(tree: Tree, folder: Path) -> Tree:
    for section, _, key in (path.partition(".") for path in PATH_KEYS):
        if isinstance(tree.get(section), dict) and isinstance(tree[section].get(key), str | PathLike):
            tree[section][key] = str((folder / Path(tree[section][key]).expanduser()).resolve())
    return tree


def changed(settings: Settings, changes: Mapping[str, Any], where: str = "") -> Settings:
    tree = merge(settings.model_dump(mode="json"), anchor_paths(nest(changes), Path.cwd()))
    return validate(tree, where)


def allow_only(changes: Mapping[str, Any], keys: Iterable[str], what: str) -> None:
    for key, _ in leaves(nest(changes)):
        if not any(key == allowed or key.startswith(f"{allowed}.") for allowed in keys):
            raise InputError(f"{what} cannot change `{key}`, only: {', '.join(keys)}")


def for_island(settings: Settings, island: int) -> Settings:
    """The run's settings with one island's overrides."""
    own = dict(settings.islands.overrides.get(island, {}))
    if not own:
        return settings
    if "population" in own:
        own["islands.population"] = own.pop("population")
    where = f"islands.overrides.{island}"
    allow_only(own, ISLAND_KEYS, f"{where}: an island")
    bare = settings.model_copy(update={"islands": settings.islands.model_copy(update={"overrides": {}})})
    return changed(bare, own, where)


def validate(tree: Mapping[str, Any], where: str = "") -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        problems = [explain(problem, Settings, tree) for problem in error.errors()[:5]]
        raise InputError("\n".join(f"{where}: {line}" if where else line for line in problems)) from None


def explain(problem: Any, model: type[BaseModel], tree: Mapping[str, Any]) -> str:
    """One of pydantic's errors, in the user's keys."""
    path = [str(part) for part in problem["loc"]]
    if path[:1] == ["problem"]:
        del path[1:2]  # pydantic puts the kind of problem there
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        section: Any = model
        for part in path[:-1]:
            is_problem = part == "problem"
            section = (
                PROBLEMS.find(kind_of(tree[part])) if is_problem else section.model_fields[part].annotation
            )
        known = list(getattr(section, "model_fields", ()))
        near = difflib.get_close_matches(path[-1].lower(), known, n=1)
        hint = (
            f"did you mean `{'.'.join([*path[:-1], near[0]])}`?" if near else f"there are {', '.join(known)}"
        )
        return f"`{key}` is not a key; {hint}"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        forms = problem["ctx"]["pattern"].strip("^$()").split("|")
        message = "it must be " + " or ".join("module:name" if "[" in form else form for form in forms)
    if problem["type"] == "model_type":
        message = "it must hold keys of its own"
    if isinstance(problem["input"], Mapping):
        return f"{key}: {message}" if key else message
    return f"{key} = {str(problem['input'])[:80]}: {message[0].lower()}{message[1:]}"
