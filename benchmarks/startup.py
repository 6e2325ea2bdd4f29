"""What the command imports, what a second run compiles, and how long it takes to start."""

import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import islands
from benchmarks.bench import BRIEF, CORES, HERE, TWO_ISLANDS, Bench, call, command_line, table, timed

ACTORS = 2 + CORES + 1  # those of two-islands.yaml: islands, evaluators and the pool
BARE_RAY = f"""
import time
import ray
from islands.cluster.session import ray_session

@ray.remote(num_cpus=0)
class Empty:
    def ready(self):
        pass

with ray_session():
    actors = [Empty.remote() for _ in range({ACTORS})]
    ray.get([actor.ready.remote() for actor in actors])
    print("ready at", time.time())
"""
REFUSED = {
    "a misspelt key": {"generatoins": 5},
    "a population past its limit": {"islands.population": 10**7},
    "programs past 4 GB": {"islands.population": 10**6, "gnp.judgment_nodes": 10_000},
    "a world past its limit": {"problem.width": 10**5},
}


def measure(bench: Bench) -> Iterator[str]:
    rows = [_light(bench, "`islands --help`", command_line("--help"), 0)]
    for name, changes in REFUSED.items():
        line = command_line("run", TWO_ISLANDS, "--out", bench.folder(), changes=changes)
        rows.append(_light(bench, f"Refusing {name}", line, 2))
    yield table(("Command", "Seconds", "Imports of Ray or numba", "Target", "Met"), rows)

    cache = bench.folder()
    _run(bench, cache)
    first, ours, bare, forked = {*cache.rglob("*.nbc")}, [], [], []
    for _ in range(bench.repeats):
        ours.append(_run(bench, cache))
        bare.append(_empty_actors(bench.released()))  # which starts Ray as it comes, but for its web requests
        forked.append(_empty_actors(HERE))
    assert first, "compiled code is no longer kept there"
    ratio = median(ours) / median(bare)
    row = [median(forked), median(ours), median(bare), *bench.judge("start-up", ratio, "≤", 1.2)]
    heading = f"Our Ray, {ACTORS} empty actors, s", "Launch to first generation, s", "Bare Ray, s"
    yield table((*heading, "Ratio", "Target", "Met"), [row])
    added = len({*cache.rglob("*.nbc")} - first)
    row = [len(first), *bench.judge("compiled again", added, "=", 0, "")]
    yield table(("Files of code that a first run compiles", "That later runs add", "Target", "Met"), [row])


def _empty_actors(checkout: Path) -> float:
    began = time.time()
    return (
        float(re.findall(r"ready at (\S+)", call([sys.executable, "-c", BARE_RAY], cwd=checkout))[0]) - began
    )


def _light(bench: Bench, name: str, line: list[str], status: int) -> list[str | float]:
    printed = call([line[0], "-X", "importtime", *line[1:]], status)
    imported = set(re.findall(r"^import time:.*\| +(\w+)", printed, re.MULTILINE))
    assert "islands" in imported, "the list of imports was not understood"
    seconds = median(timed(lambda: call(line, status))[0] for _ in range(bench.repeats))
    return [name, seconds, *bench.judge(f"imports, {name}", len(imported & {"ray", "numba"}), "=", 0, "")]


def _run(bench: Bench, cache: Path) -> float:
    """Seconds from launch to the first generation."""
    out, changes = bench.folder(), BRIEF | {"generations": 2, "rules.tuning.rounds": 1}
    began, line = time.time(), command_line("run", TWO_ISLANDS, "--out", out, changes=changes)
    call(line, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)})
    return first_generation_at(islands.Run(out)) - began


def first_generation_at(run: islands.Run) -> float:
    """By the clock. `seconds.startup` alone would leave out starting Python and importing the product."""
    seconds, ended = run.summary["seconds"], (run.folder / "summary.json").stat().st_mtime
    return ended - (seconds["total"] - seconds["startup"])
