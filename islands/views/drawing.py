"""A figure as plain shapes, in pixels from the top left, and its SVG."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np

from islands.views.view import legible

INK, MUTED, GRID, WHITE = "#1f2937", "#6b7280", "#e5e7eb", "#ffffff"


class Line(NamedTuple):
    """A line through points [point, 2] or, with a fill, a polygon."""

    points: Any
    colour: str = "none"
    width: float = 1.0
    opacity: float = 1.0
    dashed: bool = False
    fill: str = "none"
    tip: str = ""
    name: str = ""  # on the page, it takes the focus, and a text can link to it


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
    link: str = ""


Shape = Line | Dot | Text


@dataclass
class Drawing:
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)

    def svg(self, title: str, more: Iterable[str] = ()) -> str:
        """`more` are further elements."""
        width, height = round(self.width), round(self.height)
        size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        role = "group" if any(isinstance(shape, Line) and shape.name for shape in self.shapes) else "img"
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="{role}" aria-label="{_safe(title)}"'
        style = 'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round"'
        return "\n".join([f"{head} {style}>", *map(element, self.shapes), *more, "</svg>\n"])


def box(x: float, y: float, width: float, height: float, /, fill: str = "none", **look: Any) -> Line:
    """With no fill, only its outline."""
    corners = (x, y), (x + width, y), (x + width, y + height), (x, y + height)
    return Line(corners + corners[: fill == "none"], fill=fill, **look)


def pointer(x: float, y: float, size: float, quarters: int, fill: str) -> Line:
    """A square with a tip, which points up and is then turned clockwise."""
    outline = -0.62j, 0.46 - 0.1j, 0.46 + 0.46j, -0.46 + 0.46j, -0.46 - 0.1j
    corners = (complex(x, y) + size * 1j**quarters * corner for corner in outline)
    return Line(tuple((round(corner.real, 1), round(corner.imag, 1)) for corner in corners), fill=fill)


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


def element(shape: Shape, rest: str = "") -> str:
    """`rest` are further attributes. Shapes may come from a file, so even colours are escaped."""
    rest += f' opacity="{shape.opacity:g}"' * (shape.opacity < 1)
    if isinstance(shape, Text):
        place = (
            f'x="{shape.x:.1f}" y="{shape.y + 0.35 * shape.size:.1f}" text-anchor="{escape(shape.anchor)}"'
        )
        rest += f' transform="rotate(-90 {shape.x:.1f} {shape.y:.1f})"' * shape.upright
        rest += f' font-size="{shape.size:g}" fill="{escape(shape.colour)}"'
        text = f"<text {place}{rest}>{_safe(shape.text)}</text>"
        return f'<a href="#{escape(shape.link)}">{text}</a>' if shape.link else text
    if isinstance(shape, Dot):
        kind, form = "circle", f'cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{shape.radius:g}"'
    else:
        kind = "polyline" if shape.fill == "none" else "polygon"
        points = ("%.1f,%.1f " * len(shape.points)) % tuple(np.ravel(shape.points).tolist())
        form = f'points="{points}" stroke-width="{shape.width:g}"' + ' stroke-dasharray="4 3"' * shape.dashed
        form += f' id="{escape(shape.name)}" tabindex="0"' * bool(shape.name)
    tip = f"<title>{_safe(shape.tip)}</title>" if shape.tip else ""
    return f'<{kind} {form} fill="{escape(shape.fill)}" stroke="{escape(shape.colour)}"{rest}>{tip}</{kind}>'
