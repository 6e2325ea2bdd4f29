"""What makes a run the run that it is: its code, its input files and its settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from evaluators.senses import Senses
from islands.runs.plan import Plan, make_plan
from islands.settings.code import code_digests
from islands.settings.load import leaves
from islands.settings.model import Settings
from islands.settings.objects import Objects
from islands.settings.text import as_text

#: Keys that change no result.
HARMLESS = ("evaluators.count", "checkpoint.seconds", "timeout", "report", "code_folder")


class Difference(NamedTuple):
    kind: Literal["code", "input", "setting", "past"]
    name: str
    text: str


def identified_plan(settings: Settings, objects: Objects, senses: Senses | None = None) -> Plan:
    """A plan whose `code` covers what the running script defines, too."""
    return replace(make_plan(settings, objects, senses), code=code_digests(settings, objects))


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
        if old.get(key) != new.get(key):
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
