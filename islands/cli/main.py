"""The command's entry point: its subcommands, and how errors end it."""

import sys

import typer

from islands.cli import check, play, runs, table, views
from islands.cluster.watcher import interruptible
from islands.evaluators.errors import InputError, RunError

app = typer.Typer(
    help="Island-model evolution of graph and tree programs, on Ray.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_WORKING = runs.run, runs.resume, runs.replay, runs.evaluate, runs.presets, runs.sweep
for command in (*_WORKING, views.report, views.show, views.export, play.play, check.check):
    app.command()(command)
app.add_typer(table.app, name="table")


def main() -> None:
    try:
        with interruptible():
            app(prog_name="islands")
    except (InputError, RunError) as error:
        print(f"islands: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
