"""Simplifies a score tree to a sum of products, and writes that as text or LaTeX."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from islands.programs.primitives import Primitive
from islands.programs.score_tree.interpreter import evaluate
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.programs.trees.genome import Node
from islands.views.tex import escape


class Call(NamedTuple):
    """An operator other than a sum, a difference or a product."""

    primitive: Primitive
    operands: tuple["Sum", ...]


class Sum(NamedTuple):
    """Terms are (factors, weight). A factor is an input's number, a `Call`, or a `Sum` in brackets."""

    terms: tuple[tuple[tuple["int | Call | Sum", ...], float], ...]

    @property
    def constant(self) -> float | None:
        return None if any(factors for factors, _ in self.terms) else sum(weight for _, weight in self.terms)


Factor = int | Call | Sum


def simplify(trees: ScoreTrees, node: Node) -> Sum:
    """Fold constants, collect like terms and make settled choices. Brackets are not multiplied out."""
    if not node.children:
        return _collect([(() if node.function == CONSTANT else (node.function - FIRST_INPUT,), node.value)])
    primitive, operands = (
        trees.primitives[node.function],
        tuple(simplify(trees, one) for one in node.children),
    )
    match primitive.name, operands:
        case (("ADD" | "SUB") as name, (left, right)):
            return _collect([*left.terms, *_times(right, 1 if name == "ADD" else -1).terms])
        case "MUL", (left, right):
            return _product(left, right)
        case "IF", (test, yes, no) if test.constant is not None or yes == no:
            return yes if (test.constant or 0) > 0 else no
    values = [math.nan]
    if all(one.constant is not None for one in operands):
        evaluate(
            [(primitive.function, primitive.arity), *((one.constant, None) for one in operands)], [], values
        )
    return _collect([((), values[0]) if math.isfinite(values[0]) else ((Call(primitive, operands),), 1.0)])


def _product(left: Sum, right: Sum) -> Sum:
    for one, other in ((left, right), (right, left)):
        if one.constant is not None:
            return _times(other, one.constant)
    (first, a), (second, b) = (
        one.terms[0] if len(one.terms) == 1 else ((one,), 1.0) for one in (left, right)
    )
    factors = sorted(first + second, key=lambda factor: (0, factor) if isinstance(factor, int) else (1, 0))
    return _collect([(tuple(factors), a * b)])


def _times(total: Sum, number: float) -> Sum:
    return _collect((factors, weight * number) for factors, weight in total.terms)


def _collect(terms: Iterable[tuple[tuple[Factor, ...], float]]) -> Sum:
    weights: dict[tuple[Factor, ...], float] = {}
    for factors, weight in terms:
        weights[factors] = weights.get(factors, 0.0) + weight
    return Sum(tuple(sorted((term for term in weights.items() if term[1]), key=lambda term: not term[0])))


class Notation(NamedTuple):
    names: list[str]  # by input
    number: Callable[[float], str]
    times: str
    power: str
    brackets: str
    is_latex: bool

    def terms(self, total: Sum) -> list[str]:
        """Each after the first begins with its sign."""
        written: list[str] = []
        for factors, weight in total.terms:
            parts = [] if factors and abs(weight) == 1 else [self.number(abs(weight))]
            for factor in dict.fromkeys(factors):
                text, power = self.factor(factor), factors.count(factor)
                parts.append(self.power.format(text, power) if power > 1 else text)
            sign = ("- " if weight < 0 else "+ ") if written else "-" * (weight < 0)
            written.append(sign + self.times.join(parts))
        return written or ["0"]

    def write(self, total: Sum) -> str:
        return " ".join(self.terms(total))

    def factor(self, factor: Factor) -> str:
        if not isinstance(factor, Call):
            return self.brackets.format(self.write(factor)) if isinstance(factor, Sum) else self.names[factor]
        primitive, texts = factor.primitive, list(map(self.write, factor.operands))
        if self.is_latex and primitive.latex:
            return primitive.latex.format(*texts)
        if primitive.notation and not self.is_latex:
            return _spelt(primitive.notation, texts)
        name = rf"\text{{{escape(primitive.name)}}}" if self.is_latex else primitive.name
        return name + self.brackets.format(", ".join(texts))


def _spelt(notation: str, operands: list[str]) -> str:
    """With brackets round operands that an operator binds tightly, and round the whole unless it has ends."""
    tight = {at for pair in re.findall(r"[-*/%^] *\{(\d)\}|\{(\d)\}(?= *[*/%^])", notation) for at in pair}
    parts = [
        f"({text})" if str(at) in tight and not re.fullmatch(r"[\w.]+", text) else text
        for at, text in enumerate(operands)
    ]
    has_ends = not (notation.startswith("{") or notation.endswith("}"))
    return (notation if has_ends else f"({notation})").format(*parts)


def plain(names: list[str]) -> Notation:
    marked = [name if name.isidentifier() else f"[{name}]" for name in names]
    return Notation(marked, "{:.4g}".format, " * ", "{}^{}", "({})", False)


def latex(names: list[str]) -> Notation:
    def number(value: float) -> str:
        digits, _, exponent = f"{value:.4g}".partition("e")
        return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits

    marked = [
        rf"{{[\text{{{name}}}]}}" if " " in name else rf"\text{{{name}}}" for name in map(escape, names)
    ]
    return Notation(marked, number, r" \cdot ", "{{{}}}^{{{}}}", r"\left({}\right)", True)
