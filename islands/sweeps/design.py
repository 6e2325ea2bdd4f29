"""From a sweep's preset, file or mapping to its checked conditions. It imports neither Ray nor numba."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from islands.evaluators.errors import InputError
from islands.evaluators.files import read_text
from islands.plugins.resolver import anchor_code, search_in
from islands.plugins.section import Section
from islands.settings import load
from islands.settings.model import Settings
from islands.settings.text import as_text

MAX_CONDITIONS, MAX_RUNS, MAX_NAME = 1000, 100_000, 200
SEEDS_FORM = "a count (10 is seeds 0 to 9) or a list of whole numbers"


class SweepFile(Section):
    base: Any = None
    seeds: Any = None
    grid: Any = None
    conditions: Any = None
    metrics: list[str] = []
    compare: Any = None
    parallel: Literal["auto", "runs", "islands"] = "auto"
    nodes: Annotated[int, Field(ge=1)] | None = None
    report: bool = True


#: `report` is a run's key too.
OWN_KEYS = SweepFile.model_fields.keys() - {"report"}


@dataclass(frozen=True)
class Condition:
    name: str
    settings: Settings
    seeds: list[int]
    #: The values of its grid's keys.
    factors: dict[str, Any]

    def folder(self, seed: int) -> str:
        """Relative to the sweep's. A name that is not safe in a path is told from others by its hash."""
        plain = re.sub(r"[^A-Za-z0-9_.=,+-]+|^\.|\.$", "_", self.name.replace(", ", ","))[:80]
        if plain != self.name.replace(", ", ","):
            plain += "-" + hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return f"runs/{plain}/seed-{seed}"


#: With this many CPUs for each run, a run spreads over actors of its own.
SPREAD_FROM = 3


@dataclass(frozen=True)
class Design:
    conditions: list[Condition]
    metrics: list[str]
    #: By family: each comparison's two sides, as [condition, metric or None].
    families: dict[str, list[list[list[Any]]]]
    parallel: str
    nodes: int | None
    report: bool

    @property
    def runs(self) -> int:
        return sum(len(condition.seeds) for condition in self.conditions)

    @property
    def spread_from(self) -> float:
        """With this many CPUs in all, even the first runs get actors of their own."""
        return {"islands": 0, "auto": SPREAD_FROM * self.runs, "runs": math.inf}[self.parallel]


def load_design(source: load.Source, changes: Mapping[str, Any] | None = None) -> Design:
    """`changes` are a sweep's own keys, such as `seeds`, or a run's, which then hold for every condition."""
    where, folder, content = "the sweep", Path.cwd(), source
    if not isinstance(source, Mapping):
        path = load.locate(source).resolve()
        where, folder = str(source), path.parent
        content = load.parse_yaml(read_text(path, load.MAX_BYTES), where)
        if isinstance(content, dict) and content and not content.keys() & OWN_KEYS:
            content = {"base": path}  # a run's file, to be given seeds by `changes`
    own = {key: value for key, value in (changes or {}).items() if key in SweepFile.model_fields}
    rest = load.nest({key: value for key, value in (changes or {}).items() if key not in own})
    try:
        file = _checked(content, own)
        conditions = _conditions(file, folder, load.anchor_paths(rest, Path.cwd()), "seeds" in own)
        families = _families(file.compare, [condition.name for condition in conditions])
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return Design(conditions, file.metrics, families, file.parallel, file.nodes, file.report)


def _checked(content: Any, changes: Mapping[str, Any]) -> SweepFile:
    if not isinstance(content, Mapping):
        raise InputError("it must hold lines of `key: value`")
    for key in content:
        if str(key).partition(".")[0] in {*Settings.model_fields, "extends"} - {"seed", "report"}:
            raise InputError(f"`{key}` is a run's key; in a sweep it goes under `base` (see docs/sweeps.md)")
    try:
        return SweepFile.model_validate({**content, **changes})
    except ValidationError as error:
        raise InputError(load.explain(error.errors()[0], SweepFile, content)) from None


