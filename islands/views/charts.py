"""Two kinds of chart: series against two axes, and intervals in labelled rows."""

import colorsys
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.views.drawing import GRID, MUTED, WHITE, Dot, Drawing, Line, Text, clipped, text_width
from islands.views.view import figure

WIDTH, HEIGHT = 540, 300
#: After Okabe and Ito, whose colours the colour-blind can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#444444")
BLUE, ORANGE, GREEN = PALETTE[:3]
LARGEST = 1e300  # past it, the span of an axis overflows


class Series(NamedTuple):
    label: str  # in the legend, unless empty
    x: Any
    y: Any
    colour: str
    width: float = 1.6  # 0 draws dots
    opacity: float = 1.0
    band: tuple[Any, Any] | None = None
    radius: float = 3.5
    tips: Sequence[str] = ()  # for each dot, or one for the line; by default the label


class Interval(NamedTuple):
    label: str
    mean: float | None
    low: float | None
    high: float | None
    colour: str = BLUE
    samples: Sequence[float] = ()


def colours(count: int) -> list[str]:
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    hues = np.linspace(0.62, 0.02, count, endpoint=False)
    shades = (colorsys.hls_to_rgb(hue, 0.36 + 0.12 * (at % 2), 0.7) for at, hue in enumerate(hues))
    return ["#" + bytes(int(255 * part) for part in shade).hex() for shade in shades]


def numbers(values: Any) -> np.ndarray:
    """NaN where a value is missing, or too large to draw."""
    values = np.array(values, float)
    return np.where(abs(values) < LARGEST, values, np.nan)


class Axis:
    """Round ticks over the values, and their places between two pixels."""

    def __init__(self, values: Sequence[Any], start: float, end: float) -> None:
        known = np.concatenate([np.zeros(0), *(numbers(part).ravel() for part in values)])
        known = known[~np.isnan(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        flat = high - low <= max(1e-9 * abs(high), 1 / LARGEST)
        margin = max(abs(high) / 10, 1.0 * (abs(high) < 1e-9)) if flat else (high - low) * 0.03
        self.low, self.high, self.start, self.end = low - margin, high + margin, start, end
        rough = (self.high - self.low) / 7
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        step = max(step, 1) if len(known) and (known % 1 == 0).all() else step
        self.ticks = [step * at for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        size, suffix = (1e9, "G") if 1e8 <= step < 1e12 else (1e6, "M") if 1e5 <= step < 1e8 else (1, "")
        self.labels = [f"{tick / size:z,.10g}{suffix * (tick != 0)}" for tick in self.ticks]

    def __call__(self, values: Any) -> Any:
        return self.start + (numbers(values) - self.low) / (self.high - self.low) * (self.end - self.start)


def plot(series: Sequence[Series], across: str, up: str, from_zero: bool = False) -> Drawing:
    drawing = Drawing(WIDTH, HEIGHT)
    shapes, top = drawing.shapes, _legend(drawing, [one for one in series if one.label])
    drawing.height += top
    heights = [part for one in series for part in (one.y, *(one.band or ()))]
    y = Axis([*heights, [0] * from_zero], drawing.height - 42, top + 8)
    left = 30 + max(map(text_width, y.labels), default=0)
    x = Axis([one.x for one in series], left, WIDTH - 16)
    for place, label in zip(y(y.ticks), y.labels, strict=True):
        shapes += [_line(left, place, x.end, place, GRID), Text(left - 6, place, label, "end", 11, MUTED)]
    shapes.append(Text(9, (y.start + y.end) / 2, clipped(up, 40), upright=True))
    shapes += _x_axis(x, y.start, across)
    for one in series:
        if one.band:
            low, high = (np.column_stack([x(one.x), y(side)]) for side in one.band)
            outlines = (np.vstack([low[part], high[part][::-1]]) for part in _stretches(low + high))
            shapes += [Line(outline, fill=one.colour, opacity=0.16) for outline in outlines]
    for one in series:
        points = np.column_stack([x(one.x), y(one.y)])
        tips = np.broadcast_to(np.array(one.tips or [one.label], object), len(points))
        for part in _stretches(points):
            if one.width and len(part) > 1:
                shapes.append(Line(points[part], one.colour, one.width, one.opacity, tip=tips[0]))
            else:
                look = (one.radius, one.colour, WHITE, one.opacity)
                shapes += [Dot(points[at, 0], points[at, 1], *look, tips[at]) for at in part]
    return drawing


def intervals(rows: Sequence[Interval], across: str) -> Drawing:
    drawing, labels = Drawing(WIDTH, 26 * len(rows) + 50), [clipped(row.label, 34) for row in rows]
    left, bottom = 14 + max(map(text_width, labels), default=0), drawing.height - 42
    x = Axis([[*row[1:4], *row.samples] for row in rows], left, WIDTH - 76)
    shapes = drawing.shapes
    shapes += [_line(place, 4, place, bottom, GRID) for place in x(x.ticks)]
    shapes += _x_axis(x, bottom, across)
    for at, (row, label) in enumerate(zip(rows, labels, strict=True)):
        y, (mean, low, high) = 18 + 26 * at, x(row[1:4])
        shapes += [Text(left - 8, y, label, "end"), Text(WIDTH - 4, y, figure(row.mean) or "-", "end")]
        for number, place in enumerate(x(row.samples)):
            if not np.isnan(place):
                shapes.append(Dot(place, y + number * 5 % 13 - 6, 2, row.colour, opacity=0.3))
        if not np.isnan(low + high):
            shapes.append(_line(low, y, high, y, row.colour, 2.5))
        if not np.isnan(mean):
            shapes.append(Dot(mean, y, 4.5, row.colour, WHITE, tip=row.label))
    return drawing


def _stretches(points: np.ndarray) -> list[np.ndarray]:
    """The positions of each unbroken stretch of known points."""
    known = np.flatnonzero(~np.isnan(points).any(axis=1))
    return np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []


def _line(x0: float, y0: float, x1: float, y1: float, colour: str, width: float = 1) -> Line:
    return Line(np.array([[x0, y0], [x1, y1]]), colour, width)


def _x_axis(x: Axis, y: float, title: str) -> list[Line | Text]:
    marks: list[Line | Text] = [_line(x.start, y, x.end, y, MUTED)]
    crowded = sum(text_width(label, 11) + 8 for label in x.labels) > x.end - x.start
    for place, label in [*zip(x(x.ticks), x.labels, strict=True)][:: 1 + crowded]:
        marks += [_line(place, y, place, y + 4, MUTED), Text(place, y + 13, label, size=11, colour=MUTED)]
    return [*marks, Text((x.start + x.end) / 2, y + 32, clipped(title, 60))]


def _legend(drawing: Drawing, series: list[Series]) -> float:
    """Draw it at the top, and return its height."""
    x, y = 24.0, 10.0
    for one in series:
        label = clipped(one.label, 60)
        width = text_width(label, 11) + 34
        if x > 24 and x + width > WIDTH:
            x, y = 24, y + 16
        mark = _line(x, y, x + 14, y, one.colour, 2.5) if one.width else Dot(x + 9, y, 3.5, one.colour)
        drawing.shapes += [mark, Text(x + 19, y, label, "start", 11)]
        x += width
    return y + 10 if series else 0


def dots(label: str, points: Any, colour: str, tips: list[str]) -> Series:
    x, y = np.array(points, float).T
    return Series(label, x, y, colour, width=0, radius=4, tips=tips)
