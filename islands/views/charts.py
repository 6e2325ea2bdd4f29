"""Two kinds of chart: series against two axes, and intervals in labelled rows."""

import colorsys
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.views.drawing import GRID, INK, MUTED, Dot, Drawing, Text, Trace, clipped, text_width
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
    tips: Sequence[str] = ()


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
    shades = (
        colorsys.hls_to_rgb(0.62 - 0.6 * at / count, 0.36 + 0.12 * (at % 2), 0.7) for at in range(count)
    )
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
        size, suffix = next(
            (pair for pair in ((1e9, "G"), (1e6, "M")) if pair[0] / 10 <= step < pair[0] * 1e3), (1, "")
        )
        self.labels = [f"{tick / size:z,.10g}{suffix * (tick != 0)}" for tick in self.ticks]

    def __call__(self, values: Any) -> Any:
        return self.start + (numbers(values) - self.low) / (self.high - self.low) * (self.end - self.start)


def plot(series: Sequence[Series], across: str, up: str, from_zero: bool = False) -> Drawing:
    drawing = Drawing(WIDTH, HEIGHT)
    top = _legend(drawing, [one for one in series if one.label])
    drawing.height += top
    heights = [part for one in series for part in (one.y, *(one.band or ()))]
    y = Axis([*heights, [0] * from_zero], drawing.height - 42, top + 8)
    left = 30 + max(map(text_width, y.labels), default=0)
    x = Axis([one.x for one in series], left, WIDTH - 16)
    for place, label in zip(y(y.ticks), y.labels, strict=True):
        drawing.shapes += [
            _rule(left, place, x.end, place, GRID),
            Text(left - 6, place, label, "end", 11, MUTED),
        ]
    drawing.shapes.append(Text(9, (y.start + y.end) / 2, clipped(up, 40), upright=True))
    _bottom(drawing, x, y.start, across)
    for one in series:
        if one.band:
            low, high = (np.column_stack([x(one.x), y(side)]) for side in one.band)
            for part in _stretches(low + high):
                drawing.shapes.append(
                    Trace(np.vstack([low[part], high[part][::-1]]), fill=one.colour, opacity=0.16)
                )
    for one in series:
        points = np.column_stack([x(one.x), y(one.y)])
        for part in _stretches(points):
            if one.width and len(part) > 1:
                tip = one.tips[0] if one.tips else one.label
                drawing.shapes.append(Trace(points[part], one.colour, one.width, one.opacity, tip=tip))
                continue
            for at in part:
                tip = one.tips[at if not one.width else 0] if one.tips else one.label
                drawing.shapes.append(
                    Dot(points[at, 0], points[at, 1], one.radius, one.colour, "#ffffff", one.opacity, tip)
                )
    return drawing


def intervals(rows: Sequence[Interval], across: str) -> Drawing:
    drawing, labels = Drawing(WIDTH, 26 * len(rows) + 50), [clipped(row.label, 34) for row in rows]
    left, bottom = 14 + max(map(text_width, labels), default=0), drawing.height - 42
    x = Axis([[*row[1:4], *row.samples] for row in rows], left, WIDTH - 76)
    drawing.shapes += [_rule(place, 4, place, bottom, GRID) for place in x(x.ticks)]
    _bottom(drawing, x, bottom, across)
    for at, (row, label) in enumerate(zip(rows, labels, strict=True)):
        y, (mean, low, high) = 18 + 26 * at, x(row[1:4])
        drawing.shapes += [
            Text(left - 8, y, label, "end"),
            Text(WIDTH - 4, y, figure(row.mean) or "-", "end"),
        ]
        for number, place in enumerate(x(row.samples)):
            if not np.isnan(place):
                drawing.shapes.append(Dot(place, y + number * 5 % 13 - 6, 2, row.colour, opacity=0.3))
        if not np.isnan(low + high):
            drawing.shapes.append(_rule(low, y, high, y, row.colour, 2.5))
        if not np.isnan(mean):
            drawing.shapes.append(Dot(mean, y, 4.5, row.colour, "#ffffff", tip=row.label))
    return drawing


def _stretches(points: np.ndarray) -> list[np.ndarray]:
    """The positions of each unbroken stretch of known points."""
    known = np.flatnonzero(~np.isnan(points).any(axis=1))
    return np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []


def _rule(x0: float, y0: float, x1: float, y1: float, colour: str, width: float = 1) -> Trace:
    return Trace(np.array([[x0, y0], [x1, y1]]), colour, width)


def _bottom(drawing: Drawing, x: Axis, y: float, title: str) -> None:
    drawing.shapes.append(_rule(x.start, y, x.end, y, MUTED))
    crowded = sum(text_width(label, 11) + 8 for label in x.labels) > x.end - x.start
    for place, label in [*zip(x(x.ticks), x.labels, strict=True)][:: 1 + crowded]:
        drawing.shapes += [
            _rule(place, y, place, y + 4, MUTED),
            Text(place, y + 13, label, size=11, colour=MUTED),
        ]
    drawing.shapes.append(Text((x.start + x.end) / 2, y + 32, clipped(title, 60), colour=INK))


def _legend(drawing: Drawing, series: list[Series]) -> float:
    """Draw it at the top, and return its height."""
    x, y = 24.0, 10.0
    for one in series:
        label = clipped(one.label, 60)
        width = text_width(label, 11) + 34
        if x > 24 and x + width > WIDTH:
            x, y = 24, y + 16
        mark = _rule(x, y, x + 14, y, one.colour, 2.5) if one.width else Dot(x + 9, y, 3.5, one.colour)
        drawing.shapes += [mark, Text(x + 19, y, label, "start", 11)]
        x += width
    return y + 10 if series else 0


def dots(label: str, points: Any, colour: str, tips: list[str]) -> Series:
    x, y = np.array(points, float).T
    return Series(label, x, y, colour, width=0, radius=4, tips=tips)
