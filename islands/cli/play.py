"""The subcommand that plays one episode."""

import sys
from contextlib import redirect_stdout
from json import loads
from typing import Annotated

import typer

import islands
from islands.cli.options import Folder, Json
from islands.storage.places import locate, without_secrets


def play(
    folder: Folder,
    controller: Annotated[
        str | None, typer.Option(metavar="NAME", help="Evolved, or a baseline. By default, the best.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Which of the run's test episodes.")] = 0,
    out: Annotated[
        str | None, typer.Option(metavar="FILE.csv|.parquet|.gif", help="By default, the table is printed.")
    ] = None,
    json: Json = False,
) -> None:
    """Play one episode: what was observed, decided and earned in each turn."""
    from islands.playback.table import flat
    from islands.runs.playing import ABOUT
    from islands.storage.files import to_json
    from islands.views.view import aligned, as_sheet, figure, legible

    with redirect_stdout(sys.stderr):  # an environment may print
        table = islands.play(folder, controller, seed=seed, out=out)
    about = loads(table.schema.metadata[ABOUT])
    if json:
        print(to_json(about | {"turns": table.to_pylist()}))
    elif out:
        print(without_secrets(str(locate(out, writing=True))))
    else:
        sheet = as_sheet(flat(table))
        print(*aligned(sheet._replace(headings=list(map(legible, sheet.headings)), labels=0)), sep="\n")
        scores = "".join(f", {name} {figure(value)}" for name, value in about["objectives"].items())
        print("\n" + legible(f"{about['controller']}, seed {seed}: {len(table):,} turns{scores}"))
