"""Runs the presets of docs/problems.md on ten seeds, and prints their table. Run it again to go on."""

import argparse
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import islands
from benchmarks.bench import table

Tests = dict[str, dict[str, Any]]  # a summary's `test`
BOTH = ["mean_flow", "max_tardiness"]
OPTIMAL_COST = 4.73  # Zipkin (2008)


class Case(NamedTuple):
    preset: str
    changes: dict[str, Any]
    figures: dict[str, Callable[[Tests], float]]


def field(controller: str, name: str = "mean") -> Callable[[Tests], float]:
    return lambda tests: tests[controller][name]


def dominated(tests: Tests) -> int:
    """How many baselines some member of the front beats on one objective, and is no worse on the other."""
    points = {name: [test["objectives"][one] for one in BOTH] for name, test in tests.items()}
    front = [points[name] for name in tests if name.startswith("front-") and tests[name]["feasible"]]
    return sum(
        any(ours != theirs and ours[0] <= theirs[0] and ours[1] <= theirs[1] for ours in front)
        for theirs in (points[name] for name in tests if "formula" in tests[name])
    )


def saving(tests: Tests) -> float:
    return 100 * (1 - tests["champion"]["mean"] / tests["2pt-winq-npt"]["mean"])


def over_optimum(tests: Tests) -> float:
    return 100 * (tests["champion"]["mean"] / OPTIMAL_COST - 1)


def plain(preset: str, score: str, baseline: str, **more: Callable[[Tests], float]) -> Case:
    figures = {score: field("champion"), f"That of `{baseline}`": field(baseline)}
    return Case(preset, {}, figures | more | {"Nodes": field("champion", "size")})


CASES = {
    "binpacking": plain("binpacking", "Excess, %", "sum-of-squares"),
    "jobshop": plain("jobshop", "Mean flow time", "2pt-winq-npt", **{"Below that, %": saving}),
    "jobshop-front": Case("jobshop", {"objectives": BOTH}, {"Baselines dominated, of 5": dominated}),
    "inventory": plain("inventory", "Cost", "capped-base-stock", **{"Above the optimum, %": over_optimum}),
}


def summary_of(case: Case, seed: int, folder: Path) -> dict[str, Any]:
    """A run that was cut short starts again, so that its time is that of a whole one."""
    file = folder / "summary.json"
    if file.exists() and (summary := json.loads(file.read_text()))["status"] == "finished":
        return summary
    shutil.rmtree(folder, ignore_errors=True)
    summary = islands.run(case.preset, case.changes, seed=seed, out=folder).summary
    print(f"{folder.name}: {summary['seconds']['total']:.0f} s", file=sys.stderr)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.presets", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the runs are kept")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(10))
    options, rows = parser.parse_args(), []
    for name in options.only:
        case = CASES[name]
        summaries = [summary_of(case, seed, options.folder / f"{name}-{seed}") for seed in options.seeds]
        figures = {label: [of(one["test"]) for one in summaries] for label, of in case.figures.items()}
        figures["Seconds a run"] = [one["seconds"]["total"] for one in summaries]
        for label, values in figures.items():
            cells = [f"{value:.4g}" for value in (median(values), min(values), max(values))]
            rows.append([f"`{name}`", label, *cells])
    print(table(("Runs", "Figure", "Median", "Least", "Most"), rows))


if __name__ == "__main__":
    main()
