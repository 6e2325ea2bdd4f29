"""Writes a controller as one Python file. Users' names appear only inside string literals."""

import inspect
import re
import sys
import textwrap
from typing import Any

from islands.evaluators.errors import InputError
from islands.evaluators.masks import next_allowed
from islands.views.functions import Function, literal
from islands.views.policies import base, ieee
from islands.views.policies.native import NativeAgent
from islands.views.policies.rule import Rule
from islands.views.policies.translation import Translation
from islands.views.view import View

_IMPORT = re.compile(r"^(?:import|from) .*\n", re.MULTILINE)
_USE = """
It needs {} the standard library of Python 3.10 or later.

    policy = Policy()  # one for each agent and episode; Policy(seed) repeats its draws
"""
_FLAT = """    action = policy.act(observation)

An observation is a sequence: each judgment's result, by number or name, and then each measurement,
in the order of PROGRAM's `judgments` and `measurements` below. A mapping by their names serves too.
The policy applies the cuts itself. The action is a position in `actions`.
"""
_USES = {
    "one of some actions": _FLAT + "With a mask, call policy.act(observation, mask).\n",
    "numbers": """    numbers = policy.act(observation)

An observation is a sequence in the order of PROGRAM's `judgments` and `measurements` below, or a mapping
by their names. The result is a list, with a number for each output, within its bounds.

`rule(*observation)` is the same as a plain function, for a simulator that `FromFunction` ran.
""",
    "one of some candidates": """    position = policy.choose(observation, candidates)

An observation is a sequence in the order of PROGRAM's `judgments` and `measurements` below, and each
candidate one in the order of its `features`. Mappings by their names serve too.
""",
}
_NATIVE = """    action = policy.act(observation, info.get("action_mask"))

The observation is the environment's own, and the action is what its `step` takes.
A mask that is part of the observation need not be passed.
"""
_POLICY = """class Policy({}):
    def __init__(self, seed: Any = None) -> None:
        super().__init__({}, seed)
"""


def python_source(view: View) -> str:
    arguments, kinds = view.arguments(), [next_allowed, base.Agent, view.runtime]
    functions = {one.name: one.source or _unknown(one) for one in _functions(list(arguments.values()))}
    own = "\n".join(functions.values())
    kinds += [ieee._ieee] * bool(re.search(r"\b_(ieee|item)\(", own))
    libraries = set(re.findall(r"(?m)^ *(?:import|from) (\w+)", own)) - sys.stdlib_module_names
    needs = f"{', '.join(sorted(libraries))} and" if libraries else "only"
    use, ending = _USES[view.spaces.decision], [_POLICY.format("Agent", "PROGRAM")]
    if view.translation() and (spaces := view.spaces.spaces):
        kinds += [Translation, NativeAgent]
        use, spaces = _NATIVE, spaces | {"masked": view.spaces.masked}
        ending = [_call("SPACES", Translation, spaces), _POLICY.format("NativeAgent", "PROGRAM, SPACES")]
    elif outputs := view.spaces.outputs:
        kinds.append(Rule)
        kind = "int" if all(output.whole for output in outputs) else "float"
        ending.append(f"rule = Rule(Policy(), {len(outputs)}, {kind})\n")
    use = _USE.format(needs) + use
    modules = [inspect.getsource(inspect.getmodule(one) or base) for one in kinds]
    imports = {
        line for module in modules for line in _IMPORT.findall(module) if not line.startswith("from islands.")
    }
    imports -= {line for line in imports if any(other.startswith(f"{line[:-1]},") for other in imports)}
    bodies = [_IMPORT.sub("", module.partition("\n")[2]).strip() for module in modules]
    head = f'"""A policy exported by islands.\n\n{textwrap.fill(view.caption, 100)}\n{use}"""\n\n'
    head += "".join(sorted(imports, key=lambda line: (line.startswith("from"), line))).rstrip()
    return "\n\n\n".join(
        [head, *bodies, *functions.values(), _call("PROGRAM", view.runtime, arguments), *ending]
    )


def _call(name: str, kind: type, arguments: dict[str, Any]) -> str:
    lines = "".join(f"    {key}={_literal(value)},\n" for key, value in arguments.items())
    return f"{name} = {kind.__name__}(\n{lines})"


def _literal(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], tuple | list):
        return "[\n" + "".join(f"        {literal(item)},\n" for item in value) + "    ]"
    return literal(value)


def _functions(data: Any) -> list[Function]:
    if isinstance(data, list | tuple):
        return [function for item in data for function in _functions(item)]
    return [data] if isinstance(data, Function) else []


def _unknown(function: Function) -> str:
    raise InputError(
        f"{function.name} cannot be exported: it and its helpers must be made by `def` in a file, "
        "and use no classes of tuples or enums"
    )
