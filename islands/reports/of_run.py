"""The page of one run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.evolution.members import SIZE
from islands.reports import episode, layout, progress
from islands.reports.charts import BLUE, ORANGE, PALETTE, Interval, Series, intervals, plot
from islands.reports.document import Block, Figure, Listing, Page, Table, Widget
from islands.reports.drawing import MUTED
from islands.runs.stored import Run
from islands.settings.load import leaves
from islands.sweeps.typeset import Sheet
from islands.tables.read import read_table
from islands.views.catalogue import views
from islands.views.graph import GraphView
from islands.views.rule_list import RuleList
from islands.views.score import ScoreView
from islands.views.view import View, as_sheet, figure

MAX_RULES = 1000  # for each controller
MAX_VERTICES = 300
MAX_LINES = 1000
MAX_FORMULAS = 100


def run_page(folder: Path) -> Page:
    run = Run(folder)
    summary = run.summary
    evolved = {name: view() for name, view in views(run).items() if not name.startswith("front-")}
    notes = [*summary["notes"], *filter(None, [summary.get("error")])]
    if summary["status"] != "finished":
        notes.insert(
            0, "The run has not finished, so some results are missing. `islands resume` goes on with it."
        )
    sections = {
        "Scores": _scores(run, evolved),
        "Front": _front(run),
        "Episode": _episode(run, evolved),
        "Learning": progress.learning(run),
        "Champion": _champion(run, evolved.get("champion")),
        "Rules": _rules(run, evolved),
        "Settings": _settings(run),
    }
    filled: dict[str, list[Block]] = {title: own for title, blocks in sections.items() if (own := [*blocks])}
    return Page(folder.resolve().name, "run", summary["status"], _facts(run), notes, filled)


def _facts(run: Run) -> list[tuple[str, str]]:
    settings, summary = run.settings, run.summary
    facts = {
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
    return [(name, figure(value)) for name, value in facts.items() if value is not None]


def _scores(run: Run, evolved: dict[str, View]) -> Iterator[Block]:
    tests, score = run.summary["test"], run.summary["score"]
    if not tests:
        return
    rows = [
        Interval(
            name, test["mean"], test["interval"][0], test["interval"][1], BLUE if name in evolved else MUTED
        )
        for name, test in tests.items()
    ]
    better = "Higher" if run.description["objectives"][score] == "max" else "Lower"
    kind = "unseen episodes" if run.summary.get("unseen", True) else "episodes on the training data"
    episodes = next(iter(tests.values()))["episodes"]
    caption = f"Means over {episodes:,} {kind}, with 95% intervals. {better} is better. Controls are grey."
    yield Figure("scores", "Test scores", intervals(rows, score), caption)
    others = [name for name in run.description["objectives"] if name != score]
    cells = [
        [row.label, figure(row.mean), "-" if row.low is None else f"{figure(row.low)} to {figure(row.high)}"]
        + [figure(tests[row.label]["objectives"][name]) for name in others]
        for row in rows
    ]
    headings = ["controller", score, "95% interval", *others]
    yield Table("In figures", Sheet(headings[:4], [row[:4] for row in cells], 1), wide=False)
    if len(headings) > 4:
        yield Table("Every objective", Sheet(headings, cells, 1), folded=True)


def _front(run: Run) -> Iterator[Block]:
    if not run.findings.front:
        return
    names = [f"front-{at}" for at in range(len(run.front))]

    def dots(label: str, points: Any, colour: str, tips: list[str]) -> Series:
        x, y = np.array(points, float).T
        return Series(label, x, y, colour, width=0, radius=4, tips=tips)

    if front := run.summary.get("front"):
        axes, oracle = front["axes"], np.array(front["oracle"], float)
        series = [
            Series("oracle's front", oracle[:, 0], oracle[:, 1], ORANGE),
            dots("evolved", front["evolved"], BLUE, names),
        ]
        # Controls often coincide, with each other and with a member, so each is smaller than the last.
        for at, (name, point) in enumerate(front["controls"].items()):
            control = dots(name, [point], PALETTE[2 + at % (len(PALETTE) - 2)], [name])
            series.insert(-1, control._replace(radius=4.5 + 1.5 * (len(front["controls"]) - at)))
        ratio, on_test = (figure(run.summary.get(f"hypervolume_ratio{end}")) or "-" for end in ("", "_test"))
        caption = (
            f"Chosen on validation simulations, then scored on {front['episodes']:,} new ones, with the "
            f"training rows. The hypervolume is {ratio} of the oracle's; with the test rows it is {on_test}."
        )
    else:
        axes, caption = run.settings.objectives[:2], "Scores on the validation episodes that chose it."
        series = [dots("", np.column_stack([run.front[axis].to_numpy() for axis in axes]), BLUE, names)]
    yield Figure("front", "The front", plot(series, *axes), caption)
    table = run.front.select(list(dict.fromkeys([*run.settings.objectives, SIZE])))
    sheet = as_sheet(table.add_column(0, "controller", pa.array(names)))
    yield Table("Its members", sheet, "Scores on the validation episodes that chose them.", wide=False)
    if run.settings.representation == "score-tree":
        known = views(run)
        formulas = [
            f"{name}: {view.notation.write(view.formula)}"
            for name in names[:MAX_FORMULAS]
            if isinstance(view := known[name](), ScoreView)
        ]
        yield Listing(f"The formulas of {len(formulas)} members", "\n".join(formulas), folded=True)


def _episode(run: Run, evolved: dict[str, View]) -> Iterator[Block]:
    tests = run.summary["test"]
    # The champion that still learns needs rewards, which no exported policy gets.
    tested = [name for name in evolved if name != "champion" and tests.get(name, {}).get("mean") is not None]
    if not tested or not (world := episode.stored_world(run)):
        return
    if not (steps := episode.steps_to_play(world)):
        yield "This world is too large to be played on the page."
        return
    name = max(tested, key=lambda name: tests[name]["mean"])
    text = f"The first test world, played by {name}: the best of the controllers that can be exported."
    yield text + f" These are the first {steps:,} of {world.steps:,} steps." * (steps < world.steps)
    yield Widget("episode", episode.record(world, evolved[name], run.settings.seed, steps))


def _champion(run: Run, view: View | None) -> Iterator[Block]:
    if not view or not (champion := run.findings.champion):
        return
    yield f"From island {champion.island}. {view.caption}"
    diagram, lines, caption = view.diagram(None), view.lines(None), ""
    if isinstance(view, GraphView):
        caption = (
            "Blue nodes ask and orange ones act. Dark arrows are the shortest ways from the start. "
            "Point at a node to see all its links."
        )
        if view.settings.subnodes > 1:
            caption += " In brackets are a node's other sub-nodes; what only they reach is dashed."
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"... and {len(lines) - MAX_LINES:,} more lines, which `islands show` prints."]
    yield Listing("As text", "\n".join(lines), folded=not isinstance(view, ScoreView))
    if len(diagram.vertices) <= MAX_VERTICES:
        yield Figure("champion", "The champion", layout.draw(diagram), caption, wide=True)
    else:
        yield f"Past {MAX_VERTICES} nodes it is not drawn here. `islands export --format dot` has all of it."


def _rules(run: Run, evolved: dict[str, View]) -> Iterator[Block]:
    lists = [
        {"name": name, "caption": f"{view.caption} {view.extent(MAX_RULES)}"}
        | as_sheet(view.table(MAX_RULES))._asdict()
        for name, view in sorted(evolved.items(), key=lambda pair: pair[0] != "rules-compact")
        if isinstance(view, RuleList)
    ]
    if lists:
        yield (
            f"The page holds up to {MAX_RULES:,} rules of each controller, and the search covers only those. "
            "`islands export --format csv` gives them all."
        )
        yield Widget("rules", lists)


def _settings(run: Run) -> Iterator[Block]:
    if "table" in run.description["inputs"]:
        table = read_table(run.folder / "inputs" / "table.parquet")
        for title, names in (("Data sets", table.datasets), ("Models", table.models)):
            sheet = Sheet(["name"], [[name] for name in names], 1)
            yield Table(f"{title} of the table: {len(names):,}", sheet, folded=True)
    keys = leaves(run.settings.model_dump(mode="json"))
    rows = [
        [key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for key, value in keys
    ]
    yield Table("Every key", Sheet(["key", "value"], rows, 2), folded=True)
    made = run.description["versions"] | {"digest": run.summary.get("digest", "-")}
    yield Table(
        "Versions and digest", Sheet(["name", "value"], list(map(list, made.items())), 2), folded=True
    )
