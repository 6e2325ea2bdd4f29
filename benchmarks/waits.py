"""Compiling, and starting many islands, against the first release."""

import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import islands
from benchmarks.bench import BRIEF, HERE, TWO_ISLANDS, Bench, call, command_line, peak_bytes, table, timed
from benchmarks.startup import first_generation_at

FIRST_RUNS = (
    "`tileworld-paper`, 20 generations, with nothing compiled",
    "The same again, in a world of another size",
    "`two-islands.yaml` on a user's environment, after an edit",
)
MANY = 64


def measure(bench: Bench) -> Iterator[str]:
    sides = bench.released(), HERE
    pairs = [[_first_runs(bench, side) for side in sides] for _ in range(bench.repeats)]
    rows = [
        bench.against_before(name, [(old[at], new[at]) for old, new in pairs], 0.5)
        for at, name in enumerate(FIRST_RUNS)
    ]
    count = bench.size(MANY, 4)
    pairs = [[_many_islands(bench, side, count) for side in sides] for _ in range(bench.repeats)]
    limits = {f"{count} islands: launch to first generation": 0.5, f"{count} islands: peak memory, MB": 2 / 3}
    for at, (name, limit) in enumerate(limits.items()):
        rows.append(bench.against_before(name, [(old[at], new[at]) for old, new in pairs], limit))
    yield table(("Seconds, through the command", "Before", "Now", "Ratio", "Target", "Met"), rows)


def _first_runs(bench: Bench, checkout: Path) -> list[float]:
    (home := bench.folder()).mkdir()
    variables = os.environ | {"NUMBA_CACHE_DIR": str(home / "cache"), "PYTHONPATH": str(checkout)}

    def seconds(source: str, changes: dict[str, object]) -> float:
        line = command_line("run", source, "--out", bench.folder(), changes=changes)
        return timed(partial(call, line, cwd=home, env=variables))[0]

    paper: dict[str, object] = {"generations": 20}
    took = [seconds("tileworld-paper", paper), seconds("tileworld-paper", paper | {"problem.width": 40})]
    own: dict[str, object] = {"problem.name": "edited_world:Corridor"}
    file = Path(shutil.copy(HERE / "benchmarks/edited_world.py", home))
    seconds(TWO_ISLANDS, own)
    file.write_text(file.read_text().replace("LENGTH = 9", "LENGTH = 8"))
    return [*took, seconds(TWO_ISLANDS, own)]


def _many_islands(bench: Bench, checkout: Path, count: int) -> list[float]:
    """Seconds to the first generation, and peak megabytes."""
    changes = BRIEF | {"generations": 2, "islands.population": 20, "rules.tuning.enabled": False}
    call(command_line("run", TWO_ISLANDS, "--out", bench.folder(), "--inline", changes=changes), cwd=checkout)
    out, began = bench.folder(), time.time()
    line = command_line("run", TWO_ISLANDS, "--out", out, changes=changes | {"islands.count": count})
    peak = peak_bytes(line, 0.5, cwd=checkout)
    return [first_generation_at(islands.Run(out)) - began, peak / 1e6]
