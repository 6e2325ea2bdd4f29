"""`islands table`: check a result table, or build one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from islands.cli.options import Json

app = typer.Typer(help="Check or build a result table for task allocation.", no_args_is_help=True)


@app.command()
def check(
    file: Annotated[
        Path | None,
        typer.Argument(help="A CSV, TSV, Parquet or ARFF file, or a folder. Default: the shipped table."),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(help="dataset=A,model=B,error=C,time=D, or any of them; accuracy=C in place of error."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what was understood of a table: columns, units, coverage and rows left out."""
    from islands.problems.allocation.tables.describe import describe
    from islands.problems.allocation.tables.read import read_table

    table = read_table(file, columns)
    typer.echo(json.dumps(table.summary()) if as_json else describe(table))


@app.command()
def build(
    datasets: Annotated[
        list[Path], typer.Argument(help="Classification data sets, as ARFF, CSV or Parquet.")
    ],
    out: Annotated[Path, typer.Option(help="The table to write: .parquet, .csv or .tsv.")],
    samples: Annotated[int, typer.Option(help="Parameter settings for each model on each data set.")] = 100,
    folds: Annotated[int, typer.Option(help="Folds of the cross-validation.")] = 3,
    seed: Annotated[int, typer.Option(help="Decides parameters, folds and initial weights.")] = 0,
    target: Annotated[
        list[str] | None,
        typer.Option(
            help="The class column, as COLUMN or DATASET=COLUMN; may be repeated. "
            "Default: the one named class, target or label, else the last."
        ),
    ] = None,
    credits: Annotated[str, typer.Option(help="Whom the data is from; kept in a Parquet table.")] = "",
    inline: Annotated[bool, typer.Option("--inline", help="Train in this process, without Ray.")] = False,
    address: Annotated[str | None, typer.Option(help="The Ray cluster to train on.")] = None,
) -> None:
    """Train a perceptron, naive Bayes and an RBF network on each data set. Run it again to go on."""
    from rich.progress import MofNCompleteColumn, Progress

    from islands.cluster.session import ray_session
    from islands.cluster.watcher import interruptible
    from islands.problems.allocation.tables.build import build_table
    from islands.runs.backend import Backend
    from islands.runs.watching.terminal import Terminal

    terminal = Terminal(*Progress.get_default_columns(), MofNCompleteColumn())
    task = terminal.bars.add_task("Training", total=None)
    try:
        with terminal, interruptible():
            table = build_table(
                datasets,
                out,
                samples=samples,
                folds=folds,
                seed=seed,
                targets=target or (),
                credits=credits,
                session=None if Backend(inline, address).inline else ray_session(address),
                say=terminal.say,
                progress=lambda done, total: terminal.bars.update(task, completed=done, total=total),
            )
    except KeyboardInterrupt:
        terminal.say("Stopped. Run the same command again to go on.")
        raise typer.Exit(130) from None
    failed = table["rmse"].null_count
    typer.echo(f"Wrote {len(table):,} rows to {out}" + (f"; {failed:,} are failed runs." if failed else "."))
