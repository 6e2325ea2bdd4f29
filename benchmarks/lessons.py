"""A growing graph's generations against the C prototype of their method: one core each, the same steps."""

import os
import resource
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.bench import PROTOTYPES, Bench, call, table, timed
from benchmarks.kernel import FLAGS
from islands.evaluators.local import LocalEvaluators
from islands.evolution.island import restore
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.settings.load import load_settings

PROTOTYPE = PROTOTYPES / "soft.c"
NODES = 120


def measure(bench: Bench) -> Iterator[str]:
    steps, program = bench.size(100_000_000, 1_000_000), bench.scratch / "prototype"
    if not PROTOTYPE.exists():
        ours = median(_ours(steps, seed) for seed in range(bench.repeats))
        yield table(("Ours, ns a step",), [[ours]]) + "\n\nThe prototype is not on this machine."
        return
    call(["cc", *FLAGS, str(PROTOTYPE), "-o", str(program), "-lm"])
    pairs = [(_ours(steps, seed), _theirs(program, steps, seed)) for seed in range(bench.repeats)]
    verdict = bench.judge("growing graphs", median(theirs / ours for ours, theirs in pairs), "≥", 2)
    row = [*map(median, zip(*pairs, strict=True)), *verdict]
    yield table(("Ours, ns a step", "C, ns a step", "Ratio", "Target", "Met"), [row])
    yield f"CPU time of {steps:,} agent-steps with up to {NODES} nodes. Ours includes the Python side."


def _ours(steps: int, seed: int) -> float:
    changes = {
        "islands.count": 1,
        "growth": {"nodes": NODES, "episodes": 1024},
        "rules.tuning.enabled": False,
    }
    plan = make_plan(load_settings("tileworld", changes | {"seed": seed, "stop.agent_steps": steps}))
    evaluators = LocalEvaluators(plan.problem.environment, plan.spaces)
    island = restore(plan.configs[0], 0, evaluators, Snapshot(), 0, {})  # loads the compiled code
    seconds = 0.0
    while island.tally.steps < steps:
        seconds += timed(partial(island.advance, island.generation + 1, {}, False), time.process_time)[0]
    return seconds / island.tally.steps * 1e9


def _theirs(program: Path, steps: int, seed: int) -> float:
    def children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    knobs = {"B": steps, "seed": seed, "nodes": NODES, "every": 30, "acts": 3, "clone": 0.6}
    variables = os.environ | {name: str(value) for name, value in knobs.items()}
    seconds, _ = timed(partial(call, [str(program)], cwd=PROTOTYPE.parent, env=variables), children)
    return seconds / steps * 1e9
