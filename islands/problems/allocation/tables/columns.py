"""What a column's name says about it, and the user's own word on that (`--columns`)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.raw import RawTable, key, listing

# Names for each role, as `key` spells them. Where a table has several, the earliest group wins.
_NAMES = {
    "dataset": ["dataset datasetname keydataset", "data task instance instanceid problem"],
    "model": ["model modelname agenttype keyscheme", "algorithm classifier method solver learner estimator"],
    "error": [
        "rmse rootmeansquarederror",
        "error err",
        "errorrate percentincorrect testerror",
        "mse meansquarederror",
        "loss",
    ],
    "accuracy": ["accuracy acc percentcorrect testaccuracy"],
    "time": [
        "trainingtime traintime fittime meanfittime elapsedtimetraining",
        "time seconds",
        "duration runtime elapsed elapsedtime",
        "cputime cpuseconds usercputimetraining",
    ],
    "parameters": ["parameters params", "keyschemeoptions options hyperparameters"],
    "status": ["status runstatus"],
}
_ALL_NAMES = {name for groups in _NAMES.values() for group in groups for name in group.split()}
_HIGHER_IS_BETTER = re.compile(r"accuracy|^acc$|percentcorrect|^meantestscore$|^auc$|areaunder|kappa|^f1")
_LOWER_IS_BETTER = re.compile(r"error|incorrect|rmse|loss")
_COUNTERS = re.compile(r"(key)?(|unnamed0|id|index|run|fold|seed|rep|repeat|repetition|sample|trial|split)")
ABSENT = "none"  # in place of a column's name

# Each unit's spellings, and how to get seconds from it: (multiply by, divide by).
TIME_UNITS = {
    "seconds": ("s sec secs second", 1, 1),
    "milliseconds": ("ms msec millis", 1, 10**3),
    "microseconds": ("us \u03bcs micros", 1, 10**6),
    "nanoseconds": ("ns nanos", 1, 10**9),
    "minutes": ("min mins", 60, 1),
    "hours": ("h hr hrs", 3600, 1),
}
_UNITS = {word: unit for unit, (words, _, _) in TIME_UNITS.items() for word in [unit, *words.split()]}
_UNITS |= dict.fromkeys(["%", "percent", "pct"], "%")


@dataclass(frozen=True)
class ColumnMap:
    """The user's columns by role, and the unit of time if they gave one."""

    names: dict[str, str]
    time_unit: str | None = None

    def count_known(self, row: list[str]) -> int:
        """How many of a row's cells are names of columns that have a role."""
        own = {key(name) for name in self.names.values()}
        stems = {_split(cell)[0] for cell in row[:200] if len(cell) < 100}
        return len(stems & _ALL_NAMES) + len({key(cell) for cell in row} & own if own else ())

    def locate(self, raw: RawTable) -> dict[str, int]:
        """The position of each role's column."""
        found: dict[str, int] = {}
        for role, name in self.names.items():
            column = raw.find(name)
            if column is None and role in ("error", "time") and name.lower() == ABSENT:
                continue
            if column is None:
                raise InputError(f"{raw.source}: no column {name!r} ({role}) among {listing(raw.names)}")
            if column in found.values() and role != "parameters":
                raise InputError(f"columns: {name!r} is given for two roles")
            lower, higher = (bool(way.search(key(name))) for way in (_LOWER_IS_BETTER, _HIGHER_IS_BETTER))
            better, right = ("higher", "accuracy") if higher else ("lower", "error")
            if lower != higher and {role, right} == {"error", "accuracy"} and not negated(name):
                raise InputError(
                    f"{raw.source}: by its name, {better} is better in {name!r}; "
                    f"write {right}={name}, or rename the column"
                )
            found[role] = column
        return found


def parse_columns(columns: str | Mapping[str, str] | None) -> ColumnMap:
    if isinstance(columns, str):
        # Split only before ROLE=, so that a column's name may hold a comma.
        parts = [part for part in re.split(r"[,;](?=\s*\w+\s*=)", columns.strip(" ,")) if part]
        pairs = [part.partition("=")[::2] for part in parts]
    else:
        pairs = list((columns or {}).items())
    names: dict[str, str] = {}
    roles = [*_NAMES, "time_unit"]
    for given, name in pairs:
        role = str(given).strip().lower()
        if role not in roles or not str(name).strip():
            raise InputError(f"columns: expected ROLE=COLUMN, not {given!r}; the roles are {listing(roles)}")
        if role in names:
            raise InputError(f"columns: {role} is given twice")
        names[role] = str(name).strip()
    if {"error", "accuracy"} <= names.keys():
        raise InputError("columns: give error or accuracy, not both")
    unit = names.pop("time_unit", None)
    if unit is not None and _UNITS.get(unit.casefold()) not in TIME_UNITS:
        raise InputError(f"columns: time_unit {unit!r} is not among {listing(TIME_UNITS)}")
    return ColumnMap(names, unit and _UNITS[unit.casefold()])


def unit_of(name: str) -> str | None:
    """The unit in a name such as "time (ms)", "accuracy %" or "Percent_correct"."""
    return "%" if key(name).startswith("percent") else _split(name)[1]


def negated(name: str) -> bool:
    """Whether the name is that of a loss with its sign turned, as scikit-learn's scorers are."""
    scored = key(name).startswith("meantest") and _LOWER_IS_BETTER.search(key(name))
    return bool(scored or re.search(r"(?i)(?<![a-z])neg[\W_]", name))


def measure_named(name: str) -> str | None:
    """The role of the measure that has this name, in the singular or the plural."""
    stems = {stem := _split(name)[0], stem.removesuffix("s"), re.sub("ies$", "y", stem)}
    roles = ("error", "accuracy", "time")
    return next((role for role in roles if stems & {*" ".join(_NAMES[role]).split()}), None)


def could_be(name: str, role: str) -> bool:
    """Whether a column of numbers may be the error or the time, for all that its name says."""
    if _COUNTERS.fullmatch(key(name)):
        return False
    if role == "time":
        return not (_HIGHER_IS_BETTER.search(key(name)) or _LOWER_IS_BETTER.search(key(name)))
    return measure_named(name) != "time"


def guess(raw: RawTable, role: str, taken: Mapping[str, int]) -> int | None:
    """The column whose name suits the role, among those that have none yet."""
    stems = {i: _split(name)[0] for i, name in enumerate(raw.names) if i not in taken.values()}
    for group in _NAMES[role]:
        if found := [i for i, stem in stems.items() if stem in group.split()]:
            return found[0] if role == "parameters" else raw.only(found, role)
    return None


def _split(name: str) -> tuple[str, str | None]:
    """A name's stem and its unit."""
    words = re.findall(r"%|[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    unit = _UNITS.get(words[-1]) if len(words) > 1 else None
    if unit is None or key(name) in _ALL_NAMES:
        return key(name), unit
    return "".join(words[:-2] if words[-2] == "in" else words[:-1]), unit
