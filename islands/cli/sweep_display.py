"""What a sweep shows: a bar on a terminal, a line for each run elsewhere, and the closing tables."""

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from islands.runs.watching.terminal import Terminal
from islands.storage.places import named
from islands.sweeps.stored import Sweep
from islands.views import typeset
from islands.views.view import legible

ROWS = 60  # the files have the rest


class SweepDisplay(Terminal):
    def __init__(self) -> None:
        super().__init__(*Progress.get_default_columns(), TimeElapsedColumn())
        self._task = self.bars.add_task("runs", total=None)

    def stage(self, name: str) -> None:
        self.say(name)

    def advance(self, done: float, total: int) -> None:
        self.bars.update(self._task, completed=done, total=total)


def print_sweep(sweep: Sweep) -> None:
    console = Console()
    console = console if console.is_terminal else Console(width=250)
    sheets = (
        typeset.summary_sheet(sweep.summary, sweep.outcome["metrics"]),
        typeset.comparisons_sheet(sweep.comparisons),
    )
    for sheet in sheets:
        table = Table(box=box.SIMPLE_HEAD, padding=0)
        for at, heading in enumerate(sheet.headings):
            table.add_column(heading, justify="left" if at < sheet.labels else "right", overflow="fold")
        for row in sheet.rows[:ROWS]:
            table.add_row(*(Text(legible(cell)) for cell in row))
        if sheet.rows:
            console.print(table)
        if len(sheet.rows) > ROWS:
            print(f"{len(sheet.rows) - ROWS:,} more rows are in tables/.")
    counts = ", ".join(f"{count:,} {status}" for status, count in sweep.outcome["runs"].items())
    print(f"Runs: {counts}. Results are in {named(sweep.folder)}")
    if sweep.outcome["status"] != "finished":
        print("Run the same command again to go on.")
