"""Prints the tables of docs/methods.md that score `auto`, and compare it with each kind of program.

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
            found[name.partition(",")[0]][name.partition("=")[2] or "auto"].append(summary)
    return found


def tested(runs: Runs, controller: str = "champion", field: str = "mean") -> list[float]:
    return [run["test"][controller][field] for run in runs]


def figure(runs: Runs, controller: str = "champion") -> float:
    return runs[0]["average"](tested(runs, controller))


def cell(runs: Runs) -> str:
    return f"{figure(runs):.4g} ({len(runs)})" if runs else ""


def main(folder: Path) -> None:
    alone, actions, formulas = [], [], []
    for problem, runs in finished(folder).items():
        if auto := runs["auto"] or runs["async"]:
            sign, random, scores = auto[0]["sign"], figure(auto, "random"), tested(auto)
            figures = [f"{value:.4g}" for value in (min(scores), max(scores), random)]
            alone.append([problem, cell(auto), *figures, str(max(tested(auto, field="size")))])
            if runs["async"]:
                formulas.append([problem, cell(auto), cell(runs["none"])])
            elif singles := [sign * figure(runs[kind]) for kind in KINDS if runs[kind]]:
                best = max(singles)
                cells = [
                    f"{cell(own)}, {(best - sign * figure(own)) / (best - sign * random):.0%}" if own else ""
                    for own in (auto, *(runs[kind] for kind in KINDS))
                ]
                actions.append([problem, *cells])
    print(table(["Problem", "`auto`", "Least", "Most", "Random", "Most nodes"], alone), end="\n\n")
    print(table(["Problem", *(f"`{kind}`" for kind in ("auto", *KINDS))], actions), end="\n\n")
    print(table(["Problem", "With migration", "Without"], formulas))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
