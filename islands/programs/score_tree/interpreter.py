"""Computes score trees: compiled, each operator across all columns, and in plain Python for exports."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from islands.programs.numeric.calculator import Calculator
from islands.programs.primitives import MAX_ARITY, Primitive

# One operator. Each operand is a weight times a register, so that leaves take no step of their own.
_STEP = np.dtype(
    [("weights", np.float64, (MAX_ARITY,)), ("operands", np.uint32, (MAX_ARITY,)), ("operator", np.int64)]
)
Apply = Callable[[Any, Any, Any, Any], None]


class Interpreter(Calculator):
    """Its spare registers hold each step's result. One tree at a time keeps its branches predictable."""

    apply: Any  # one of `helpers`, from `dispatcher`

    def __init__(self, genomes: np.ndarray, trees: Any) -> None:
        super().__init__(trees.trees(genomes), trees)
        self.meanings, self.length = trees.meanings, 0

    def prepare(self) -> None:
        """Plain arrays [individual, tree, node], so that trees of any limits share the compiled code."""
        used = np.s_[:, :, : self.genomes["size"].max()]
        self.sizes, self.weights = (
            self.genomes["size"][used].astype(np.int64),
            self.genomes["value"][used].astype(float),
        )
        self.codes, self.spare = (
            self.meanings[self.genomes["function"][used]],
            int(self.sizes[:, :, 0].sum(axis=1).max()),
        )
        super().prepare()
        self.program, nodes = np.zeros(self.spare, _STEP), self.sizes.shape[2]
        self.places, self.scales = np.zeros(nodes, np.uint64), np.zeros(nodes)
        self.roots, self.root_weights = np.zeros(self.outputs, np.uint64), np.zeros(self.outputs)

    def load(self, individual: int) -> None:
        self.length = 0
        for tree in range(self.outputs):
            sizes = self.sizes[individual, tree]
            for node in range(sizes[0] - 1, -1, -1):
                code, child = self.codes[individual, tree, node], node + 1
                if sizes[node] == 1:
                    self.places[node], self.scales[node] = code, self.weights[individual, tree, node]
                    continue
                step, operand = self.program[self.length], 0
                step["operator"] = code
                while child < node + sizes[node]:
                    step["operands"][operand], step["weights"][operand] = (
                        self.places[child],
                        self.scales[child],
                    )
                    child, operand = child + sizes[child], operand + 1
                self.places[node], self.scales[node] = 1 + self.inputs + self.length, 1.0
                self.length += 1
            self.roots[tree], self.root_weights[tree] = self.places[0], self.scales[0]

    def compute(self, count: Any) -> None:
        registers, first = self.registers, np.uint64(1 + self.inputs)
        for at in range(np.uint64(self.length)):
            self.apply(self.program[at], registers, registers[first + at], count)
        for tree in range(self.outputs):
            root, weight = registers[self.roots[tree]], self.root_weights[tree]
            for column in range(count):
                self.values[column, tree] = weight * root[column]


def dispatcher(primitives: Sequence[Primitive], first: int = 0) -> Apply:
    """A function that finds a step's operator by bisection, and has a loop of its own for each."""
    if len(primitives) == 1:
        return _across(primitives[0].function.run, primitives[0].arity)
    half = len(primitives) // 2
    middle, lower, upper = (
        first + half,
        dispatcher(primitives[:half], first),
        dispatcher(primitives[half:], first + half),
    )

    def apply(step: Any, registers: Any, target: Any, count: Any) -> None:
        if step["operator"] < middle:
            lower(step, registers, target, count)
        else:
            upper(step, registers, target, count)

    return apply


def _across(function: Any, arity: int) -> Apply:
    call = (
        lambda a, b, c, d: function(a),
        lambda a, b, c, d: function(a, b),
        lambda a, b, c, d: function(a, b, c),
        lambda a, b, c, d: function(a, b, c, d),
    )[arity - 1]

    def apply(step: Any, registers: Any, target: Any, count: Any) -> None:
        rows, weights = step["operands"], step["weights"]
        a, b, c, d = registers[rows[0]], registers[rows[1]], registers[rows[2]], registers[rows[3]]
        p, q, r, s = weights[0], weights[1], weights[2], weights[3]
        for at in range(count):
            target[at] = call(p * a[at], q * b[at], r * c[at], s * d[at])

    return apply


def evaluate(nodes, inputs, outputs):  # type: ignore[no-untyped-def]
    """Each output's nodes are in prefix order: (operator, arity), (weight, input), or (constant, None)."""
    stack = []
    for first, second in reversed(nodes):
        if not callable(first):
            stack.append(first if second is None else first * inputs[second])
            continue
        operands = [stack.pop() for _ in range(second)]
        try:
            stack.append(float(first(*operands)))
        except (ArithmeticError, ValueError, TypeError):  # compiled code raises none
            stack.append(float("nan"))
    outputs[:] = stack[::-1]
