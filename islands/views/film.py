"""A drawing that changes from turn to turn. Each shape is kept once, with the turns in which it shows."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from islands.views.drawing import WHITE, Dot, Drawing, Line, Shape, Text, element

GIF_SCALE, MILLISECONDS = 1.25, 50
FOR_EVER = 1 << 30


@dataclass
class Film:
    """A shape shows from its first number up to, but not including, its second. Texts lie on top."""

    width: float = 0
    height: float = 0
    length: int = 0
    lines: list[tuple[int, int, Line]] = field(default_factory=list)
    dots: list[tuple[int, int, Dot]] = field(default_factory=list)
    texts: list[tuple[int, int, Text]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._showing, self._places = set[Shape](), dict[Shape, int]()

    def add(self, drawing: Drawing) -> None:
        """The next picture. The points of its lines must be tuples."""
        self.width, self.height, now = drawing.width, drawing.height, set(drawing.shapes)
        lists: dict[type, list[Any]] = {Line: self.lines, Dot: self.dots, Text: self.texts}
        for shape in self._showing - now:
            own, at = lists[type(shape)], self._places.pop(shape)
            own[at] = own[at][0], self.length, shape
        for shape in sorted(now - self._showing, key=drawing.shapes.index):
            self._places[shape] = len(lists[type(shape)])
            lists[type(shape)].append((self.length, FOR_EVER, shape))
        self._showing, self.length = now, self.length + 1

    def at(self, turn: int) -> Drawing:
        shapes = [shape for start, end, shape in self._spans() if start <= turn < end]
        return Drawing(self.width, self.height, shapes)

    def svg(self, title: str) -> str:
        """With all shapes. Those that come and go say when."""
        parts = []
        for start, end, shape in self._spans():
            parts.append(element(shape, f' data-turns="{start} {end}"' * (start > 0 or end < FOR_EVER)))
        return Drawing(self.width, self.height).svg(title, parts)

    def _spans(self) -> list[tuple[int, int, Shape]]:
        return [*self.lines, *self.dots, *self.texts]


def as_image(drawing: Drawing) -> Any:
    from PIL import Image, ImageColor, ImageDraw

    image = Image.new("RGB", (round(drawing.width * GIF_SCALE), round(drawing.height * GIF_SCALE)), WHITE)
    pen = ImageDraw.Draw(image, "RGBA")
    for shape in drawing.shapes:
        colour = shape.colour if getattr(shape, "fill", "none") == "none" else shape.fill  # type: ignore[union-attr]
        ink = (*ImageColor.getrgb(colour), round(255 * shape.opacity))
        if isinstance(shape, Line):
            points = (np.ravel(shape.points) * GIF_SCALE).tolist()
            if shape.fill == "none":
                pen.line(points, ink, round(shape.width * GIF_SCALE))
            else:
                pen.polygon(points, ink, None if shape.colour == "none" else shape.colour)
        elif isinstance(shape, Dot):
            pen.circle((shape.x * GIF_SCALE, shape.y * GIF_SCALE), shape.radius * GIF_SCALE, ink)
        else:
            anchor = {"start": "lm", "middle": "mm", "end": "rm"}[shape.anchor]
            place = shape.x * GIF_SCALE, shape.y * GIF_SCALE
            pen.text(place, shape.text, ink, _font(shape.size * GIF_SCALE), anchor)
    return image


@cache
def _font(size: float) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def as_gif(images: Iterable[Any]) -> bytes:
    from PIL import Image

    first, *rest = (image.quantize(128, Image.Quantize.FASTOCTREE) for image in images)
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=MILLISECONDS, loop=0, optimize=False)
    return file.getvalue()
