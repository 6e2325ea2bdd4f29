"""Prints the tables of docs/methods.md that compare `auto` with each kind of program.

islands sweep kinds-study --out DIR
python -m benchmarks.kinds DIR
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.bench import table

KINDS = ("growing-gnp", "gnp", "decision-tree", "score-tree")
Runs = list[dict[str, Any]]


def finished(folder: Path) -> dict[str, dict[str, Runs]]:
    """Summaries by problem and by the value of its grid. A sweep may be unfinished."""
    found: dict[str, dict[str, Runs]] = defaultdict(lambda: defaultdict(list))
    for file in sorted(folder.glob("runs/*/seed-*/summary.json")):
        if (summary := json.loads(file.read_text()))["status"] == "finished":
            name, description = file.parents[1].name, json.loads(file.with_name("run.json").read_text())
            problem = json.loads(file.with_name("settings.json").read_text())["problem"]
            summary["sign"] = 1 if description["objectives"][summary["score"]] == "max" else -1
            summary["average"] = median if problem["name"] == "gymnasium" else mean
            found[name.partition(",")[0]][name.rpartition("=")[2]].append(summary)
    return found


def figure(runs: Runs, controller: str = "champion", field: str = "mean") -> float:
    return runs[0]["average"](run["test"][controller][field] for run in runs)


def cell(runs: Runs) -> str:
    return f"{figure(runs):.4g} ({len(runs)})" if runs else ""


def main(folder: Path) -> None:
    actions, formulas = [], []
    for problem, runs in finished(folder).items():
        auto = runs["auto"] or runs["async"]
        if not auto:
            continue
        sign, random = auto[0]["sign"], figure(auto, "random")
        start = [problem, cell(auto), str(max(run["test"]["champion"]["size"] for run in auto))]
        if runs["async"]:
            formulas.append([*start, cell(runs["none"]), f"{random:.4g}"])
        elif singles := [sign * figure(runs[kind]) for kind in KINDS if runs[kind]]:
            short = (max(singles) - sign * figure(auto)) / (max(singles) - sign * random)
            actions.append([*start, *(cell(runs[kind]) for kind in KINDS), f"{random:.4g}", f"{short:.1%}"])
    start = ["Problem", "`auto`", "Most nodes"]
    print(table([*start, *(f"`{kind}`" for kind in KINDS), "Random", "`auto` falls short by"], actions))
    print(table([*start, "Without migration", "Random"], formulas))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
