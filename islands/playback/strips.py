"""The pictures of an episode that has no others: its columns against the turns, under a moving line."""

import numpy as np
import pyarrow as pa

from islands.views.charts import BLUE, ORANGE, SIZE, WIDTH, numbers
from islands.views.drawing import GRID, INK, MUTED, Dot, Drawing, Line, Shape, Text, box, clipped
from islands.views.film import Film
from islands.views.typeset import is_text
from islands.views.view import figure

MOST, LEFT, HEAD, TALL, NAMED = 7, 70, 20, 44, 4  # NAMED results at most have their names on the axis
TOTAL = "reward so far"
LEGEND = f"Up to {MOST} columns of the table, the decision in orange. The upright line is this turn."


def strips(table: pa.Table, decided: list[str]) -> Film:
    """The last of `decided` is the reward."""
    seen = [name for name in table.column_names if name not in ("turn", "agent", "allowed", *decided)]
    columns = [(name, table[name], ORANGE) for name in decided[:-1][: MOST // 2]]
    columns.append((TOTAL, pa.array(np.cumsum(table["reward"])), BLUE))
    columns += [(name, table[name], BLUE) for name in seen[: MOST - len(columns)]]
    x, shapes = np.linspace(LEFT, WIDTH - 2, len(table)).round(1).tolist(), list[Shape]()
    radius = 1.8 if len(table) < 200 else 1
    for at, (name, column, colour) in enumerate(columns):
        top = at * (HEAD + TALL) + HEAD
        shares, marks = _categories(column) if is_text(column) else _scaled(numbers(column))
        y = (top + TALL - 5 - (TALL - 10) * shares).round(1).tolist()
        points = tuple(point for point in zip(x, y, strict=True) if not np.isnan(point[1]))
        shapes.append(box(LEFT, top, WIDTH - 2 - LEFT, TALL, GRID, opacity=0.4))
        is_apart = "agent" in table.column_names and name != TOTAL  # a line would join different agents
        shapes += [Dot(*point, radius, colour) for point in points] if is_apart else [Line(points, colour, 1)]
        shapes.append(Text(LEFT, top - 8, clipped(name, 44), "start", SIZE))
        for share, text in marks:
            shapes.append(
                Text(LEFT - 5, top + TALL - 5 - (TALL - 10) * share, clipped(text, 10), "end", SIZE, MUTED)
            )
    bottom = len(columns) * (HEAD + TALL)
    shapes.append(Text(LEFT, bottom + 11, "turn 0", "start", SIZE, MUTED))
    shapes.append(Text(WIDTH - 2, bottom + 11, f"{len(table) - 1:,}", "end", SIZE, MUTED))
    film = Film()
    film.add(Drawing(WIDTH, bottom + 20, shapes))
    film.lines += [(turn, turn + 1, Line(((at, HEAD), (at, bottom)), INK)) for turn, at in enumerate(x)]
    film.length = len(table)
    return film


def _scaled(values: np.ndarray) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """Each value's height from 0 to 1, and the axis."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not low < high:
        return values * 0 + 0.5, [(0.5, figure(low))]
    return (values - low) / (high - low), [(0, figure(low)), (1, figure(high))]


def _categories(column: pa.Array) -> tuple[np.ndarray, list[tuple[float, str]]]:
    names, which = np.unique(np.array(column.to_pylist(), object), return_inverse=True)
    shares = np.linspace(0, 1, len(names))
    marks = list(zip(shares.tolist(), names.tolist(), strict=True))
    return shares[which], marks if len(marks) <= NAMED else [marks[0], marks[-1]]
