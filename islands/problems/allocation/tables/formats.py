"""Which tool wrote a table, and so what its columns mean."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError

from islands.evaluators.errors import InputError
from islands.evaluators.files import read_text
from islands.problems.allocation.tables.columns import ABSENT, TIME_UNITS, ColumnMap, could_be, guess, unit_of
from islands.problems.allocation.tables.raw import RawTable, key, listing, matches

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
_Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class _Scenario(BaseModel):
    """What we use of ASlib's description. The lists have an entry for each measure."""

    performance_measures: Annotated[list[str], _Listed]
    maximize: Annotated[list[bool], _Listed]
    performance_type: Annotated[list[str], _Listed]
    algorithm_cutoff_time: Any = None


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


def understand(raw: RawTable, chosen: ColumnMap, path: Path | None, in_folder: bool) -> Layout:
    keys = {key(name) for name in raw.names}
    name = next((name for name, signs in _SIGNS.items() if signs <= keys), "plain")
    layout = Layout(name, chosen.locate(raw))
    roles = layout.roles
    absent = chosen.names.keys() - roles.keys()
    if name == "scikit-learn":
        _scikit_learn(raw, layout)
    described = name == "aslib" and _aslib(raw, layout, path)
    for role in ("dataset", "model", "error", "accuracy", "time", "parameters", "status"):
        settled = role in roles or (role in ("error", "accuracy") and layout.quality)
        if not settled and (column := guess(raw, role, roles)) is not None:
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
        if described or role in absent or not _has_candidate(raw, layout, role):
            present.add(role)
    if lacking := [role for role in ("dataset", "model", "error", "time") if role not in present]:
        raise InputError(
            f"{raw.source}: no column for {' or '.join(lacking)} among {listing(raw.names)}; "
            f"name it with --columns (or problem.columns) {','.join(f'{role}=NAME' for role in lacking)}"
            + (", or accuracy=NAME where higher is better" if "error" in lacking else "")
            + (f", or {lacking[0]}={ABSENT} if there is none" if lacking in (["error"], ["time"]) else "")
        )
    layout.time_unit = time_unit(raw, layout, chosen)
    return layout


def time_unit(raw: RawTable, layout: Layout, chosen: ColumnMap) -> str:
    time = raw.names[layout.roles["time"]] if "time" in layout.roles else ""
    unit = "milliseconds" if layout.format == "pikater" and key(time).startswith("duration") else "seconds"
    return chosen.time_unit or (named if (named := unit_of(time)) in TIME_UNITS else unit)


def _has_candidate(raw: RawTable, layout: Layout, role: str) -> bool:
    return any(
        pa.types.is_duration(raw.columns[i].type) or matches(raw.text(i), r"^[-+\x{2212}]?[.,]?\d").any()
        for i, name in enumerate(raw.names)
        if i not in layout.roles.values() and could_be(name, role)
        if not pa.types.is_nested(raw.columns[i].type)
    )


def _scikit_learn(raw: RawTable, layout: Layout) -> None:
    roles = layout.roles
    scores = [i for i, name in enumerate(raw.names) if key(name).startswith("meantest")]
    if scores and not layout.quality:
        roles["accuracy"] = _one_of(raw, scores, ("meantestscore", "meantestaccuracy"), "accuracy")
    parameters = [i for i, name in enumerate(raw.names) if key(name).startswith("param")]
    estimators = [i for i in parameters if matches(raw.text(i), ESTIMATOR).any()]
    if estimators and "model" not in roles:
        steps = ("clf", "classifier", "model", "estimator", "regressor", "reg")
        roles["model"] = _one_of(raw, estimators, tuple(f"param{step}" for step in steps), "model")


def _one_of(raw: RawTable, columns: list[int], usual: tuple[str, ...], role: str) -> int:
    return raw.only([i for i in columns if key(raw.names[i]) in usual] or columns, role)


def _aslib(raw: RawTable, layout: Layout, path: Path | None) -> bool:
    """Take the measures from the scenario's description. False where there is none."""
    roles = layout.roles
    description = path.with_name(ASLIB_DESCRIPTION) if path else None
    if description is None or not description.is_file():
        if roles.keys() & {"error", "accuracy", "time"}:
            return False
        raise InputError(
            f"{raw.source}: an ASlib scenario needs its {ASLIB_DESCRIPTION} beside it, to say which way "
            "its measures point; or give --columns error=NAME,time=NAME"
        )
    scenario = _read_scenario(description)
    with suppress(TypeError, ValueError):  # it may be '?'
        layout.cutoff = float(scenario.algorithm_cutoff_time)
    names, directions, kinds = scenario.performance_measures, scenario.maximize, scenario.performance_type
    if not len(names) == len(directions) == len(kinds):
        raise InputError(f"{description}: maximize and performance_type must have an entry for each measure")
    for name, maximize, kind in zip(names, directions, kinds, strict=True):
        role = "time" if kind.lower() == "runtime" else "accuracy" if maximize else "error"
        column = raw.find(name)
        if column is None:
            raise InputError(f"{raw.source}: no column {name!r}, which {ASLIB_DESCRIPTION} names")
        if role == "accuracy" and roles.get("error") == column:
            raise InputError(f"{description}: higher is better in {name!r}; write accuracy={name}")
        if role == "time" or not layout.quality:
            roles.setdefault(role, column)
    return True


def _read_scenario(path: Path) -> _Scenario:
    try:
        described = yaml.load(read_text(path, _MAX_DESCRIPTION_BYTES), yaml.BaseLoader)  # makes no objects
        return _Scenario.model_validate(described if isinstance(described, dict) else {})
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as YAML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
