"""The run folder: claiming it, writing into it safely, and what identifies the run in it."""

import json
import math
import os
import platform
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evaluators.errors import InputError, RunError
from evaluators.files import read_text
from evaluators.senses import Senses
from islands.lock import sole_writer
from islands.problems.custom import recall_former_limit
from islands.runs.identity import code_record, differences, identified_plan
from islands.runs.places import make_folder, named
from islands.runs.plan import Plan
from islands.runs.watcher import log
from islands.settings.load import changed, validate
from islands.settings.model import Settings
from islands.settings.objects import Objects

FORMAT = 1
LOCK, SUMMARY, EXTENSION = ".lock", "summary.json", "pending-extension"
UNSTARTED = ".unstarted"  # marks a folder that a run began to fill, until it can be resumed
MAX_JSON_BYTES = 1 << 30


class WriteError(RunError):
    """The disk refused a write. What was there before is untouched."""


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise WriteError(f"cannot write {path}: {error.strerror}") from None


def sync_folder(folder: Path) -> None:
    """Make its new names outlast a power cut, where the file system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def home_of(folder: Path) -> Path:
    """The run's own folder, given that or its extension's."""
    return folder.parent if folder.name == EXTENSION and (folder.parent / "run.json").exists() else folder


def resume_command(folder: Path) -> str:
    return f"islands resume {shlex.quote(named(home_of(folder)))}"


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, to_json(content).encode() + b"\n")


def to_json(content: Any) -> str:
    """Strict JSON, which has no NaN: an undefined number is null."""
    plain = json.loads(json.dumps(content), parse_constant=lambda _: None)
    return json.dumps(plain, indent=1)


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_JSON_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def summary_of(folder: Path) -> dict[str, Any]:
    file = folder / SUMMARY
    summary = read_json(file) if file.exists() else {"status": "waiting"}
    if not isinstance(summary, dict) or "status" not in summary:
        raise InputError(f"{file} is damaged: it has no status")
    return summary


def locked(folder: Path) -> AbstractContextManager[None]:
    return sole_writer(folder, folder / LOCK)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a folder for a new run, and hold its lock."""

    def refuse_unless_empty() -> None:
        names = {file.name for file in folder.iterdir()} - {LOCK}
        if "run.json" in names or (names and UNSTARTED not in names):
            hint = f"; `{resume_command(folder)}` goes on with its run" if "run.json" in names else ""
            raise InputError(f"{named(folder)} already exists and is never overwritten{hint}")

    make_folder(folder)
    if not (folder / LOCK).exists():  # leave no lock file in a folder that is not ours
        refuse_unless_empty()
    with locked(folder):
        refuse_unless_empty()
        shutil.rmtree(folder / "inputs", ignore_errors=True)  # those of a run that never started
        yield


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
        "senses": asdict(plan.senses),
        "steps": plan.problem.environment.steps and int(plan.problem.environment.steps),
    }
    write_json(folder / "run.json", description)


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        if (folder / UNSTARTED).exists():
            raise InputError(f"the run in {folder} never started; run it again, with the same --out")
        raise InputError(f"{named(folder)} is not a run folder: it has no run.json")
    description = read_json(folder / "run.json")
    found = description.get("format") if isinstance(description, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(f"{folder} has format {found}, newer than this version's {FORMAT}; upgrade islands")
    if found != FORMAT:
        raise InputError(f"{folder / 'run.json'} is damaged: it names no known format")
    return description


def read_settings(folder: Path) -> Settings:
    return validate(read_json(folder / "settings.json"), str(folder / "settings.json"))


def read_senses(description: dict[str, Any]) -> Senses:
    senses = description["senses"]
    cuts = [(which, value) for which, value in senses["cuts"]]
    if not all(which in range(len(senses["measurements"])) and math.isfinite(value) for which, value in cuts):
        raise InputError("run.json is damaged: a cut names no measurement")
    return Senses(**senses | {"cuts": cuts})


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
    plan = identified_plan(settings, objects, read_senses(description))
    if "steps" not in description:
        recall_former_limit(plan.problem, say)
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