def _conditions(file: SweepFile, folder: Path, changes: load.Tree, same_seeds: bool) -> list[Condition]:
    base, runs = _keys(file.base, "base"), 0
    found: dict[str, Condition] = {}
    named = _mapping(file.conditions, "conditions") or {"": {}}
    for label, given in named.items():
        if not isinstance(label, str | int | float) or isinstance(label, bool):
            raise InputError(f"conditions: YAML reads one name as {label}; put it in quotes")
        own = _keys(given, f"conditions.{label}")
        seeds = own.pop("seeds", file.seeds)
        seeds = _seeds(file.seeds if same_seeds else seeds)
        grid = _mapping(file.grid, "grid") | _mapping(own.pop("grid", None), f"conditions.{label}.grid")
        for factors in _points(grid):
            parts = [str(label), *(f"{key}={as_text(value)}" for key, value in factors.items())]
            name = ", ".join(filter(None, parts)) or "base"
            try:
                settings = _settings(base, own, factors, changes, folder)
            except InputError as error:
                raise InputError(f"condition `{name}`: {error}") from None
            condition, runs = Condition(name, settings, seeds, factors), runs + len(seeds)
            if len(name) > MAX_NAME or not name.isprintable():
                raise InputError(
                    f"condition {name[:60]!r}: a name is one line of up to {MAX_NAME} characters"
                )
            if found.setdefault(condition.folder(0).lower(), condition) is not condition:
                raise InputError(f"two conditions are called `{name}`, if case is ignored")
            if len(found) > MAX_CONDITIONS or runs > MAX_RUNS:
                raise InputError(f"it is past the limits of {MAX_CONDITIONS:,} conditions, {MAX_RUNS:,} runs")
    return list(found.values())


def _settings(
    base: load.Tree, own: load.Tree, factors: load.Tree, changes: load.Tree, folder: Path
) -> Settings:
    """Each of these is laid over the one before, and all over what the last `extends` names."""
    layers = [load.nest(layer) for layer in (base, own, factors)]
    varied = {key for key, _ in load.leaves(layers[2])}
    for layer, who in ((layers[1], "the condition"), (changes, "--set")):
        if both := varied.intersection(key for key, _ in load.leaves(layer)):
            raise InputError(f"`{min(both)}` is set both by the grid and by {who}")
    if any("seed" in layer for layer in (*layers, changes)):
        raise InputError("`seed` cannot be set in a sweep; its `seeds` gives them")
    parents = [layer.pop("extends") for layer in layers if "extends" in layer]
    tree: load.Tree = {}
    if parents:
        tree = load.read_source(load.extended(parents[-1], folder))
    # The sweep gets one report; its runs get theirs only where it asks.
    for layer in ({"report": False, "seed": 0}, *layers, changes):
        if "code_folder" in layer or not tree.get("code_folder"):
            anchor_code(layer, Path.cwd() if layer is changes else folder)
        else:  # a run keeps one folder, but the sweep's own modules must be found too
            search_in(folder)
        tree = load.merge(tree, load.anchor_paths(layer, folder))
    return load.validate(tree)


def _keys(given: Any, key: str) -> load.Tree:
    """A preset's or a file's name alone stands for `extends: NAME`."""
    return {"extends": str(given)} if isinstance(given, str | Path) else _mapping(given, key)


def _mapping(given: Any, key: str) -> dict[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"`{key}` must hold lines of `key: value`")
    return dict(given or {})


def _seeds(given: Any) -> list[int]:
    if given is None:
        raise InputError(f"`seeds` is missing: give {SEEDS_FORM}")
    seeds = range(given) if type(given) is int else given
    if not isinstance(seeds, list | tuple | range) or not seeds or seeds[MAX_RUNS:]:
        raise InputError(f"seeds = {given!r:.40}: give {SEEDS_FORM}, from 1 to {MAX_RUNS:,} seeds")
    if not all(type(seed) is int and 0 <= seed < 2**63 for seed in seeds):
        raise InputError(f"`seeds` must be {SEEDS_FORM}, each from 0 to 2^63 - 1")
    if len(set(seeds)) < len(seeds):
        raise InputError("`seeds` names a seed twice, which would count one run as two")
    return list(seeds)


def _points(grid: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    axes = dict(load.leaves(load.nest(grid, "grid: ")))
    for key, values in axes.items():
        if not isinstance(values, list | tuple | range) or not values:
            raise InputError(f"grid: `{key}` must be a list of the values to try")
    if math.prod(map(len, axes.values())) > MAX_CONDITIONS:
        raise InputError(f"the grid is past the limit of {MAX_CONDITIONS:,} conditions")
    return (dict(zip(axes, point, strict=True)) for point in product(*axes.values()))


def _families(given: Any, names: list[str]) -> dict[str, list[list[list[Any]]]]:
    families = {"comparisons": given} if isinstance(given, list | tuple) else _mapping(given, "compare")
    checked = {}
    for family, pairs in families.items():
        if not isinstance(pairs, list | tuple) or any(
            not isinstance(pair, list | tuple) or len(pair) != 2 for pair in pairs
        ):
            raise InputError(
                f"compare.{family} must be a list of pairs, such as [[A, B], [A/rules, C/rules]]"
            )
        checked[str(family)] = [[_side(str(side), names, family) for side in pair] for pair in pairs]
    return checked


def _side(text: str, names: list[str], family: str) -> list[Any]:
    if text in names:
        return [text, None]
    name, _, metric = text.rpartition("/")
    if name not in names or not metric:
        raise InputError(f"compare.{family}: `{text}` names no condition; there are: {'; '.join(names[:20])}")
    return [name, metric]
