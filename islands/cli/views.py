"""The subcommands that look at what a run evolved."""

import sys
from typing import Annotated, Any

import typer

import islands
from islands.cli.options import Folder
from islands.storage.places import locate, without_secrets

Controller = Annotated[
    str, typer.Option(metavar="NAME", help="Such as champion, front-0, rules-pruned or rules-tuned.")
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="The most rules to list; 0 is all.")]


def show(
    folder: Folder,
    controller: Controller = "champion",
    limit: Limit = None,
    observation: Annotated[
        str | None,
        typer.Option(
            metavar="VALUES", help="Say what decides here: values in order, or NAME=VALUE, with commas."
        ),
    ] = None,
    node: Annotated[
        int | None, typer.Option(metavar="N", help="The node at which a GNP agent stands.")
    ] = None,
    after: Annotated[
        str, typer.Option(metavar="ACTIONS", help="For tuned rules: earlier actions, in order.")
    ] = "",
    unchanged: Annotated[
        bool, typer.Option("--unchanged", help="For tuned rules: the last action changed nothing.")
    ] = False,
    before: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUES", help="For tuned rules: an earlier observation. Give several in order."
        ),
    ] = None,
) -> None:
    """Print a controller's graph, formula or rules."""
    past: dict[str, Any] = {"node": node, "after": after, "unchanged": unchanged, "before": before or ()}
    print(islands.show(folder, controller, limit=limit, observation=observation, **past))


def export(
    folder: Folder,
    controller: Controller = "champion",
    format: Annotated[
        str | None, typer.Option(metavar="python|dot|csv|latex", help="By default, as the file's name ends.")
    ] = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="By default, standard output.")] = None,
    limit: Limit = None,
) -> None:
    """Write a controller as a Python policy, DOT, CSV or LaTeX. A GNP graph's learning is frozen."""
    text = islands.export(folder, controller, format, out, limit=limit)
    sys.stdout.write(f"{without_secrets(str(locate(out, writing=True)))}\n" if out else text)


def report(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A run's or a sweep's folder or URI.")],
    figures: Annotated[
        list[str] | None, typer.Option(metavar="svg|pdf", help="Also write each figure into DIR/figures.")
    ] = None,
) -> None:
    """Write DIR/report.html: one page that works offline."""
    print(islands.report(folder, figures or ()))
