"""Every feature as users call it, on small and large inputs. These have no targets: they show the gaps."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.parquet as pq
from numba.core.event import install_recorder

import islands
from benchmarks import inputs
from benchmarks.bench import BRIEF, TWO_ISLANDS, Bench, call, command_line, table, timed
from examples.ant import Ant
from islands.results.checkpoint import Checkpoints
from islands.results.rule_tables import pool_to_table

T = TypeVar("T")
ONE_ISLAND = {"islands.count": 1, "islands.population": 100, "training.episodes": 4}

LARGE_WORLD = {"name": "tileworld", "width": 100, "height": 100, "agents": 20, "tiles": 600, "holes": 600}
#: Runs that are given only a problem and a budget.
BUDGETS: dict[str, dict[str, Any]] = {
    "`auto` on the tile-world, 3 million steps": {"problem.name": "tileworld", "stop.agent_steps": 3e6},
    "`auto` on the tile-world, 100 million": {"problem.name": "tileworld", "stop.agent_steps": 1e8},
    "`auto` in the 100 x 100 world, 30 million": {"problem": LARGE_WORLD, "stop.agent_steps": 3e7},
    "`auto` on the ant, 30 million": {"problem.name": "ant", "stop.agent_steps": 3e7},
    "`auto` on the job shop, 30 million": {"problem.name": "jobshop", "stop.agent_steps": 3e7},
    "`auto` on an inventory with 30 inputs, 30 million": {
        "problem": {"name": "inventory", "lead_time": 30},
        "stop.agent_steps": 3e7,
    },
}


def measure(bench: Bench) -> Iterator[str]:
    rows, rules = bench.size(1_000_000, 5_000), bench.size(1_000_000, 5_000)
    csv = inputs.result_table(bench.scratch, rows)
    runs = [[name, *_evolve(bench, settings)] for name, settings in _cases(bench, csv, rows).items()]
    runs += [[name, *_spend(bench, settings)] for name, settings in BUDGETS.items()]
    speeds = ("Evaluations a second", "Million agent-steps a second")
    yield table(("Inline, one core", "Whole call, s", "`seconds.evolve`", *speeds), runs)
    yield table(("Call", "Seconds"), [*_whole_calls(bench, csv, rows), *_large_pool(bench, rules)])


def _cases(bench: Bench, csv: Path, rows: int) -> dict[str, dict[str, Any]]:
    problems: dict[str, dict[str, Any]] = {
        "the tile-world": {"generations": 20},
        "task allocation": {"problem.name": "allocation", "generations": 10},
        "the ant trail": {"problem.name": Ant(inputs.trail(bench.scratch)), "generations": 50},
        "CartPole": {"problem": {"name": "gymnasium", "id": "CartPole-v1"}, "generations": 2},
    }
    cases = {
        f"`{representation}` on {name}": {"representation": representation, **settings}
        for name, settings in problems.items()
        for representation in ("gnp", "decision-tree", "score-tree")
    }
    many = bench.size(10_000, 200)
    return cases | {
        "`auto` in a 100 x 100 world, with 20 agents and 600 tiles": {
            "problem": LARGE_WORLD,
            "generations": 2,
        },
        "600-node graphs": {"gnp": {"judgment_nodes": 400, "processing_nodes": 200}, "generations": 20},
        "`auto` with a population of 30": {"islands.population": 30, "generations": 50},
        f"`auto` with a population of {many:,}": {"islands.population": many, "generations": 2},
        f"NSGA-II on {many:,} score trees": {
            **{"extends": "allocation", "islands.population": many, "generations": 2},
            **{"training.episodes": 1, "problem.tasks": 10, "problem.front_episodes": 2},
        },
        f"Score trees on a {rows:,}-row table": {
            **{"problem": {"name": "allocation", "table": str(csv)}, "generations": 5},
            **{"representation": "score-tree"},
        },
    }


def _evolve(bench: Bench, settings: dict[str, Any]) -> list[float]:
    settings = ONE_ISLAND | BRIEF | settings | bench.size({}, {"generations": 1, "training.episodes": 1})
    return _paces(bench, settings)


def _spend(bench: Bench, settings: dict[str, Any]) -> list[float]:
    """With the closing tests and the report, as a user has them."""
    return _paces(bench, settings | bench.size({}, {"stop.agent_steps": 1, "test.episodes": 2}))


def _paces(bench: Bench, settings: dict[str, Any]) -> list[float]:
    whole, run = _warm(lambda: islands.run(settings, out=bench.folder(), inline=True, progress=False))
    summary, seconds = run.summary, run.summary["seconds"]["evolve"]
    return [whole, seconds, summary["evaluations"] / seconds, summary["agent_steps"] / seconds / 1e6]


def _whole_calls(bench: Bench, csv: Path, rows: int) -> Iterator[tuple[str, float]]:
    def command(*words: Any, changes: dict[str, Any] | None = None) -> float:
        return timed(lambda: call(command_line(*words, changes=changes)))[0]

    generations, rounds, seeds = bench.size((20, 40, 8), (2, 2, 2))
    changes = {"generations": generations, "rules.tuning.rounds": rounds, "report": False}
    changes |= bench.size({}, {"validation.episodes": 2, "test.episodes": 2})
    short = f"`two-islands.yaml`, {generations} generations and {rounds} rounds of tuning"
    seconds, run = _warm(lambda: islands.run(TWO_ISLANDS, changes, out=bench.folder(), inline=True))
    yield f"`islands.run(inline=True)`: {short}", seconds
    yield (
        "`islands run`: the same, on Ray",
        command("run", TWO_ISLANDS, "--out", bench.folder(), changes=changes),
    )

    def more(changes: dict[str, Any]) -> "islands.Run":
        return islands.resume(shutil.copytree(run.folder, bench.folder()), changes, inline=True)

    yield (
        "`islands.resume`: one more generation, and tuning again",
        _warm(partial(more, {"generations": generations + 1}))[0],
    )
    tuning = BRIEF | changes | {"generations": 1, "start.pool": str(run.folder)}
    yield (
        f"`islands.run`: {rounds} rounds of tuning, from that pool",
        _warm(lambda: islands.run(TWO_ISLANDS, tuning, out=bench.folder(), inline=True))[0],
    )
    yield "`islands evaluate`: every controller", command("evaluate", run.folder)
    yield "`islands report`", command("report", run.folder)
    yield "`islands show`", command("show", run.folder)
    yield "`islands play`", command("play", run.folder)
    for name, ending in (("champion", "py"), ("champion", "dot"), ("rules-tuned", "py")):
        out = bench.scratch / f"{name}.{ending}"
        yield (
            f"`islands export`: `{out.name}`",
            command("export", run.folder, "--controller", name, "--out", out),
        )
    yield f"`islands table check`: {rows:,} rows of CSV", command("table", "check", csv)
    design = {"base": BRIEF | ONE_ISLAND | {"generations": generations}, "seeds": seeds}
    yield (
        f"`islands.sweep`: {seeds} runs of {generations} generations, on Ray",
        timed(lambda: islands.sweep(design, out=bench.folder()))[0],
    )


def _large_pool(bench: Bench, count: int) -> Iterator[tuple[str, float]]:
    """A real run's folder, with its pool swapped for a generated one."""
    changes = BRIEF | {"generations": 2, "islands.population": 30, "rules.c": [0.01]}
    run = islands.run("tileworld-paper", changes, out=bench.folder(), inline=True)
    checkpoints, pool = Checkpoints(run.folder), inputs.random_rules(run.spaces, count)
    state, _ = checkpoints.load(print)
    state.pool = pool
    pq.write_table(pool_to_table(pool, run.spaces), run.folder / "rules.parquet")
    matching = {"rules.matching": True, "test.episodes": 10}
    calls: dict[str, Callable[[], object]] = {
        "a checkpoint": lambda: checkpoints.save(state),
        "`islands.evaluate` on 10 worlds": lambda: islands.evaluate(run.folder, "rules", matching),
        "`islands.export` as CSV": lambda: islands.export(run.folder, "rules", out=bench.scratch / "all.csv"),
        "`islands.report`": lambda: islands.report(run.folder),
        "`islands.resume` for one generation": lambda: islands.resume(
            shutil.copytree(run.folder, bench.folder()), {"generations": 3}, inline=True
        ),
    }
    for name, work in calls.items():
        yield f"{count:,} rules: {name}", _warm(work)[0]


def _warm(work: Callable[[], T]) -> tuple[float, T]:
    """Times `work`, and again if it had to compile."""
    with install_recorder("numba:compile") as compiled:
        first = timed(work)
    return timed(work) if compiled.buffer else first
