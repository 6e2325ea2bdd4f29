"""A drawing as PDF, through matplotlib."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from matplotlib.transforms import Affine2D

from islands.views.drawing import Dot, Drawing, Text
from islands.views.view import legible

_ALIGN = {"start": "left", "middle": "center", "end": "right"}
#: TrueType, because publishers refuse Type 3 fonts. Names are never read as mathematics.
_STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False, "savefig.bbox": "standard"}
NARROWER = 0.88  # matplotlib's own font is wider than Helvetica


def as_pdf(drawing: Drawing) -> bytes:
    with rc_context(_STYLE):
        figure = Figure(figsize=(drawing.width / 72, drawing.height / 72))
        place = Affine2D().scale(1 / drawing.width, -1 / drawing.height).translate(0, 1) + figure.transFigure
        for order, shape in enumerate(one for one in drawing.shapes if one.opacity):
            style: dict[str, Any] = {"transform": place, "alpha": shape.opacity, "zorder": order}
            if isinstance(shape, Text):
                style |= {"ha": _ALIGN[shape.anchor], "va": "center", "rotation": 90 * shape.upright}
                style |= {"size": shape.size * NARROWER, "color": shape.colour}
                figure.text(shape.x, shape.y, legible(shape.text), **style)
                continue
            style |= {"facecolor": shape.fill, "edgecolor": shape.colour, "joinstyle": "round"}
            if isinstance(shape, Dot):
                figure.add_artist(Circle((shape.x, shape.y), shape.radius, **style))
            else:
                style |= {"linewidth": shape.width, "linestyle": "--" if shape.dashed else "-"}
                figure.add_artist(Polygon(shape.points, closed=shape.fill != "none", **style))
        file = io.BytesIO()
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
