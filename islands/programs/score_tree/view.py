"""A score tree, as a simplified formula."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.programs.numeric.view import NumericView
from islands.programs.score_tree import algebra
from islands.programs.score_tree.algebra import Call, Factor, Sum
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.programs.trees.genome import Node
from islands.views.diagram import Arrow, Diagram
from islands.views.tex import escape
from islands.views.view import legible


class ScoreView(NumericView):
    kind: ScoreTrees

    def __init__(self, trees: ScoreTrees, genomes: np.ndarray) -> None:
        super().__init__(trees, genomes)
        self.names = [legible(one.name) for one in trees.inputs]
        self.trees, self.notation = trees.trees(genomes)[0], algebra.plain(self.names)
        self.sums = {
            legible(name): algebra.in_own_units(
                algebra.simplify(trees, trees.nested(tree)), *trees.decoder.scale(at)
            )
            for at, (name, tree) in enumerate(zip(trees.outputs, self.trees, strict=True))
        }
        what = f"{len(self.sums)} score trees" if self.trees[1:].size else "A score tree"
        self.caption = f"{what} of {self.size:,} nodes, simplified, with weights to four digits."
        used = {
            trees.names[function] for tree in self.trees for function in tree["function"][: tree["size"][0]]
        }
        for one in trees.primitives.values():
            if one.name in used and (one.function.run.__doc__ or "").startswith("Protected"):
                self.caption += f" {one.name.capitalize()} is {one.function.run.__doc__.replace('P', 'p', 1)}"  # type: ignore[union-attr]
        if self.spaces.own:
            self.caption += " [JUDGMENT = RESULT] is 1 where that holds, and else 0."

    def computation(self) -> list[str]:
        lines = []
        for name, total in self.sums.items():
            first, *rest = self.notation.terms(total)
            lines += [f"{name} = {first}", *(f"{'':{len(name)}} {term}" for term in rest)]
        return lines

    def formula(self) -> str:
        return ", ".join(map(self.notation.write, self.sums.values()))

    def expressions(self) -> list[Any]:
        def nested(node: Node) -> Any:
            if node.children:
                return [node.name, *map(nested, node.children)]
            return node.value if node.function == CONSTANT else ["MUL", node.value, node.name]

        scales = map(self.kind.decoder.scale, range(len(self.trees)))
        return [
            ["ADD", centre, ["MUL", unit, nested(self.kind.nested(tree))]]
            for tree, (centre, unit) in zip(self.trees, scales, strict=True)
        ]

    def table(self, limit: int | None) -> pa.Table:
        rows = [
            {"output": name, "term": self.notation.write(Sum(((factors, 1.0),))), "weight": weight}
            for name, total in self.sums.items()
            for factors, weight in total.terms or (((), 0.0),)
        ]
        return pa.Table.from_pylist(rows).drop_columns(["output"] * (len(self.sums) == 1))

    def latex(self, limit: int | None) -> str:
        notation = algebra.latex(self.names)
        rows = [
            rf"\text{{{escape(name)}}} ={{}}& " + " \\\\\n& ".join(notation.terms(total))
            for name, total in self.sums.items()
        ]
        rows += [rf"& \text{{{escape(legible(line))}}}" for line in self.kind.decoder.words()]
        return "% Needs the amsmath package.\n\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}\n"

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

        if len(self.sums) > 1:
            branch("outputs", list(self.sums.items()))
        else:
            add(*self.sums.values())
        return diagram

    def genes(self) -> list[tuple[Any, Any]]:
        """In the order in which the tree evolved, so that every rounding is the same."""
        primitives = self.kind.primitives
        return [
            (primitives[function].function, primitives[function].arity)
            if function in primitives
            else (value, None if function == CONSTANT else function - FIRST_INPUT)
            for tree in self.trees
            for function, value, size in zip(
                *(tree[name].tolist() for name in ("function", "value", "size")), strict=True
            )
            if size
        ]
