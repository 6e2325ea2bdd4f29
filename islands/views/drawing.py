"""A figure as plain shapes, in pixels from the top left, and its SVG."""

from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple

import numpy as np

from islands.views.view import legible

INK, MUTED, GRID, WHITE = "#1f2937", "#6b7280", "#e5e7eb", "#ffffff"


class Line(NamedTuple):
    """A line through points [point, 2] or, with a fill, a polygon."""

    points: np.ndarray
    colour: str = "none"
    width: float = 1.0
    opacity: float = 1.0
    dashed: bool = False
    fill: str = "none"
    tip: str = ""
    tag: str = ""  # the page lights up the shapes that share one


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    fill: str
    colour: str = "none"
    opacity: float = 1.0
    tip: str = ""


class Text(NamedTuple):
    """`y` is the middle of the line."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    size: float = 12
    colour: str = INK
    opacity: float = 1.0
    upright: bool = False
    tag: str = ""


@dataclass
class Drawing:
    width: float
    height: float
    shapes: list[Line | Dot | Text] = field(default_factory=list)

    def svg(self, title: str) -> str:
        width, height = round(self.width), round(self.height)
        size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" aria-label="{_safe(title)}"'
        style = 'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round"'
        return "\n".join([f"{head} {style}>", *map(_element, self.shapes), "</svg>\n"])


def text_width(text: str, size: float = 12) -> float:
    """An estimate, on the wide side."""
    return size * sum(
        0.52 if one.isascii() and not one.isupper() else 0.72 if one < "\u1100" else 1 for one in text
    )


def clipped(text: str, most: int) -> str:
    """It keeps both ends, since long names often differ only at the last."""
    text = legible(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _safe(text: str) -> str:
    return escape(legible(text))


def _element(shape: Line | Dot | Text) -> str:
    rest = f' opacity="{shape.opacity:g}"' * (shape.opacity < 1)
    if not isinstance(shape, Dot) and shape.tag:
        rest += f' data-tag="{shape.tag}"'
    if isinstance(shape, Text):
        place = f'x="{shape.x:.1f}" y="{shape.y + 0.35 * shape.size:.1f}" text-anchor="{shape.anchor}"'
        rest += f' transform="rotate(-90 {shape.x:.1f} {shape.y:.1f})"' * shape.upright
        rest += f' font-size="{shape.size:g}" fill="{shape.colour}"'
        return f"<text {place}{rest}>{_safe(shape.text)}</text>"
    if isinstance(shape, Dot):
        kind, form = "circle", f'cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{shape.radius:g}"'
    else:
        kind = "polyline" if shape.fill == "none" else "polygon"
        points = ("%.1f,%.1f " * len(shape.points)) % tuple(shape.points.ravel().tolist())
        form = f'points="{points}" stroke-width="{shape.width:g}"' + ' stroke-dasharray="4 3"' * shape.dashed
    tip = f"<title>{_safe(shape.tip)}</title>" if shape.tip else ""
    return f'<{kind} {form} fill="{shape.fill}" stroke="{shape.colour}"{rest}>{tip}</{kind}>'
