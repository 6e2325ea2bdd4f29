"""Task allocation's part of the report: the front beside the oracle's, and what the table holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.problems.allocation.tables.read import read_table
from islands.views.charts import BLUE, ORANGE, PALETTE, Series, dots, plot
from islands.views.page import Block, Figure, Table
from islands.views.typeset import Sheet
from islands.views.view import figure


def blocks(run: Any) -> Iterator[tuple[str, Block]]:
    if front := run.summary.get("front"):
        axes, oracle = front["axes"], np.array(front["oracle"], float)
        names = [f"front-{at}" for at in range(len(front["evolved"]))]
        series = [
            Series("oracle's front", oracle[:, 0], oracle[:, 1], ORANGE),
            dots("evolved", front["evolved"], BLUE, names),
        ]
        # Baselines often coincide, with each other and with a member, so each is smaller than the last.
        for at, (name, point) in enumerate(front["controls"].items()):
            baseline = dots(name, [point], PALETTE[2 + at % (len(PALETTE) - 2)], [name])
            series.insert(-1, baseline._replace(radius=4.5 + 1.5 * (len(front["controls"]) - at)))
        ratio, on_test = (figure(run.summary.get(f"hypervolume_ratio{end}")) or "-" for end in ("", "_test"))
        caption = (
            f"Chosen on validation simulations, then scored on {front['episodes']:,} new ones, with the "
            f"training rows. The hypervolume is {ratio} of the oracle's; with the test rows it is {on_test}."
        )
        yield "Front", Figure("front", "The front", plot(series, axes[0], axes[1]), caption)
    if "table" in run.description["inputs"]:
        table = read_table(run.folder / "inputs" / "table.parquet")
        for title, names in (("Data sets", table.datasets), ("Models", table.models)):
            sheet = Sheet(["name"], [[name] for name in names], 1)
            yield "Settings", Table(f"{title} of the table: {len(names):,}", sheet, folded=True)
