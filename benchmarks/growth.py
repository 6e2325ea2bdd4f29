"""What ten times the job costs in time and memory."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import pyarrow as pa
import pyarrow.parquet as pq

import islands
from benchmarks import inputs
from benchmarks.bench import BRIEF, Bench, apart, command_line, peak_bytes, table, timed
from benchmarks.matching import match, paper_held_out
from islands.evolution.plan import make_plan
from islands.results.rule_tables import pool_to_table
from islands.rules.table import RuleTable
from islands.settings.load import load_settings

MB = 2**20
#: Does the work once, and returns its seconds.
Job = Callable[[], float]


def measure(bench: Bench) -> Iterator[str]:
    jobs = {
        "Population": (partial(_evolving, "islands.population", {"generations": 2}), bench.size(200, 10)),
        "Worlds": (partial(_evolving, "training.episodes", {"generations": 5}), bench.size(20, 1)),
        "Generations": (partial(_evolving, "generations", {}), bench.size(10, 2)),
        "Rules": (_rules, bench.size(100_000, 2_000)),
        "Rows": (_rows, bench.size(100_000, 2_000)),
    }
    rows = []
    for name, (prepare, size) in jobs.items():
        small, large = apart(_costs, prepare, size, bench.repeats, bench.scratch)
        for at, what in enumerate(("seconds", "MB")):
            verdict = bench.judge(f"growth in {what}, {name.lower()}", large[at] / small[at], "≤", 12)
            rows.append([f"{name}, {size:,} to {10 * size:,}", what, small[at], large[at], *verdict])
    yield table(("Job", "Cost", "Small", "Ten times", "Ratio", "Target", "Met"), rows)

    generations = bench.size(50, 2)
    (before, pool), (after, larger) = (_on_ray(bench, times * generations) for times in (1, 10))
    verdict = bench.judge("memory over ten times the generations", after - before, "≤", larger - pool, " MB")
    heading = ("Generations on Ray", "Peak of all processes, MB", "Growth", "The pools' growth", "Met")
    yield table(heading, [[f"{generations} to {10 * generations}", f"{before:.0f} to {after:.0f}", *verdict]])


def _costs(prepare: Callable[[Path, int], Job], size: int, repeats: int, scratch: Path) -> list[list[float]]:
    """Seconds and peak MB, at `size` and at ten times it.

    The peak is of what the job allocates. The process's own is mostly libraries, and would hide any growth.
    """
    costs = []
    for times in (1, 10):  # in this order, because Arrow's peak cannot be reset
        job = prepare(scratch, times * size)
        if times == 1:
            job()  # loads the compiled code
        seconds = median(job() for _ in range(repeats))
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1] + pa.default_memory_pool().max_memory()
        tracemalloc.stop()
        costs.append([seconds, peak / MB])
    return costs


def _evolving(key: str, others: dict[str, int], scratch: Path, size: int) -> Job:
    changes = BRIEF | {"islands.population": 30} | others | {key: size}

    def job() -> float:
        run = islands.run("tileworld-paper", changes, out=mkdtemp(dir=scratch), inline=True)
        return run.summary["seconds"]["evolve"]

    return job


def _rules(scratch: Path, size: int) -> Job:
    held_out = paper_held_out()
    rules = inputs.random_rules(held_out.plan.spaces, size)
    # A matcher remembers its choices, so a pool that wanders more would seem slower. One step in each
    # of many worlds gives every pool nearly the same observations.
    held_out.plan.problem.environment.steps = 1

    def work() -> None:
        pool = RuleTable(rules["key"].shape[1])
        pool.merge(rules)
        pq.write_table(pool_to_table(pool.sorted(), held_out.plan.spaces), scratch / "rules.parquet")
        match(held_out, pool.rules, 100)

    return lambda: timed(work)[0]


def _rows(scratch: Path, size: int) -> Job:
    path = apart(inputs.result_table, scratch, size)  # or writing it would count in Arrow's peak
    return lambda: timed(lambda: make_plan(load_settings("allocation", {"problem.table": str(path)})))[0]


def _on_ray(bench: Bench, generations: int) -> tuple[float, float]:
    """The peak MB of all a run's processes together, and the MB of one copy of its pools."""
    out = bench.folder()
    changes = BRIEF | {"generations": generations, "islands.population": 30}
    line = command_line("run", "tileworld-paper", "--out", out, changes=changes)
    return peak_bytes(line, 0.2) / MB, islands.Run(out).findings.pool.nbytes / MB
