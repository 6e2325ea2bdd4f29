"""Formulas in Python's syntax, as score trees. They are parsed, and never run."""

import ast
import difflib
import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.primitives import BUILT_IN
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees

MAX_CHARACTERS, MAX_NODES, MAX_DEPTH, MAX_POWER = 20_000, 1000, 200, 8
_BINARY = {ast.Add: "ADD", ast.Sub: "SUB", ast.Mult: "MUL", ast.Div: "DIV"}
#: Each comparison as an operator, and whether that is its opposite.
_COMPARISONS = {
    **{ast.Gt: ("GT", False), ast.Lt: ("LT", False), ast.Eq: ("EQ", False)},
    **{ast.LtE: ("GT", True), ast.GtE: ("LT", True), ast.NotEq: ("EQ", True)},
}

#: A tree in prefix order: (operator's name, arity), (weight, input's position), or (constant, None).
Nodes = list[tuple[Any, Any]]


class Parser:
    """`operators` has each one's arity, by name. `constants` stand for numbers."""

    def __init__(
        self, inputs: Sequence[str], operators: Mapping[str, int], constants: Mapping[str, float]
    ) -> None:
        self.inputs, self.operators, self.constants = list(inputs), operators, constants

    def parse(self, formula: str) -> list[Nodes]:
        """One tree for each of its parts between commas."""
        if len(formula) > MAX_CHARACTERS:
            raise InputError(f"it is past the limit of {MAX_CHARACTERS:,} characters")
        self._marked = {f"_input_{at}_": name for at, name in enumerate(self.inputs)}
        for mark, name in self._marked.items():  # as `show` writes a name that is no identifier
            formula = formula if name.isidentifier() else formula.replace(f"[{name}]", mark)
        try:
            # In brackets it may span lines. In two kinds, it cannot close them itself.
            body = [ast.parse(f"{one}{formula}\n{other}", mode="eval").body for one, other in ("[]", "()")][1]
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"it is not a formula in Python's syntax: {getattr(error, 'msg', error)}"
            ) from None
        except (RecursionError, MemoryError):
            raise InputError(f"it is nested past the limit of {MAX_DEPTH}") from None
        return [self._nodes(part, 0) for part in (body.elts if isinstance(body, ast.Tuple) else [body])]

    def _nodes(self, node: ast.expr, depth: int) -> Nodes:
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested past the limit of {MAX_DEPTH}")

        def of(child: ast.expr) -> Nodes:
            return self._nodes(child, depth + 1)

        match node:
            case ast.Constant(int() | float() as value):
                if not abs(value) < 1e300:
                    raise InputError("a number in it is past the limit of 1e300")
                return [(float(value), None)]
            case ast.Name() | ast.Subscript():
                return self._leaf(ast.unparse(node).replace("'", ""))
            case ast.UnaryOp(ast.UAdd(), operand):
                return of(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return _apply("MUL", [(-1.0, None)], of(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return _apply("EQ", of(operand), [(0.0, None)])
            case ast.BinOp(left, ast.Pow(), right):
                return _power(of(left), of(right))
            case ast.BinOp(left, operator, right) if type(operator) in _BINARY:
                return _apply(_BINARY[type(operator)], of(left), of(right))
            case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(str(result))]):
                return self._leaf(f"{name} = {result}")
            case ast.Compare(left, operators, others) if all(type(one) in _COMPARISONS for one in operators):
                sides = list(map(of, [left, *others]))
                tests = [_compare(type(one), *sides[at : at + 2]) for at, one in enumerate(operators)]
                return reduce(lambda a, b: _apply("MUL", a, b), tests)
            case ast.BoolOp(ast.And(), values):  # as in Python, each gives one of its operands
                return reduce(lambda a, b: _apply("IF", _truth(a), b, [(0.0, None)]), map(of, values))
            case ast.BoolOp(ast.Or(), values):
                return reduce(lambda a, b: _apply("IF", _truth(a), a, b), map(of, values))
            case ast.IfExp(ast.Compare(test, [ast.Gt()], [ast.Constant(0)]), yes, no):
                return _apply("IF", of(test), of(yes), of(no))
            case ast.IfExp(test, yes, no):
                return _apply("IF", _truth(of(test)), of(yes), of(no))
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math" | "np" | "numpy"), name), args, []):
                return self._call(name, list(map(of, args)))
        hint = "; write a power as **" if isinstance(getattr(node, "op", None), ast.BitXor) else ""
        raise InputError(f"`{ast.unparse(node)[:60]}` cannot be part of a formula{hint}")

    def _leaf(self, name: str) -> Nodes:
        name = self._marked.get(name, name)
        if name in self.inputs:
            return [(1.0, self.inputs.index(name))]
        if name in self.constants or name == "pi":
            return [(float(self.constants.get(name, math.pi)), None)]
        near = difflib.get_close_matches(name.lower(), [one.lower() for one in self.inputs], n=1)
        hint = next((f"did you mean `{one}`?" for one in self.inputs if [one.lower()] == near), "")
        raise InputError(
            f"`{name[:60]}` is not an input; {hint or 'there are ' + ', '.join(self.inputs[:30])}"
        )

    def _call(self, given: str, operands: list[Nodes]) -> Nodes:
        name = (
            given
            if given in self.operators
            else {"minimum": "MIN", "maximum": "MAX"}.get(given, given.upper())
        )
        if name not in self.operators:
            raise InputError(f"`{given[:60]}` is not an operator")
        if name in ("MIN", "MAX") and len(operands) > 1:
            return reduce(lambda a, b: _apply(name, a, b), operands)
        if len(operands) != self.operators[name]:
            raise InputError(f"`{given}` takes {self.operators[name]} arguments, not {len(operands)}")
        return _apply(name, *operands)


def _apply(name: str, *operands: Nodes) -> Nodes:
    if name == "MUL":
        for [(number, none), *_], [(weight, source), *more] in (operands, operands[::-1]):
            if none is None and not more and (abs(weight) == 1 or abs(number) == 1):  # no rounding changes
                return [(number * weight, source)]
    nodes = [(name, len(operands)), *(node for operand in operands for node in operand)]
    if len(nodes) > MAX_NODES:
        raise InputError(f"it is past the limit of {MAX_NODES:,} nodes")
    return nodes


def _compare(kind: Any, left: Nodes, right: Nodes) -> Nodes:
    name, is_opposite = _COMPARISONS[kind]
    return (
        _apply("SUB", [(1.0, None)], _apply(name, left, right)) if is_opposite else _apply(name, left, right)
    )


def _truth(test: Nodes) -> Nodes:
    """Above 0 where Python takes `test` for true."""
    return test if test[0][0] in ("GT", "LT", "EQ") else _apply("ABS", test)


def _power(base: Nodes, exponent: Nodes) -> Nodes:
    power = exponent[0][0] if exponent[0][1] is None else math.nan
    if power == 0.5:
        return _apply("SQRT", base)
    if abs(power) not in range(1, MAX_POWER + 1):
        raise InputError(f"a power must be 0.5, or a whole number from -{MAX_POWER} to {MAX_POWER} but not 0")
    product = reduce(lambda a, b: _apply("MUL", a, b), [base] * int(abs(power)))
    return product if power > 0 else _apply("DIV", [(1.0, None)], product)


def parser_for(trees: ScoreTrees, constants: Mapping[str, float] = {}) -> Parser:
    operators = {name: function.__code__.co_argcount for name, function in BUILT_IN.items()}
    operators |= {one.name: one.arity for one in trees.primitives.values()}
    return Parser([one.name for one in trees.inputs], operators, constants)


def written(trees: ScoreTrees, programs: Sequence[list[Nodes]]) -> np.ndarray:
    """Parsed formulas as genomes. They must be within the trees' operators and limits."""
    genomes, numbers = (
        np.zeros(len(programs), trees.dtype),
        {one.name: at for at, one in trees.primitives.items()},
    )
    for row, program in zip(trees.trees(genomes), programs, strict=True):
        if len(program) != len(row):
            raise InputError(f"it must have {len(row)} parts between commas, for: {', '.join(trees.outputs)}")
        for tree, nodes in zip(row, program, strict=True):
            if len(nodes) > trees.settings.max_nodes:
                raise InputError(
                    f"it has {len(nodes)} nodes, and tree.max_nodes is {trees.settings.max_nodes}"
                )
            sizes: list[int] = []
            for at, (first, second) in reversed(list(enumerate(nodes))):
                if not isinstance(first, str):
                    tree["function"][at] = CONSTANT if second is None else FIRST_INPUT + second
                    tree["value"][at], tree["momentum"][at] = first, first / 30
                elif first not in numbers:
                    raise InputError(f"it needs {first}, which is not among tree.operators")
                else:
                    tree["function"][at] = numbers[first]
                sizes.append(1 + sum(sizes.pop() for _ in range(second if isinstance(first, str) else 0)))
                tree["size"][at] = sizes[-1]
    return genomes


def genomes_of(trees: ScoreTrees, formulas: Sequence[str]) -> np.ndarray:
    """As members of a population, which compute in the decoder's units."""
    genomes = []
    for formula in formulas:
        try:
            parts = parser_for(trees).parse(formula)
            for at, nodes in enumerate(parts[: len(trees.outputs)]):
                centre, unit = trees.decoder.scale(at)
                nodes = _apply("SUB", nodes, [(centre, None)]) if centre else nodes
                parts[at] = _apply("MUL", [(1 / unit, None)], nodes) if unit != 1 else nodes
            with np.errstate(over="ignore"):
                genomes.append(written(trees, [parts]))
            trees.check(genomes[-1])
        except ValueError as error:
            raise InputError(f"`{formula[:60]}`: {error}") from None
    return np.concatenate(genomes)
