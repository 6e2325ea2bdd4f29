"""What the validation episodes showed as a run went: its best so far, and the race between its entrants."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.results.curve import chart, nearby
from islands.results.run import Run
from islands.views.charts import GREEN, Series, colours, dots, numbers, plot
from islands.views.drawing import INK
from islands.views.page import Block, Figure, Table, better
from islands.views.typeset import Sheet
from islands.views.view import figure


def curve(run: Run, best: str | None) -> Iterator[Block]:
    if not len(rows := run.curve_rows()):
        return
    score, validated = run.summary["score"], run.summary.get("validation", {})
    steps = max(run.summary["agent_steps"], rows["agent_steps"][-1])
    is_other = best != "champion" and best in validated
    ends = [dots(best, [[steps, validated[best]["mean"]]], GREEN, [best])] if best and is_other else []
    drawn, direction = nearby(rows, run.baselines), run.description["objectives"][score]
    caption = f"The best program on validation episodes; {better(direction)}."
    caption += " Dashed lines are baselines." * bool(drawn)
    if others := [f"{name} {figure(mean)}" for name, mean in run.baselines.items() if name not in drawn]:
        caption += f" Not drawn: {', '.join(others)}."
    yield Figure("validation", "The best so far", chart(rows, steps, run.baselines, score, *ends), caption)


def race(run: Run) -> Iterator[Block]:
    entrants: dict[str, list[dict[str, Any]]] = {}
    for row in run.race.to_pylist():
        if row["island"] >= 0:
            entrants.setdefault(row["entrant"], []).append(row)
    if len(entrants) < 2:
        return
    score = run.summary["score"]
    direction = run.description["objectives"][score]
    lines, stops, cells = [], [], []
    for (name, rows), colour in zip(entrants.items(), colours(len(entrants)), strict=True):
        done, scores = (numbers([row[key] for row in rows]) for key in ("done", "score"))
        legs, best = np.unique(done), np.fmax if direction == "max" else np.fmin
        y = [float(best.reduce(scores[done == leg])) for leg in legs]
        lines.append(Series(name, 100 * legs, y, colour))
        if is_stopped := any(row["stopped"] for row in rows):
            stops.append([100 * legs[-1], y[-1]])
        islands = ", ".join(map(str, sorted({row["island"] for row in rows})))
        last = next((one for one in y[::-1] if not np.isnan(one)), None)
        cells.append([name, islands, f"at {legs[-1]:.0%}" if is_stopped else "no", figure(last)])
    marks = [dots("stopped", stops, INK, ["stopped"] * len(stops))] if stops else []
    drawing = plot([*lines, *marks], "per cent of the budget", f"{score} ({better(direction)})")
    caption = (
        "Each entrant's best on validation episodes. One that is stopped leaves its budget to the others."
    )
    yield Figure("race", "The race", drawing, caption)
    yield Table("Its entrants", Sheet(["entrant", "islands", "stopped", score], cells, 3), wide=False)
