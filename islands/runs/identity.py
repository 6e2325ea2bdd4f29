"""What makes a run the run that it is: its code, its input files and its settings."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

from islands.cluster.watcher import log
from islands.evaluators.errors import InputError
from islands.evolution.plan import Plan, make_plan
from islands.plugins.resolver import Objects
from islands.results.folder import FORMAT, read_description, read_settings, read_spaces
from islands.settings.load import changed, leaves
from islands.settings.model import Settings
from islands.settings.text import as_text
from islands.storage.files import write_atomically, write_json

#: Keys that change no result.
HARMLESS = ("evaluators.count", "evaluators.most", "checkpoint.seconds", "timeout", "report", "code_folder")
TUNES = "rules.tuning.enabled"


class Difference(NamedTuple):
    kind: Literal["code", "input", "setting", "past"]
    name: str
    text: str


def differences(description: dict[str, Any], settings: Settings, plan: Plan) -> Iterator[Difference]:
    """Between a stored run and a plan. Files count by what they hold, wherever they are now."""
    for name in _edited(description.get("code", {}), plan.code):
        yield Difference("code", name, f"{'' if ':' in name else 'the module '}`{name}` was edited")
    files = sorted(description["inputs"].keys() & plan.problem.inputs.keys())
    for key in files:
        if description["inputs"][key]["digest"] != plan.problem.inputs[key].digest:
            yield Difference("input", key, f"`problem.{key}` holds something else")
    old, new = (dict(leaves(one.model_dump(mode="json"))) for one in (settings, plan.settings))
    for key in sorted((old.keys() | new.keys()) - {*HARMLESS, *(f"problem.{key}" for key in files)}):
        is_idle = key.startswith("rules.tuning.") and not (old[TUNES] or new[TUNES])
        if old.get(key) != new.get(key) and not is_idle:
            yield Difference(
                "setting", key, f"`{key}` was {as_text(old.get(key))} and is now {as_text(new.get(key))}"
            )
    for later in description.get("code_history", [])[1:]:
        yield Difference(
            "past", "", f"it went on with edited code at generation {min(later['from_generation'])}"
        )


def code_record(description: dict[str, Any], plan: Plan, reached: list[int]) -> dict[str, Any]:
    """For run.json: which code lived which generations, if `plan` goes on from `reached`."""
    first = {"from_generation": [0] * len(reached), "code": description.get("code", {})}
    # After a fall back to an earlier checkpoint, generations are lived again.
    starts = (
        entry | {"from_generation": list(map(min, entry["from_generation"], reached))}
        for entry in description.get("code_history", [first])
    )
    history = [entry for entry in starts if entry["from_generation"] != reached]
    if not history or _edited(history[-1]["code"], plan.code):
        history.append({"from_generation": list(reached), "code": plan.code})
    return {"code": plan.code, "code_history": history}


def _edited(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return [name for name, digest in old.items() if new.get(name, digest) != digest]


def describe(folder: Path, plan: Plan) -> None:
    """Write what a run is. `run.json` comes last: a folder that has it can be resumed."""
    for given in plan.problem.inputs.values():
        write_atomically(folder / "inputs" / given.name, given.content())
    write_json(folder / "settings.json", plan.settings.model_dump(mode="json"))
    versions = {name: version(name) for name in ("islands", "ray", "numba", "numpy", "pyarrow")}
    description = {
        "format": FORMAT,
        "seed": plan.settings.seed,
        "versions": versions | {"python": platform.python_version()},
        "reading": plan.settings.problem.reading,
        "inputs": {
            key: {"digest": given.digest, "copy": given.name} for key, given in plan.problem.inputs.items()
        },
        **code_record({}, plan, [0] * plan.settings.islands.count),
        "objectives": dict(plan.goal.directions),
        "senses": asdict(plan.spaces),
        "steps": plan.problem.environment.steps and int(plan.problem.environment.steps),
    }
    write_json(folder / "run.json", description)


def stored_plan(
    folder: Path, changes: dict[str, Any], objects: Objects, say: Callable[[str], None] = log.warning
) -> Plan:
    """The plan of a stored run. Its input files must be as they were, unless `changes` names others.

    Its code may have been mended.
    """
    description, stored = read_description(folder), read_settings(folder)
    settings = changed(stored, changes, "--set")
    kept = [
        key
        for key in description["inputs"]
        if getattr(settings.problem, key, 0) == getattr(stored.problem, key)
    ]
    # Files that are now understood differently cannot be told from changed ones, so the copy stands.
    outdated = kept and description.get("reading", 1) != stored.problem.reading
    if outdated:
        settings = settings.model_copy(update={"problem": settings.problem.as_first_read()})
    for key in kept:
        original = getattr(stored.problem, key)
        if outdated or not (original and Path(original).exists()):
            copy = folder.resolve() / "inputs" / Path(description["inputs"][key]["copy"]).name
            settings = settings.model_copy(update={"problem": settings.problem.from_copy(key, str(copy))})
    plan = make_plan(settings, objects, read_spaces(description))
    if any(key.partition(".")[0] == "problem" for key in changes):
        plan.problem.unseen = plan.problem.is_unseen_by(stored.problem.as_stored(folder, description))
    if "steps" not in description:
        plan.problem.recall_former_limit(say)
    for kind, key, text in differences(description, stored, plan):
        if kind == "code":
            say(f"The code is not what the run last used: {text}.")
        elif kind == "input" and key in kept:
            file = getattr(settings.problem, key)
            raise InputError(
                f"the {key} {file} has changed since the run began. "
                f"Put it back, or move it away to use the copy in {folder / 'inputs'}."
            )
    return plan
