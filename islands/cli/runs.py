"""The subcommands that make and test runs and sweeps."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import islands
from islands.cli.options import Address, Changes, Folder, Inline, Json, Source, parsed

INTERRUPTED = 130


def run(
    source: Source,
    changes: Changes = None,
    seed: Annotated[int | None, typer.Option(help="The same as --set seed=N.")] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="A new folder or URI. By default, one under runs/.")
    ] = None,
    inline: Inline = False,
    address: Address = None,
) -> None:
    """Evolve controllers, and test them on unseen episodes."""
    from islands.settings.load import load_settings

    load_settings(source, parsed(changes))  # a slip is refused before the slow imports
    _watch(islands.run, source, parsed(changes), seed=seed, out=out, inline=inline, address=address)


def resume(folder: Folder, changes: Changes = None, inline: Inline = False, address: Address = None) -> None:
    """Go on from a run's last checkpoint, perhaps with --set generations=N."""
    _watch(islands.resume, folder, parsed(changes), inline=inline, address=address)


def replay(
    folder: Folder,
    out: Annotated[str, typer.Option(metavar="DIR", help="A new folder or URI.")],
    inline: Inline = False,
    address: Address = None,
) -> None:
    """Repeat a free-running run exactly, from its migration log."""
    _watch(islands.replay, folder, out, inline=inline, address=address)


def evaluate(
    folder: Folder,
    controller: Annotated[list[str] | None, typer.Option(metavar="NAME", help="By default, all.")] = None,
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Test a run's controllers again, perhaps on other worlds."""
    from islands.cli.display import print_scores
    from islands.storage.files import to_json

    result = islands.evaluate(folder, controller, parsed(changes))
    if json:
        print(to_json(result))
    else:
        print_scores(result)


def sweep(
    source: Source,
    out: Annotated[str, typer.Option(metavar="DIR", help="The sweep's folder, or a URI such as s3://...")],
    changes: Changes = None,
    inline: Inline = False,
    address: Address = None,
    nodes: Annotated[int | None, typer.Option(help="Wait for this many of the cluster's machines.")] = None,
) -> None:
    """Run conditions times seeds, and compare them. Run it again to go on."""
    from islands.cli.sweep_display import SweepDisplay, print_sweep

    given = parsed(changes) | ({} if nodes is None else {"nodes": nodes})
    with SweepDisplay() as display:
        result = islands.sweep(source, given, out=out, inline=inline, address=address, watcher=display)
    print_sweep(result)
    if result.outcome["status"] != "finished":
        raise typer.Exit(1 if result.outcome["status"] == "failed" else INTERRUPTED)


def presets(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the presets, or print one as YAML to edit."""
    from islands.settings.load import preset_names
    from islands.settings.presets import as_yaml, purpose

    if name:
        from islands.evolution.plan import make_plan

        print(as_yaml(name, lambda settings: make_plan(settings).settings), end="")
    else:
        for preset in preset_names():
            print(f"{preset:18}{purpose(preset)}")


def _watch(work: Callable[..., Any], *args: Any, **options: Any) -> None:
    from islands.cli.display import print_run
    from islands.runs.watching.display import Display

    with Display() as display:
        result = work(*args, **options, watcher=display)
    print_run(result)
    if result.summary["status"] != "finished":
        raise typer.Exit(INTERRUPTED)
