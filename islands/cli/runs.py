"""The subcommands that make and test runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from islands.cli.options import Address, Changes, Folder, Inline, Json, Source

if TYPE_CHECKING:
    from islands.cluster.watcher import Watcher
    from islands.results.run import Run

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
    from islands.settings.load import load_settings, parse_changes

    settings = load_settings(source, parse_changes(changes or ()) | ({} if seed is None else {"seed": seed}))
    from islands.runs import commands

    _watch(lambda watcher: commands.run(settings, {}, out, commands.Venue(inline, address), watcher, source))


def resume(folder: Folder, changes: Changes = None, inline: Inline = False, address: Address = None) -> None:
    """Go on from a run's last checkpoint, perhaps with --set generations=N."""
    from islands.runs import commands
    from islands.settings.load import parse_changes

    venue = commands.Venue(inline, address)
    _watch(lambda watcher: commands.resume(folder, parse_changes(changes or ()), {}, venue, watcher))


def replay(
    folder: Folder,
    out: Annotated[str, typer.Option(metavar="DIR", help="A new folder or URI.")],
    inline: Inline = False,
    address: Address = None,
) -> None:
    """Repeat a free-running run exactly, from its migration log."""
    from islands.runs import commands

    _watch(lambda watcher: commands.replay(folder, out, {}, commands.Venue(inline, address), watcher))


def evaluate(
    folder: Folder,
    controller: Annotated[list[str] | None, typer.Option(metavar="NAME", help="By default, all.")] = None,
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Test a run's controllers again, perhaps on other worlds."""
    from islands.cli.display import print_scores
    from islands.runs import commands
    from islands.settings.load import parse_changes
    from islands.storage.files import to_json

    result = commands.evaluate(folder, controller or (), parse_changes(changes or ()), {})
    if json:
        print(to_json(result))
    else:
        print_scores(result)


def presets(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the presets, or print one as YAML to edit."""
    from islands.settings.load import preset_names
    from islands.settings.presets import as_yaml, purpose

    if name:
        print(as_yaml(name), end="")
    else:
        for preset in preset_names():
            print(f"{preset:18}{purpose(preset)}")


def _watch(work: "Callable[[Watcher], Run]") -> None:
    from islands.cli.display import Display, print_run

    with Display() as display:
        result = work(display)
    print_run(result)
    if result.summary["status"] != "finished":
        raise typer.Exit(INTERRUPTED)


COMMANDS: list[Callable[..., None]] = [run, resume, replay, evaluate, presets]
