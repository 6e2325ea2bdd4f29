"""Two kinds of chart: series against two axes, and intervals in labelled rows."""

import colorsys
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.views.drawing import GRID, MUTED, WHITE, Dot, Drawing, Line, Text, clipped, text_width
from islands.views.view import figure

#: Narrow enough for its text to be read on a phone. Pages enlarge it where there is room.
WIDTH, HEIGHT = 380, 230
SIZE = 11  # of all text
#: After Okabe and Ito, whose colours the colour-blind can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#444444")
BLUE, ORANGE, GREEN = PALETTE[:3]
SPREAD = 20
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
    dashed: bool = False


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
        known = _known(values)
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        flat = high - low <= max(1e-9 * abs(high), 1 / LARGEST)
        margin = max(abs(high) / 10, 1.0 * (abs(high) < 1e-9)) if flat else (high - low) * 0.03
        self.low, self.high, self.start, self.end = low - margin, high + margin, start, end
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        step = max(step, 1) if len(known) and (known % 1 == 0).all() else step
        self.ticks = [step * at for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        size, suffix = (1e9, "G") if 1e8 <= step < 1e12 else (1e6, "M") if 1e5 <= step < 1e8 else (1, "")
        self.labels = [f"{tick / size:z,.10g}{suffix * (tick != 0)}" for tick in self.ticks]

    def __call__(self, values: Any) -> Any:
        return self.start + (numbers(values) - self.low) / (self.high - self.low) * (self.end - self.start)


class LogAxis(Axis):
    def __init__(self, values: np.ndarray, start: float, end: float) -> None:
        super().__init__([np.log10(values)], start, end)
        powers = range(math.floor(self.low), math.ceil(self.high) + 1)
        ticks = [times * 10.0**power for power in powers for times in ((1, 3) if len(powers) < 7 else (1,))]
        ticks = [tick for tick in ticks if self.low <= math.log10(tick) <= self.high]
        self.ticks = ticks[:: len(ticks) // 9 + 1]
        self.labels = [f"{tick:,g}" for tick in self.ticks]

    def __call__(self, values: Any) -> Any:
        return super().__call__(np.log10(numbers(values)))


def _axis(values: Sequence[Any], start: float, end: float, is_cost: bool) -> Axis:
    """A few high costs would press the good ones together, so costs that are far apart get a log scale."""
    known = _known(values)
    is_spread = is_cost and len(known) and 0 < SPREAD * known.min() < known.max()
    return LogAxis(known, start, end) if is_spread else Axis(values, start, end)


def _known(values: Sequence[Any]) -> np.ndarray:
    joined = np.concatenate([np.zeros(0), *(numbers(part).ravel() for part in values)])
    return joined[~np.isnan(joined)]


def plot(
    series: Sequence[Series], across: str, up: str, from_zero: bool = False, is_cost: bool = False
) -> Drawing:
    drawing = Drawing(WIDTH, HEIGHT)
    shapes, top = drawing.shapes, _legend(drawing, [one for one in series if one.label])
    drawing.height += top
    heights = [part for one in series for part in (one.y, *(one.band or ()))]
    y = _axis([*heights, [0] * from_zero], drawing.height - 38, top + 8, is_cost)
    left = 24 + max((text_width(label, SIZE) for label in y.labels), default=0)
    x = Axis([one.x for one in series], left, WIDTH - 16)
    for place, label in zip(y(y.ticks), y.labels, strict=True):
        shapes += [_line(left, place, x.end, place, GRID), Text(left - 6, place, label, "end", SIZE, MUTED)]
    shapes.append(Text(7, (y.start + y.end) / 2, clipped(up, 32), size=SIZE, upright=True))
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
            if one.width and np.ptp(points[part], axis=0).any():
                shapes.append(Line(points[part], one.colour, one.width, one.opacity, one.dashed, tip=tips[0]))
            else:
                look = (one.radius, one.colour, WHITE, one.opacity)
                shapes += [Dot(points[at, 0], points[at, 1], *look, tips[at]) for at in part]
    return drawing


def intervals(rows: Sequence[Interval], across: str, is_cost: bool = False) -> Drawing:
    """Where labels are long, each has a line of its own, above its interval."""
    labels = [clipped(row.label, 52) for row in rows]
    left = 12 + max((text_width(label, SIZE) for label in labels), default=0)
    left, above = (left, 0) if left < WIDTH / 2.5 else (14, 13)
    drawing = Drawing(WIDTH, (21 + above) * len(rows) + 44)
    x = _axis([[*row[1:4], *row.samples] for row in rows], left, WIDTH - 58, is_cost)
    shapes, bottom = drawing.shapes, drawing.height - 38
    shapes += [_line(place, 2, place, bottom, GRID) for place in x(x.ticks)]
    shapes += _x_axis(x, bottom, across)
    for at, (row, label) in enumerate(zip(rows, labels, strict=True)):
        y, (mean, low, high) = (21 + above) * (at + 1) - 8, x(row[1:4])
        shapes.append(Text(2, y - above, label, "start", SIZE))
        shapes.append(Text(WIDTH - 2, y, figure(row.mean) or "-", "end", SIZE))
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
    crowded = sum(text_width(label, SIZE) + 8 for label in x.labels) > x.end - x.start
    for place, label in [*zip(x(x.ticks), x.labels, strict=True)][:: 1 + crowded]:
        marks += [_line(place, y, place, y + 4, MUTED), Text(place, y + 13, label, size=SIZE, colour=MUTED)]
    return [*marks, Text((x.start + x.end) / 2, y + 29, clipped(title, 56), size=SIZE)]


def _legend(drawing: Drawing, series: list[Series]) -> float:
    """Draw it at the top, and return its height."""
    x, y = 4.0, 8.0
    for one in series:
        label = clipped(one.label, 52)
        width = text_width(label, SIZE) + 28
        if x > 4 and x + width > WIDTH:
            x, y = 4, y + 15
        line = _line(x, y, x + 14, y, one.colour, 2)._replace(dashed=one.dashed)
        mark = line if one.width else Dot(x + 9, y, 3.5, one.colour)
        drawing.shapes += [mark, Text(x + 19, y, label, "start", SIZE)]
        x += width
    return y + 10 if series else 0


def dots(label: str, points: Any, colour: str, tips: list[str]) -> Series:
    x, y = np.array(points, float).T
    return Series(label, x, y, colour, width=0, radius=4, tips=tips)
