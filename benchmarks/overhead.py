"""What a run on Ray costs beyond its kernel."""

from collections.abc import Iterator
from statistics import median

import islands
from benchmarks.bench import CORES, PAPER_POPULATION, Bench, table

#: Our best presets. Those that take minutes are cut short.
PRESETS = {
    "tileworld": {"stop.agent_steps": 200_000_000},
    "allocation": {},
    "jobshop": {"generations": 40},
    "binpacking": {"generations": 60},
    "inventory": {},
}
NO_CLOSING = {"rules.tuning.enabled": False, "rules.matching": False, "test.episodes": 2, "report": False}


def measure(bench: Bench) -> Iterator[str]:
    ratios, checkpoints = [], []
    for count, population in ((1, PAPER_POPULATION), (4, PAPER_POPULATION), (4, PAPER_POPULATION // 4)):
        name, runs = f"{count} of {population}", bench.papers(bench.repeats, count, population)
        summary, seconds = runs[0].summary, [run.summary["seconds"] for run in runs]
        evolve, ideal = (
            median(one["evolve"] for one in seconds),
            median(one["scoring"] / CORES for one in seconds),
        )
        ratio = median(one["evolve"] / (one["scoring"] / CORES) for one in seconds)
        replayed = f"{summary['replayed_steps'] / summary['agent_steps']:.1%}"
        verdict = bench.judge(f"overhead, islands {name}", ratio, "≤", 1.15)
        ratios.append([name, summary["generations"], replayed, evolve, ideal, *verdict])
        share = median(100 * one["checkpoints"] / one["evolve"] for one in seconds)
        cost = median(one["checkpoints"] for one in seconds)
        checkpoints.append([name, cost, *bench.judge(f"checkpoints, islands {name}", share, "<", 3, "%")])
    yield f"`tileworld-paper`, with a checkpoint every {runs[0].settings.checkpoint.seconds:g} s."
    heading = ("Islands", "Generations", "Steps replayed for rules", "`seconds.evolve`", "Kernel / 2, s")
    yield table((*heading, "Ratio", "Target", "Met"), ratios)
    yield table(("Islands", "Checkpoints, s", "Share of `seconds.evolve`", "Target", "Met"), checkpoints)
    rows = [_preset(bench, name, changes) for name, changes in PRESETS.items()]
    yield table(
        ("Preset", "Generations", "`seconds.evolve`", "Kernel / 2, s", "Ratio", "Target", "Met"), rows
    )


def _preset(bench: Bench, name: str, changes: dict[str, int]) -> list[str | float]:
    changes = NO_CLOSING | bench.size(changes, {"generations": 2})
    runs = [islands.run(name, changes, out=bench.folder(), progress=False) for _ in range(bench.repeats)]
    pairs = [(run.summary["seconds"]["evolve"], run.summary["seconds"]["scoring"] / CORES) for run in runs]
    verdict = bench.judge(f"overhead, {name}", median(evolve / ideal for evolve, ideal in pairs), "≤", 1.15)
    return [f"`{name}`", runs[0].summary["generations"], *map(median, zip(*pairs, strict=True)), *verdict]
