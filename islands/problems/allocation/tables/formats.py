"""Which tool wrote a table, and so what its columns mean."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.columns import (
    ABSENT,
    TIME_UNITS,
    Choice,
    chosen_columns,
    could_be,
    guess,
    unit_of,
)
from islands.problems.allocation.tables.sheet import Sheet, key, listing

ASLIB_RUNS, ASLIB_DESCRIPTION = "algorithm_runs.arff", "description.txt"
ESTIMATOR = r"(?s)^([A-Za-z_]\w*)\(.*\)$"  # as scikit-learn prints one

# The columns that give each format away.
_SIGNS = {
    "pikater": {"agenttype", "duration"},
    "weka": {"keydataset", "keyscheme"},
    "scikit-learn": {"meanfittime"},
    "aslib": {"instanceid", "algorithm", "runstatus"},
    "islands": {"errorrate", "rmse", "cpuseconds", "sample"},
}
_MAX_DESCRIPTION_BYTES = 2**20


@dataclass
class Layout:
    format: str
    roles: dict[str, int]  # "accuracy" stands in place of "error" where higher is better
    time_unit: str = "seconds"
    notes: list[str] = field(default_factory=list)
    cutoff: float = math.nan  # the time at which runs were stopped

    @property
    def quality(self) -> str | None:
        return next((role for role in ("error", "accuracy") if role in self.roles), None)


def understand(sheet: Sheet, choice: Choice, path: Path | None, in_folder: bool) -> Layout:
    keys = {key(name) for name in sheet.names}
    name = next((name for name, signs in _SIGNS.items() if signs <= keys), "plain")
    layout = Layout(name, chosen_columns(sheet, choice))
    roles = layout.roles
    absent = choice.names.keys() - roles.keys()
    if name == "scikit-learn":
        _scikit_learn(sheet, layout)
    described = name == "aslib" and _aslib(sheet, layout, path)
    for role in ("dataset", "model", "error", "accuracy", "time", "parameters", "status"):
        settled = role in roles or (role in ("error", "accuracy") and layout.quality)
        if not settled and (column := guess(sheet, role, roles)) is not None:
            roles[role] = column
    if name == "scikit-learn" and "model" not in roles and "parameters" in roles:
        roles["model"] = roles["parameters"]
        layout.notes.append("no parameter is an estimator, so each setting counts as a model")

    for role in ("error", "accuracy", "time"):
        if role.replace("accuracy", "error") in absent:
            roles.pop(role, None)

    present = set(roles) | ({"error"} if layout.quality else set())
    if path and (in_folder or name == "scikit-learn"):
        present.add("dataset")  # the file's name
    # One measure is enough, unless the other may be there under a name that we do not know.
    for role, other in (("error", "time"), ("time", "error")):
        if role in present or other not in present:
            continue
        if described or role in absent or not _has_candidate(sheet, layout, role):
            present.add(role)
    if lacking := [role for role in ("dataset", "model", "error", "time") if role not in present]:
        raise InputError(
            f"{sheet.source}: no column for {' or '.join(lacking)} among {listing(sheet.names)}; "
            f"name it with --columns (or problem.columns) {','.join(f'{role}=NAME' for role in lacking)}"
            + (", or accuracy=NAME where higher is better" if "error" in lacking else "")
            + (f", or {lacking[0]}={ABSENT} if there is none" if lacking in (["error"], ["time"]) else "")
        )
    layout.time_unit = time_unit(sheet, layout, choice)
    return layout


def time_unit(sheet: Sheet, layout: Layout, choice: Choice) -> str:
    time = sheet.names[layout.roles["time"]] if "time" in layout.roles else ""
    unit = "milliseconds" if layout.format == "pikater" and key(time).startswith("duration") else "seconds"
    return choice.time_unit or (named if (named := unit_of(time)) in TIME_UNITS else unit)


def _has_candidate(sheet: Sheet, layout: Layout, role: str) -> bool:
    return any(
        pa.types.is_duration(sheet.columns[i].type)
        or pc.any(pc.match_substring_regex(sheet.text(i), r"^[-+\x{2212}]?[.,]?\d")).as_py()
        for i, name in enumerate(sheet.names)
        if i not in layout.roles.values()
        and could_be(name, role)
        and not pa.types.is_nested(sheet.columns[i].type)
    )


def _scikit_learn(sheet: Sheet, layout: Layout) -> None:
    roles = layout.roles
    scores = [i for i, name in enumerate(sheet.names) if key(name).startswith("meantest")]
    if scores and not layout.quality:
        roles["accuracy"] = _one_of(sheet, scores, ("meantestscore", "meantestaccuracy"), "accuracy")
    estimators = [
        i
        for i, name in enumerate(sheet.names)
        if key(name).startswith("param")
        and pc.any(pc.match_substring_regex(sheet.text(i), ESTIMATOR)).as_py()
    ]
    if estimators and "model" not in roles:
        steps = ("clf", "classifier", "model", "estimator", "regressor", "reg")
        roles["model"] = _one_of(sheet, estimators, tuple(f"param{step}" for step in steps), "model")


def _one_of(sheet: Sheet, columns: list[int], usual: tuple[str, ...], role: str) -> int:
    best = [i for i in columns if key(sheet.names[i]) in usual] or columns
    if len(best) > 1:
        raise InputError(
            f"{sheet.source}: any of {listing(sheet.names[i] for i in best)} could be the {role}; "
            f"choose with --columns {role}=NAME"
        )
    return best[0]


def _aslib(sheet: Sheet, layout: Layout, path: Path | None) -> bool:
    """Take the measures from the scenario's description. False where there is none."""
    roles = layout.roles
    description = path.with_name(ASLIB_DESCRIPTION) if path else None
    if description is None or not description.is_file():
        if roles.keys() & {"error", "accuracy", "time"}:
            return False
        raise InputError(
            f"{sheet.source}: an ASlib scenario needs its {ASLIB_DESCRIPTION} beside it, to say which way "
            "its measures point; or give --columns error=NAME,time=NAME"
        )
    measures, layout.cutoff = _described(description)
    for name, maximize, kind in measures:
        role = "time" if kind == "runtime" else "accuracy" if maximize else "error"
        column = sheet.find(name)
        if column is None:
            raise InputError(f"{sheet.source}: no column {name!r}, which {ASLIB_DESCRIPTION} names")
        if role == "accuracy" and roles.get("error") == column:
            raise InputError(f"{description}: higher is better in {name!r}; write accuracy={name}")
        if role == "time" or not layout.quality:
            roles.setdefault(role, column)
    return True


