"""The subcommand that tries a user's environment."""

from dataclasses import asdict
from json import dumps
from typing import Annotated

import typer

import islands
from islands.cli.options import Json, parsed


def check(
    name: Annotated[str, typer.Argument(metavar="MODULE:NAME", help="An environment, or its class.")],
    arguments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An argument for the class.")
    ] = None,
    json: Json = False,
) -> None:
    """Try your own environment: does it repeat, stay in range and in bounds, and compile?"""
    given = parsed(arguments)
    checkup = islands.check(name, {key.removeprefix("problem.arguments."): given[key] for key in given})
    print(dumps({"ok": bool(checkup), **asdict(checkup)}) if json else checkup)
    if not checkup:
        raise typer.Exit(2)
