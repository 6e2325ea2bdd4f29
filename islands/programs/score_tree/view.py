"""A score tree, as a simplified formula."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.programs.numeric.view import NumericView
from islands.programs.score_tree import algebra
from islands.programs.score_tree.algebra import Call, Factor, Sum
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.views.diagram import Arrow, Diagram
from islands.views.tex import escape
from islands.views.view import legible


class ScoreView(NumericView):
    kind: ScoreTrees

    def __init__(self, trees: ScoreTrees, genomes: np.ndarray) -> None:
        super().__init__(trees, genomes)
        self.names = [legible(one.name) for one in trees.inputs]
        self.sum, self.notation = (
            algebra.simplify(trees, trees.nested(self.genome)),
            algebra.plain(self.names),
        )
        self.caption = f"A score tree of {self.size:,} nodes, simplified, with weights to four digits."
        if self.spaces.own:
            self.caption += " [JUDGMENT = RESULT] is 1 where that holds, and else 0."

    def computation(self) -> list[str]:
        first, *rest = self.notation.terms(self.sum)
        return [f"score = {first}", *(f"      {term}" for term in rest)]

    def formula(self) -> str:
        return self.notation.write(self.sum)

    def table(self, limit: int | None) -> pa.Table:
        terms = self.sum.terms or (((), 0.0),)
        products = [self.notation.write(Sum(((factors, 1.0),))) for factors, _ in terms]
        return pa.table({"term": products, "weight": [weight for _, weight in terms]})

    def latex(self, limit: int | None) -> str:
        cases = [
            rf"\text{{{escape(legible(result))}}} & "
            + (rf"\text{{if {escape(test)}}} \\" if test else r"\text{otherwise}")
            for result, test in self.kind.decoder.cases()
        ]
        score = r"\text{score} ={}& " + " \\\\\n& ".join(algebra.latex(self.names).terms(self.sum)) + r" \\"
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
            if not parts and len(factors) == 1 and isinstance(call := factors[0], Call):
                roles = call.primitive.function.run.__code__.co_varnames
                return branch(call.primitive.name, list(zip(roles, call.operands, strict=False)))
            return branch("product", [("", part) for part in (*parts, *map(alone, factors[len(inputs) :]))])

        add(self.sum)
        return diagram

    def genes(self) -> list[tuple[Any, Any]]:
        """In the order in which the tree evolved, so that every rounding is the same."""
        primitives = self.kind.primitives
        return [
            (primitives[function].function, primitives[function].arity)
            if function in primitives
            else (value, None if function == CONSTANT else function - FIRST_INPUT)
            for function, value, size in zip(
                *(self.genome[name].tolist() for name in ("function", "value", "size")), strict=True
            )
            if size
        ]
