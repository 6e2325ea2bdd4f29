"""The page of one run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.reports import progress
from islands.results.catalogue import views
from islands.results.folder import home_of
from islands.results.run import Run
from islands.search.population import SIZE
from islands.settings.load import leaves
from islands.views import layout
from islands.views.charts import BLUE, Interval, dots, intervals, plot
from islands.views.drawing import MUTED
from islands.views.page import Block, Figure, Listing, Page, Table, Widget
from islands.views.typeset import Sheet
from islands.views.view import View, as_sheet, figure

MAX_RULES = 1000  # for each controller
MAX_VERTICES = 300
MAX_LINES = 1000
MAX_FORMULAS = 100
UNFINISHED = "The run has not finished, so some results are missing. `islands resume` goes on with it."


def run_page(folder: Path) -> Page:
    run = Run(folder)
    summary = run.summary
    evolved = {name: view() for name, view in views(run).items() if not name.startswith("front-")}
    notes = [*summary["notes"], *filter(None, [summary.get("error")])]
    if summary["status"] != "finished":
        notes.insert(0, UNFINISHED)
    sections: dict[str, list[Block]] = {
        "Scores": [*_scores(run, evolved)],
        "Front": [*_front(run)],
        "Episode": [],
        "Learning": [*progress.learning(run)],
        "Champion": [*_champion(run, evolved.get("champion"))],
        "Rules": [*_rules(evolved)],
        "Settings": [*_settings(run)],
    }
    for title, block in reversed([*run.settings.problem.report(run, evolved)]):
        sections.setdefault(title, []).insert(0, block)
    return Page(home_of(folder).resolve().name, "run", summary["status"], _facts(run), notes, sections)


def _facts(run: Run) -> dict[str, Any]:
    settings, summary = run.settings, run.summary
    return {
        "problem": settings.problem.name,
        "representation": settings.representation,
        "islands": settings.islands.count,
        "population of each": settings.islands.population,
        "generations": summary["generations"],
        "agent-steps": summary["agent_steps"],
        "seconds evolving": summary["seconds"].get("evolve"),
        "hypervolume ratio": summary.get("hypervolume_ratio"),
        "seed": str(settings.seed),
    }


def _scores(run: Run, evolved: dict[str, View]) -> Iterator[Block]:
    tests = {name: test for name, test in run.summary["test"].items() if not name.startswith("front-")}
    score = run.summary["score"]
    if not tests:
        return
    rows = [
        Interval(name, test["mean"], *test["interval"])._replace(colour=BLUE if name in evolved else MUTED)
        for name, test in tests.items()
    ]
    better = "Higher" if run.description["objectives"][score] == "max" else "Lower"
    kind = "unseen episodes" if run.summary.get("unseen", True) else "episodes on the training data"
    episodes = next(iter(tests.values()))["episodes"]
    caption = f"Means over {episodes:,} {kind}, with 95% intervals. {better} is better. Baselines are grey."
    yield Figure("scores", "Test scores", intervals(rows, score), caption)
    cells = [[name, _estimate(test), _estimate(test.get("champion_minus"))] for name, test in tests.items()]
    caption = "With 95% intervals. Differences are paired: all controllers met the same episodes."
    yield Table(
        "In figures", Sheet(["controller", score, "champion minus it"], cells, 1), caption, wide=False
    )
    if len(run.description["objectives"]) > 1:
        yield Table("Every objective", _objectives(run, list(tests)), folded=True)
    if formulas := [(name, test) for name, test in tests.items() if "formula" in test]:
        lines = [f"{name}: {test['formula']}  {test.get('constants', '')}" for name, test in formulas]
        yield Listing("The baselines' formulas", "\n".join(lines), folded=True)


def _estimate(test: dict[str, Any] | None) -> str:
    if not test or test["mean"] is None:
        return "-" * bool(test)
    low, high = test["interval"]
    return figure(test["mean"]) + ("" if low is None else f" ({figure(low)} to {figure(high)})")


def _objectives(run: Run, controllers: list[str]) -> Sheet:
    names, tests = list(run.description["objectives"]), run.summary["test"]
    rows = [[one, *(figure(tests[one]["objectives"][name]) for name in names)] for one in controllers]
    return Sheet(["controller", *names], rows, 1)


def _front(run: Run) -> Iterator[Block]:
    if not run.findings.front:
        return
    names = [f"front-{at}" for at in range(len(run.front))]
    caption = "Scores on the validation episodes that chose the members."
    if "front" not in run.summary:  # a problem that appraises its front draws it too
        across, up = run.settings.objectives[:2]
        points = np.column_stack([run.front[across], run.front[up]])
        yield Figure("front", "The front", plot([dots("", points, BLUE, names)], across, up), caption)
    table = run.front.select(list(dict.fromkeys([*run.settings.objectives, SIZE])))
    sheet = as_sheet(table.add_column(0, "controller", pa.array(names)))
    yield Table("Its members", sheet, caption, wide=False)
    if tested := [name for name in names if name in run.summary["test"]]:
        yield Table("Its members on the test episodes", _objectives(run, tested), folded=True)
    known = views(run)
    if formulas := [f"{name}: {text}" for name in names[:MAX_FORMULAS] if (text := known[name]().formula())]:
        yield Listing(f"The formulas of {len(formulas)} members", "\n".join(formulas), folded=True)


def _champion(run: Run, view: View | None) -> Iterator[Block]:
    if not view or not (champion := run.findings.champion):
        return
    yield f"From island {champion.island}. {view.caption}"
    diagram, lines = view.diagram(None), view.lines(None)
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"... and {len(lines) - MAX_LINES:,} more lines, which `islands show` prints."]
    yield Listing("As text", "\n".join(lines), folded=not view.formula())
    if len(diagram.vertices) <= MAX_VERTICES:
        yield Figure("champion", "The champion", layout.draw(diagram), view.legend, wide=True)
    else:
        yield f"Past {MAX_VERTICES} nodes it is not drawn here. `islands export --format dot` has all of it."


def _rules(evolved: dict[str, View]) -> Iterator[Block]:
    lists = [
        {"name": name} | rules
        for name, view in sorted(evolved.items(), key=lambda pair: pair[0] != "rules-compact")
        if (rules := view.searchable(MAX_RULES))
    ]
    if lists:
        yield (
            f"The page holds up to {MAX_RULES:,} rules of each controller, and the search covers only those. "
            "`islands export --format csv` gives them all."
        )
        yield Widget("reports/page/rules", lists)


def _settings(run: Run) -> Iterator[Block]:
    keys = leaves(run.settings.model_dump(mode="json"))
    rows = [
        [key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for key, value in keys
    ]
    yield Table("Every key", Sheet(["key", "value"], rows, 2), folded=True)
    made = run.description["versions"] | {"digest": run.summary.get("digest", "-")}
    rows = list(map(list, made.items()))
    yield Table("Versions and digest", Sheet(["name", "value"], rows, 2), folded=True)
