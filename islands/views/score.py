"""A score tree, as a simplified formula."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.gp.genome import Node
from islands.gp.score import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.sweeps.tex import escape
from islands.views import algebra
from islands.views.algebra import Choice, Factor, Sum
from islands.views.diagram import Arrow, Diagram
from islands.views.policies.base import Seen
from islands.views.policies.score import ScoreTree
from islands.views.view import Past, View, legible


class ScoreView(View):
    runtime = ScoreTree

    def __init__(self, trees: ScoreTrees, genomes: np.ndarray) -> None:
        super().__init__(trees.senses)
        self.inputs, self.thresholds, self.tree = trees.inputs, trees.thresholds, trees.nested(genomes[0])
        self.names = [legible(one.name) for one in trees.inputs]
        self.formula, self.notation = algebra.simplify(self.tree), algebra.plain(self.names)
        self.caption = (
            f"A score tree of {trees.sizes(genomes)[0]:,} nodes, simplified, with weights to four digits."
        )
        if self.senses.own:
            self.caption += " [JUDGMENT = RESULT] is 1 where that holds, and else 0."

    def _bands(self) -> list[tuple[str, float]]:
        return list(zip(self.actions[1:], self.thresholds, strict=True))[::-1]

    def lines(self, limit: int | None) -> list[str]:
        first, *rest = self.notation.terms(self.formula)
        bands = [
            f"{'else ' * (at > 0)}if score > {threshold:g} then {action}"
            for at, (action, threshold) in enumerate(self._bands())
        ]
        return [
            f"score = {first}",
            *(f"      {term}" for term in rest),
            "",
            *bands,
            f"else {self.actions[0]}",
        ]

    def table(self, limit: int | None) -> pa.Table:
        terms = self.formula.terms or (((), 0.0),)
        products = [self.notation.write(Sum(((factors, 1.0),))) for factors, _ in terms]
        return pa.table({"term": products, "weight": [weight for _, weight in terms]})

    def latex(self, limit: int | None) -> str:
        notation = algebra.latex([escape(name) for name in self.names])
        cases = [
            *(rf"\text{{{escape(name)}}} & \text{{if }} s > {low:g} \\" for name, low in self._bands()),
            rf"\text{{{escape(self.actions[0])}}} & \text{{otherwise}}",
        ]
        score = "s ={}& " + " \\\\\n& ".join(notation.terms(self.formula)) + r" \\"
        action = [r"\text{action} ={}& \begin{cases}", *cases, r"\end{cases}"]
        return "\n".join(
            ["% Needs the amsmath package.", r"\begin{align*}", score, *action, r"\end{align*}", ""]
        )

    def diagram(self, limit: int | None) -> Diagram:
        diagram = Diagram()

        def branch(label: str, parts: list[tuple[str, Sum]]) -> int:
            place = diagram.add(label, "judgment")
            for text, part in parts:
                diagram.arrows.append(Arrow(place, add(part), text))
            return place

        def alone(factor: Factor) -> Sum:
            return factor if isinstance(factor, Sum) else Sum((((factor,), 1.0),))

        def add(total: Sum) -> int:
            if len(total.terms) > 1:
                return branch("sum", [("", Sum((term,))) for term in total.terms])
            factors, weight = total.terms[0] if total.terms else ((), 0.0)
            inputs = tuple(factor for factor in factors if isinstance(factor, int))
            if inputs == factors:
                return diagram.add(self.notation.write(total), "leaf")
            parts = [Sum(((inputs, weight),))] if inputs or weight != 1 else []
            if not parts and len(factors) == 1 and isinstance(factors[0], Choice):
                return branch("if", list(zip(("test > 0", "then", "else"), factors[0], strict=True)))
            return branch("product", [("", part) for part in (*parts, *map(alone, factors[len(inputs) :]))])

        add(self.formula)
        return diagram

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        program = self.program()
        verdict = [f"Score: {program.value(seen):.6g}", f"Action: {self.actions[program.choose(seen)]}"]
        return [*self.lines(limit), "", *verdict]

    def data(self) -> dict[str, Any]:
        return {"thresholds": self.thresholds, "nodes": self._prefix(self.tree)}

    def _prefix(self, node: Node) -> list[tuple[Any, ...]]:
        if node.children:
            return [(node.name,), *(one for child in node.children for one in self._prefix(child))]
        if node.function == CONSTANT:
            return [("constant", node.value)]
        _, source, result = self.inputs[node.function - FIRST_INPUT]
        return [
            ("measurement", node.value, source)
            if result is None
            else ("judgment", node.value, source, result)
        ]
