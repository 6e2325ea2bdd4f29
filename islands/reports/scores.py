"""The test scores of a run's controllers."""

from collections.abc import Iterator
from typing import Any

from islands.reports.fronts import is_member, objectives_sheet
from islands.results.answer import episodes_of, estimate_of
from islands.results.run import Run
from islands.views.charts import BLUE, GREEN, Interval, intervals
from islands.views.drawing import MUTED
from islands.views.page import Block, Figure, Listing, Table, better
from islands.views.typeset import Sheet


def blocks(run: Run, evolved: list[str], best: str | None) -> Iterator[Block]:
    tests = {name: test for name, test in run.summary["test"].items() if not is_member(name)}
    if not tests:
        return
    score, names = run.summary["score"], sorted(tests, key=lambda name: name != best)
    colours = dict.fromkeys(evolved, BLUE) | {best: GREEN}
    rows = [
        Interval(name + " ★" * (name == best), tests[name]["mean"], *tests[name]["interval"])._replace(
            colour=colours.get(name, MUTED)
        )
        for name in names
    ]
    caption = (
        f"Means over {episodes_of(run.summary)}, with 95% intervals. "
        "The star is the best on validation episodes. Baselines are grey."
    )
    direction = run.description["objectives"][score]
    yield Figure(
        "scores",
        "Test scores",
        intervals(rows, f"{score} ({better(direction)})", direction == "min"),
        caption,
    )
    cells = [
        [name, _estimate(tests[name]), _estimate(paired) if paired else ""]
        for name in names
        for paired in [tests[name].get("champion_minus")]
    ]
    caption = "With 95% intervals. Differences are paired: all controllers met the same episodes."
    sheet = Sheet(["controller", score, "champion minus it"], cells, 1)
    yield Table("In figures", sheet, caption, wide=False, best=best)
    if len(run.description["objectives"]) > 1:
        yield Table("Every objective", objectives_sheet(run, names), folded=True, best=best)
    if formulas := [(name, test) for name, test in tests.items() if "formula" in test]:
        lines = [f"{name}: {test['formula']}  {test.get('constants', '')}" for name, test in formulas]
        yield Listing("The baselines' formulas", "\n".join(lines), folded=True)


def _estimate(entry: dict[str, Any]) -> str:
    """On a narrow page, it breaks only before the interval."""
    return str(estimate_of(entry)).replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
