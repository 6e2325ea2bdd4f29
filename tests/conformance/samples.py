"""What the suite runs over: each line of the three tables, the examples, and some users' variants."""

from probe import TINY

import islands
from islands.problems import PROBLEMS
from islands.programs import REPRESENTATIONS
from islands.search import SEARCHES

BASE = TINY | {
    "problem": {"name": "probe:Probe"},
    "migration": {"mode": "lagged", "interval": 2, "lag": 1},
    "rules": {"c": [0.1]},
    "report": False,
}


def with_operators(*operators):
    return {"representation": "score-tree", "tree.operators": ["ADD", "SUB", *operators]}


KINDS = {name: {"representation": name} for name in REPRESENTATIONS} | {
    "own_primitive": with_operators("own_primitive:distance"),
    "own_representation": {"representation": "own_representation:Linear", "program": {"step": 0.1}},
    "arities": with_operators(*(f"variants:{name}" for name in ("gate", "divide", "mix", "less"))),
    **{name: {"representation": f"variants:{name}"} for name in ("Votes", "Network", "Table")},
}
GROWTH = {
    "representation": "growing-gnp",
    "selection.method": "growth",
    "growth.episodes": 32,
    "stop.agent_steps": 10_000_000,  # its schedules then go by steps, so more generations extend a run
}
METHODS = {name: {"selection.method": name} for name in SEARCHES} | {
    "growth": GROWTH,
    "planning": GROWTH | {"selection.method": "planning"},
    "screening": {"training.candidates": 3},
    "own_search": {"selection.method": "own_search:Lexicase"},
    "racing": {"selection": {"method": "variants:Racing", "arguments": {"rounds": 2}}},
}
#: A problem that needs more than its name fails until it has a line here.
_NEEDS = {"gymnasium": {"id": "CartPole-v1", "steps": 30}, "module:name": {"name": "probe:Probe"}}
TASKS = {name: {"problem": {"name": name} | _NEEDS.get(name, {})} for name in PROBLEMS}


def run(folder, *changes):
    merged = {key: value for one in changes for key, value in one.items()}
    return islands.run(BASE, merged, out=folder, inline=True)
