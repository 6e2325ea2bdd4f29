"""Each kernel that the first release had, against that release: one core, the same run."""

from collections.abc import Iterator
from pathlib import Path

import islands
from benchmarks import inputs
from benchmarks.bench import BRIEF, HERE, TWO_ISLANDS, Bench, call, command_line, table

TREES = {"generations": 15, "islands.count": 1, "islands.population": 200}
#: Presets are named only where they have not changed.
RUNS = {
    "`gnp` on the tile-world": ("tileworld-paper", {"generations": 30}),
    "`decision-tree` on the tile-world": ("tileworld-paper", TREES | {"representation": "decision-tree"}),
    "`score-tree` on the tile-world": ("tileworld-paper", TREES | {"representation": "score-tree"}),
    "`score-tree` on task allocation": ("allocation-paper", {"generations": 15}),
}


def measure(bench: Bench) -> Iterator[str]:
    rows = []
    ant = {"problem.name": "examples.ant:Ant", "problem.arguments.trail": inputs.trail(bench.scratch)}
    own = {
        "`gnp` in `examples/ant.py`": (TWO_ISLANDS, ant | {"generations": 40, "rules.tuning.enabled": False})
    }
    for name, (preset, changes) in (RUNS | own).items():
        changes = BRIEF | {"rules.enabled": False} | changes | bench.size({}, {"generations": 1})
        sides = bench.released(), HERE
        pairs = [[_pace(bench, side, preset, changes) for side in sides] for _ in range(bench.repeats)]
        rows.append(bench.against_before(name, pairs, 1))
    yield table(("Kernel", "Before, ns a step", "Now", "Ratio", "Target", "Met"), rows)


def _pace(bench: Bench, checkout: Path, preset: str, changes: dict[str, object]) -> float:
    call(
        command_line("run", preset, "--inline", "--out", out := bench.folder(), changes=changes), cwd=checkout
    )
    summary = islands.Run(out).summary
    return summary["seconds"]["scoring"] / summary["agent_steps"] * 1e9
