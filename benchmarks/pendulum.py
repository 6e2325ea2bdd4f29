"""Pendulum's steps a second with EnvPool, against Gymnasium and Kozax. Breeding counts, and compiling not."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

import islands
from benchmarks.bench import BRIEF, CORES, Bench, call, table

ISLANDS, EPISODES, TARGET = 2, 8, 5


def measure(bench: Bench) -> Iterator[str]:
    population = bench.size(128, 16)
    pooled = ours(bench, "envpool", population, bench.size(40, 4))
    others = {"Our Gymnasium path": ours(bench, "gymnasium", population, 4)}
    if paces := kozax(bench, "pace", CORES, ISLANDS, population, EPISODES, bench.size(3, 1), bench.repeats):
        others["Kozax, with gymnax"] = median(paces)
    yield f"Pendulum-v1: {ISLANDS} islands of {population} trees, {EPISODES} episodes each, on {CORES} cores."
    rows = [
        [name, pace, pooled, *bench.judge(f"EnvPool, against {name}", pooled / pace, "≥", TARGET)]
        for name, pace in others.items()
    ]
    yield table(("Against", "Steps/s", "With EnvPool", "Ratio", "Target", "Met"), rows)


def kozax(bench: Bench, figure: str, *sizes: int) -> list[float]:
    """The figure of each repeat, or none if Kozax is not installed, which counts as a missed target."""
    python = os.environ.get("KOZAX_PYTHON", sys.executable)  # it may have an environment of its own
    if subprocess.run([python, "-c", "import gymnax, kozax"], capture_output=True).returncode:
        bench.verdicts.append(("kozax is not installed", False))
        return []
    printed = call(
        [python, "-P", str(Path(__file__).parent / "peers/kozax_side.py"), figure, *map(str, sizes)]
    )
    return list(map(float, printed.split("figures:")[-1].splitlines()[0].split()))


def ours(bench: Bench, engine: str, population: int, generations: int) -> float:
    """From when every island has ended its first generation, which compiles, until one has ended its last."""
    settings = BRIEF | {
        "problem": {"name": "gymnasium", "id": "Pendulum-v1", "engine": engine},
        "islands": {"count": ISLANDS, "population": population},
        "training.episodes": EPISODES,
        "generations": generations,
    }
    paces = []
    for seed in range(bench.repeats):
        history = islands.run(settings, seed=seed, out=bench.folder()).history
        island, seconds, steps = (history[name].to_numpy() for name in ("island", "seconds", "agent_steps"))
        each = [(seconds[island == at], steps[island == at].cumsum()) for at in range(ISLANDS)]
        span = max(times[0] for times, _ in each), min(times[-1] for times, _ in each)
        first, last = sum(np.interp(span, *one) for one in each)
        paces.append((last - first) / (span[1] - span[0]))
    return median(paces)
