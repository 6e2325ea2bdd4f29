"""The view of a program that runs a user's code, as the run stored it. Reading it runs none."""

from typing import Any

import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.views.diagram import Arrow, Diagram, Vertex
from islands.views.view import View, legible


def record(view: View) -> dict[str, Any]:
    """All that the view shows, as plain data."""
    diagram = view.diagram(None)
    texts = {"caption": view.caption, "formula": view.formula(), "latex": view.latex(None)}
    try:
        texts["python"] = view.python()
    except InputError as error:
        texts["refusal"] = str(error)
    parts = {"expressions": view.expressions(), "vertices": diagram.vertices, "arrows": diagram.arrows}
    return texts | parts | {"lines": view.lines(None), "table": view.table(None).to_pydict()}


class StoredView(View):
    def __init__(self, spaces: Spaces, stored: dict[str, Any]) -> None:
        super().__init__(spaces)
        self.stored, self.caption = stored, legible(stored["caption"])

    def lines(self, limit: int | None) -> list[str]:
        return list(map(legible, self.stored["lines"]))

    def formula(self) -> str | None:
        return self.stored["formula"]

    def expressions(self) -> list[Any] | None:
        return self.stored.get("expressions")

    def table(self, limit: int | None) -> pa.Table:
        return pa.table(self.stored["table"])

    def latex(self, limit: int | None) -> str:
        return self.stored["latex"]

    def diagram(self, limit: int | None) -> Diagram:
        vertices, arrows = self.stored["vertices"], self.stored["arrows"]
        return Diagram([Vertex(*one) for one in vertices], [Arrow(*one) for one in arrows])

    def python(self) -> str:
        if "refusal" in self.stored:
            raise InputError(legible(self.stored["refusal"]))
        return self.stored["python"]
