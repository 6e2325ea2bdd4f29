"""What a run prints at its end: the answer, and then the scores."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from islands.results.answer import Member, answer_of, aside, episodes_of, front_sheet, scores_sheet
from islands.results.folder import resume_command
from islands.results.run import Run
from islands.storage.places import named
from islands.views.drawing import clipped
from islands.views.typeset import Sheet
from islands.views.view import legible

MEMBERS = 10  # of a front


def print_scores(result: dict[str, Any], brief: bool = False) -> None:
    _print(scores_sheet(result, brief), f"Means over {episodes_of(result)}, with 95% intervals")


def print_run(run: Run) -> None:
    summary = run.summary
    if answer := answer_of(run):
        print(*answer.lines, sep="\n")
        if answer.front:
            _print_front(answer.front)
    if summary["test"]:
        print_scores(summary, brief=True)
    if matchers := [name for name in aside(summary) if name.startswith("rules")]:
        print(f"The papers' matchers are in summary.json: {', '.join(matchers)}.")
    if summary.get("hypervolume_ratio") is not None:
        print(f"Hypervolume ratio: {summary['hypervolume_ratio']:.3f} of the oracle front's.")
    early = f" on stop.{summary['stopped_by']}" if summary["stopped_by"] not in (None, "generations") else ""
    print(
        f"{summary['status'].capitalize()}{early}: {summary['generations']:,} generations, "
        f"{summary['agent_steps']:,} agent-steps, {summary['seconds']['total']:.0f} s."
    )
    print(f"Results are in {legible(named(run.folder))}" + "; open report.html there." * run.settings.report)
    if summary["status"] != "finished":
        print(f"To go on: {legible(resume_command(run.folder))}")


def _print_front(front: list[Member]) -> None:
    count = min(len(front), MEMBERS)
    shown = [front[at * (len(front) - 1) // max(1, count - 1)] for at in range(count)]
    sheet = front_sheet([one._replace(formula=one.formula and clipped(one.formula, 60)) for one in shown])
    part = f"{count} of the front's {len(front):,} members" if count < len(front) else "The front"
    _print(sheet, f"{part}, on validation episodes. Any can be exported by its name.")


def _print(sheet: Sheet, caption: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, caption=Text(caption, "table.caption"))
    for at, heading in enumerate(sheet.headings):
        is_text = at < sheet.labels or heading == "formula"
        table.add_column(Text(heading), justify="left" if is_text else "right", overflow="fold")
    for row in sheet.rows:
        table.add_row(*map(Text, row))
    Console().print(table)
