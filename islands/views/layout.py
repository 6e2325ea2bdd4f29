"""Draws a diagram as a tree, from left to right. Arrows that the tree has no place for are faint."""

from collections import defaultdict

import numpy as np

from islands.views.diagram import COLOURS, Arrow, Diagram
from islands.views.drawing import MUTED, Drawing, Line, Text, clipped, text_width

ROW, HALF, SIZE, SMALL = 25, 9.5, 11, 10
_T = np.linspace(0, 1, 15)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


def draw(diagram: Diagram) -> Drawing:
    depths, branches = _spanning_tree(diagram)
    labels = [clipped(vertex.label, 48) for vertex in diagram.vertices]
    widths = [text_width(label, SIZE) + 14 for label in labels]
    notes = {arrow: clipped(arrow.label, 30) for arrow in diagram.arrows}
    columns, gaps = np.zeros((2, max(depths.values()) + 2))
    for vertex, depth in depths.items():
        columns[depth + 1] = max(columns[depth + 1], widths[vertex])
        for arrow in branches[vertex]:
            gaps[depth + 1] = max(gaps[depth + 1], 34 + text_width(notes[arrow], SMALL))
    lefts, heights = 8 + (columns + gaps).cumsum(), _heights(branches)
    drawing = Drawing(lefts[-1] + 40, max(heights.values()) + ROW)

    def arrow_shapes(arrow: Arrow, in_tree: bool) -> list[Line | Text]:
        source, target, tag = arrow.source, arrow.target, f"from-{arrow.source}"
        x0, y0 = lefts[depths[source]] + widths[source], heights[source]
        x1, y1 = lefts[depths[target]], heights[target]
        end = max(x0, x1 - text_width(notes[arrow], SMALL) - 9) if in_tree else x1 - 5
        pull = (end - x0) / 2 if in_tree else 45
        curve = _BEZIER @ np.array([[x0, y0], [x0 + pull, y0], [end - pull, y1], [end, y1]])
        line = Line(np.vstack([curve, [x1, y1]]), MUTED, dashed=arrow.rare, tag=tag)
        note = Text(x1 - 7, y1 - 6, notes[arrow], "end", SMALL, MUTED, tag=tag)
        if in_tree:
            head = Line(np.array([[x1, y1], [x1 - 6, y1 - 3], [x1 - 6, y1 + 3]]), fill=MUTED, tag=tag)
            return [line, note, head]
        return [line._replace(opacity=0 if arrow.rare else 0.13), note._replace(y=y1 + 7, opacity=0)]

    tree = {arrow for own in branches.values() for arrow in own}
    for arrow in sorted(diagram.arrows, key=tree.__contains__):
        drawing.shapes += arrow_shapes(arrow, arrow in tree)
    for place, (label, kind, rare) in enumerate(diagram.vertices):
        x, y, width, (fill, edge) = lefts[depths[place]], heights[place], widths[place], COLOURS[kind]
        corners = np.array([[0, -HALF], [width, -HALF], [width, HALF], [0, HALF]]) + np.array([x, y])
        drawing.shapes.append(Line(corners, edge, dashed=rare, fill=fill, tip=label, tag=f"box-{place}"))
        drawing.shapes.append(Text(x + width / 2, y, labels[place], size=SIZE))
    return drawing


def _spanning_tree(diagram: Diagram) -> tuple[dict[int, int], dict[int, list[Arrow]]]:
    """Each vertex's depth, and the arrows by which it first reaches others. Rare ones are the last resort."""
    leaving, branches, depths = defaultdict(list), defaultdict(list), {0: 0}
    for arrow in diagram.arrows:
        leaving[arrow.source].append(arrow)
    for rare in (False, True):
        queue = list(depths)
        for vertex in queue:
            for arrow in leaving[vertex]:
                if arrow.target not in depths and arrow.rare <= rare:
                    depths[arrow.target] = depths[vertex] + 1
                    branches[vertex].append(arrow)
                    queue.append(arrow.target)
    return depths, branches


def _heights(branches: dict[int, list[Arrow]]) -> dict[int, float]:
    """Each leaf has a row of its own, and a parent is midway between its children."""
    heights: dict[int, float] = {}
    order, waiting = [], [0]
    while waiting:
        order.append(vertex := waiting.pop())
        waiting += [arrow.target for arrow in branches[vertex][::-1]]
        if not branches[vertex]:
            heights[vertex] = ROW * (len(heights) + 0.8)
    for vertex in order[::-1]:
        if own := branches[vertex]:
            heights[vertex] = (heights[own[0].target] + heights[own[-1].target]) / 2
    return heights
