"""Fronts to choose from: of objectives, and of score against size."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.results.answer import export_command
from islands.results.catalogue import views
from islands.results.findings import Champion
from islands.results.run import Run
from islands.search.population import SIZE
from islands.views.charts import BLUE, dots, plot
from islands.views.page import Block, Figure, Table, Widget, better
from islands.views.presentation import Appraisal
from islands.views.typeset import Sheet
from islands.views.view import View, figure

MAX_MEMBERS = 500
MAX_LINES = 6000  # of all the members' programs together
VALIDATED = "Scores on the validation episodes that chose the members."


def is_member(controller: str) -> bool:
    kind, _, number = controller.partition("-")
    return kind in ("front", "size") and number.isdecimal()


def of_objectives(run: Run) -> Iterator[Block]:
    if not (members := run.findings.front):
        return
    names = [f"front-{at}" for at in range(len(members))]
    appraisal = run.settings.problem.presentation().appraisal(run)
    appraisal = appraisal or Appraisal(_validated(members, run.settings.objectives), [], VALIDATED)
    yield "No member beat another on every objective in validation. Pick one, in the table or in the chart."
    yield from _chooser(run, "front", "The front", dict(zip(names, members, strict=True)), appraisal)
    if tested := [name for name in names if name in run.summary["test"]]:
        caption = "Choose by the figures above. These are fair only to a member that was not chosen by them."
        yield Table("Its members on the test episodes", objectives_sheet(run, tested), caption, folded=True)


def of_sizes(run: Run) -> Iterator[Block]:
    if len(members := run.findings.sizes) > 1:
        named = {f"size-{member.validation[SIZE]}": member for member in members}
        yield "Each program here scores better than all smaller ones. Pick one, in the table or in the chart."
        appraisal = Appraisal(_validated(members, [SIZE, run.summary["score"]]), [], VALIDATED)
        yield from _chooser(run, "sizes", "Score against size", named, appraisal)


def objectives_sheet(run: Run, controllers: list[str]) -> Sheet:
    names, tests = list(run.description["objectives"]), run.summary["test"]
    rows = [[one, *(figure(tests[one]["objectives"][name]) for name in names)] for one in controllers]
    return Sheet(["controller", *names], rows, 1)


def program_text(view: View, most: int) -> str:
    lines = view.lines(None)
    if len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most:,} more lines, which `islands show` prints."]
    return "\n".join(lines)


def _validated(members: list[Champion], objectives: list[str]) -> dict[str, list[Any]]:
    return {name: [member.validation[name] for member in members] for name in objectives}


def _chooser(
    run: Run, name: str, title: str, members: dict[str, Champion], appraisal: Appraisal
) -> Iterator[Block]:
    """The chart and the table are made of the same figures."""
    figures = appraisal.figures | _validated(list(members.values()), [SIZE])
    names, (across, up, *_) = list(members)[:MAX_MEMBERS], figures
    caption = appraisal.caption + f" The first {MAX_MEMBERS} of {len(members):,}." * (
        len(members) > MAX_MEMBERS
    )
    points = np.array([figures[across], figures[up]], float).T[:MAX_MEMBERS]
    directions = run.description["objectives"]
    x, y = (f"{one} ({better(directions[one])})" if one in directions else one for one in (across, up))
    series = [*appraisal.backdrop, dots("evolved" * bool(appraisal.backdrop), points, BLUE, names)]
    yield Figure(name, title, plot(series, x, y, is_cost=directions.get(up) == "min"), caption)
    rows = [[one, *(figure(column[at]) for column in figures.values())] for at, one in enumerate(names)]
    sheet = Sheet(["controller", *figures], rows, 1)
    picked = names[-1 if across == SIZE else 0]  # the best score
    yield Table(
        "Its members", sheet, "The same figures as in the chart.", wide=False, name=name, picked=picked
    )
    known, panels = views(run), []
    for one in names:
        view = known[one]()
        program = program_text(view, MAX_LINES // len(names))
        panels.append(
            {"name": one, "caption": view.caption, "program": program, "export": export_command(run, one)}
        )
    yield Widget("members", panels)