def _described(path: Path) -> tuple[list[tuple[str, bool, str]], float]:
    """Each measure's name, whether it is maximised and its kind; and the cutoff time."""
    try:
        if path.stat().st_size > _MAX_DESCRIPTION_BYTES:
            raise InputError(f"{path}: larger than 1 MiB, which is the limit")
        described = yaml.load(path.read_text(encoding="utf-8-sig"), yaml.BaseLoader)  # text only, no objects
    except (OSError, UnicodeDecodeError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as YAML: {error}") from None
    lists: list[Any] = []
    for name in ("performance_measures", "maximize", "performance_type"):
        value = described.get(name) if isinstance(described, dict) else None
        value = [value] if isinstance(value, str) else value
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f"{path}: {name} is missing, or is not a list")
        if lists and len(value) != len(lists[0]):
            raise InputError(f"{path}: {name} must have one entry for each of performance_measures")
        lists.append(value)
    names, maximize, kinds = lists
    if not {word.lower() for word in maximize} <= {"true", "false", "yes", "no"}:
        raise InputError(f"{path}: maximize must hold true or false, not {listing(maximize)}")
    measures = [
        (name, maximize[i].lower() in ("true", "yes"), kinds[i].lower()) for i, name in enumerate(names)
    ]
    with suppress(KeyError, TypeError, ValueError):  # it may be '?'
        return measures, float(described["algorithm_cutoff_time"])
    return measures, math.nan
