"""Draws a diagram from left to right, in columns by the distance from its root.

A box lists the ways out of it. The first way to reach a box has an arrow, and the others name their target,
so no arrows cross and nothing is hidden. On the page, each box takes the focus and each way is a link.
"""

from collections import defaultdict

import numpy as np

from islands.views.diagram import COLOURS, Arrow, Diagram
from islands.views.drawing import INK, MUTED, WHITE, Drawing, Line, Shape, Text, box, clipped, text_width

HEAD, ROW, GAP, SIZE = 22, 18, 44, 12
_T = np.linspace(0, 1, 11)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


def draw(diagram: Diagram) -> Drawing:
    leaving = defaultdict(list)
    for arrow in diagram.arrows:
        leaving[arrow.source].append(arrow)
    columns, reached_by = _spanning_tree(leaving)
    labels = [clipped(vertex.label, 48) for vertex in diagram.vertices]
    is_tree = len(reached_by) == len(diagram.arrows)

    def words(arrow: Arrow) -> str:
        if reached_by.get(arrow.target) is arrow:
            return clipped(arrow.label, 48) or "then" * (not is_tree)
        return (
            f"{clipped(arrow.label, 48) or 'then'} → {clipped(labels[arrow.target].partition(' (')[0], 24)}"
        )

    drawing, left = Drawing(0, 0), 4.0
    starts: dict[int, tuple[float, float, float]] = {}  # by target: x, its column's right edge, and y
    for column in columns:
        rows = {vertex: [(one, text) for one in leaving[vertex] if (text := words(one))] for vertex in column}
        widths = {
            vertex: 14 + max(text_width(text, SIZE) for _, text in [(None, labels[vertex]), *rows[vertex]])
            for vertex in column
        }
        right, top = left + max(widths.values()), 4.0
        for vertex in column:
            (_, kind, rare), width, height = diagram.vertices[vertex], widths[vertex], ROW * len(rows[vertex])
            if vertex in starts:
                top = max(top, starts[vertex][2] - HEAD / 2)
                drawing.shapes += _arrow(*starts[vertex], left, top + HEAD / 2, reached_by[vertex].rare)
            fill, edge = COLOURS[kind]
            look = {"colour": edge, "dashed": rare}
            drawing.shapes += [box(left, top + HEAD, width, height, WHITE, **look)] * bool(height)
            drawing.shapes.append(
                box(left, top, width, HEAD, fill, tip=labels[vertex], name=f"node-{vertex}", **look)
            )
            drawing.shapes.append(Text(left + 7, top + HEAD / 2, labels[vertex], "start", SIZE))
            heights = {id(arrow): top + HEAD + ROW * (at + 0.5) for at, (arrow, _) in enumerate(rows[vertex])}
            for arrow, text in rows[vertex]:
                colour, link = MUTED if arrow.rare else INK, f"node-{arrow.target}"
                drawing.shapes.append(
                    Text(left + 7, heights[id(arrow)], text, "start", SIZE, colour, link=link)
                )
            for arrow in leaving[vertex]:
                if reached_by.get(arrow.target) is arrow:
                    starts[arrow.target] = left + width, right, heights.get(id(arrow), top + HEAD / 2)
            top += HEAD + height + 8
        drawing.width, drawing.height, left = right + 4, max(drawing.height, top), right + GAP
    return drawing


def _arrow(x0: float, edge: float, y0: float, x1: float, y1: float, dashed: bool) -> list[Shape]:
    middle = (edge + x1 - 6) / 2
    curve = _BEZIER @ np.array([[edge, y0], [middle, y0], [middle, y1], [x1 - 6, y1]])
    head = Line(((x1, y1), (x1 - 7, y1 - 3.5), (x1 - 7, y1 + 3.5)), fill=MUTED)
    return [Line(np.vstack([[x0, y0], curve]), MUTED, dashed=dashed), head]


def _spanning_tree(leaving: dict[int, list[Arrow]]) -> tuple[list[list[int]], dict[int, Arrow]]:
    """The vertices at each depth, and the arrow that first reaches each. Rare ones are the last resort."""
    reached_by: dict[int, Arrow] = {}
    for rare in (False, True):
        queue = [0, *reached_by]
        for vertex in queue:
            for arrow in leaving[vertex]:
                if arrow.target and arrow.target not in reached_by and arrow.rare <= rare:
                    reached_by[arrow.target] = arrow
                    queue.append(arrow.target)
    columns = [[0]]
    while after := [
        arrow.target for one in columns[-1] for arrow in leaving[one] if reached_by.get(arrow.target) is arrow
    ]:
        columns.append(after)
    return columns, reached_by
