"""`islands sweep`."""

from collections.abc import Callable
from typing import Annotated

import typer

from islands.cli.options import Address, Changes, Inline, Source
from islands.cli.runs import INTERRUPTED


def sweep(
    source: Source,
    out: Annotated[str, typer.Option(metavar="DIR", help="The sweep's folder, or a URI such as s3://...")],
    changes: Changes = None,
    inline: Inline = False,
    address: Address = None,
    nodes: Annotated[int | None, typer.Option(help="Wait for this many of the cluster's machines.")] = None,
) -> None:
    """Run conditions times seeds, and compare them. Run it again to go on."""
    from islands.settings.load import parse_changes
    from islands.sweeps.design import load_design

    design = load_design(source, parse_changes(changes or ()) | ({} if nodes is None else {"nodes": nodes}))
    from islands.cli.sweep_display import SweepDisplay, print_sweep
    from islands.runs.commands import Venue
    from islands.sweeps import commands

    with SweepDisplay() as display:
        result = commands.sweep(design, {}, out, Venue(inline, address), display)
    print_sweep(result)
    if result.outcome["status"] != "finished":
        raise typer.Exit(1 if result.outcome["status"] == "failed" else INTERRUPTED)


COMMANDS: list[Callable[..., None]] = [sweep]
