"""Arguments that several subcommands share."""

from typing import Annotated, Any

import typer

Source = Annotated[str, typer.Argument(metavar="PRESET|FILE.yaml", help="See `islands presets`.")]
# Folders are text, because a Path would drop a URI's slashes.
Folder = Annotated[str, typer.Argument(metavar="DIR", help="A run's folder or URI.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Inline = Annotated[bool, typer.Option("--inline", help="Work in one process, without Ray.")]
Address = Annotated[str | None, typer.Option(help="Use this Ray cluster instead of starting one.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def parsed(changes: list[str] | None) -> dict[str, Any]:
    from islands.settings.load import parse_changes

    return parse_changes(changes or ())
