"""A decision tree, without the questions whose answer is known or makes no difference."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.programs.decision_tree.policy import DecisionTree
from islands.programs.decision_tree.trees import DecisionTrees
from islands.programs.trees.genome import Node
from islands.views.diagram import Arrow, Diagram
from islands.views.policies.base import Seen
from islands.views.view import Past, View, grouped, sentence


class Fork(NamedTuple):
    """A judgment with a child for each result, or an action with the part that the next step begins in."""

    function: int
    children: tuple["Fork", ...] = ()
    then: int = 0


class DecisionView(View):
    """Sequences cut a tree into parts, each of which decides one step. Users see them as nodes 0, 1, ..."""

    runtime, remembers = DecisionTree, ("node",)

    def __init__(self, trees: DecisionTrees, genomes: np.ndarray) -> None:
        super().__init__(trees.spaces)
        self._found: dict[Fork, int] = {}  # each part but the root, from 1 on
        found = [self._simplify(trees.nested(genomes[0]), {}, 0), *self._found]
        self._numbers, order = {0: 0}, [0]  # in the order of reading
        for part in order:
            for leaf in _leaves(found[part]):
                if leaf.then not in self._numbers:
                    self._numbers[leaf.then] = len(order)
                    order.append(leaf.then)
        self.parts = [found[part] for part in order]
        self.caption = (
            f"A decision tree of {trees.sizes(genomes)[0]:,} nodes, which simplify to "
            f"{len(self.diagram(None).vertices):,}. Each path to an action is a rule."
        )
        if self.parts[1:]:
            self.caption += " An agent's step begins at node 0, unless its last action named another."

    def _simplify(self, node: Node, known: dict[int, int], then: int) -> Fork:
        if not node.children:
            return Fork(node.function - len(self.judgments), (), then)
        if node.function >= len(self.judgments):  # a sequence: after an action, nothing is known
            for child in node.children[:0:-1]:
                part = self._simplify(child, {}, then)
                then = self._found.setdefault(part, len(self._found) + 1)
            return self._simplify(node.children[0], known, then)
        if node.function in known:
            return self._simplify(node.children[known[node.function]], known, then)
        children = tuple(
            self._simplify(child, known | self._implied(node.function, result), then)
            for result, child in enumerate(node.children)
        )
        return children[0] if len(set(children)) == 1 else Fork(node.function, children)

    def _implied(self, judgment: int, result: int) -> dict[int, int]:
        """What is above one cut is above all lower cuts of that measurement, and the other way round."""
        own, cuts = len(self.spaces.own), self.spaces.cuts
        if judgment < own:
            return {judgment: result}
        measurement, value = cuts[judgment - own]
        return {
            own + at: result
            for at, (other, cut) in enumerate(cuts)
            if other == measurement and (cut <= value if result else cut >= value)
        }

    def _deed(self, leaf: Fork) -> str:
        onward = f", and go on at node {self._numbers[leaf.then]}" if leaf.then else ""
        return self.actions[leaf.function] + onward

    def lines(self, limit: int | None) -> list[str]:
        def walk(fork: Fork, indent: str) -> Iterator[str]:
            for child, results in grouped(fork.children).items():
                end = "" if child.children else f" {self._deed(child)}"
                yield f"{indent}if {self.condition(fork.function, results)}:{end}"
                yield from walk(child, indent + "    ")

        lines, indent = [], "    " if self.parts[1:] else ""
        for number, part in enumerate(self.parts):
            lines += [f"node {number}:"] if indent else []
            lines += list(walk(part, indent)) or [indent + sentence([], self._deed(part))]
        return lines

    def table(self, limit: int | None) -> pa.Table:
        def walk(number: int, fork: Fork, conditions: list[str]) -> Iterator[dict[str, Any]]:
            if not fork.children:
                action = self.actions[fork.function]
                nodes = {"node": number, "next": self._numbers[fork.then]} if self.parts[1:] else {}
                yield {"rule": sentence(conditions, action), "action": action} | nodes
            for child, results in grouped(fork.children).items():
                condition = self.condition(fork.function, results)
                yield from walk(number, child, [*conditions, f"({condition})" if results[1:] else condition])

        return pa.Table.from_pylist([row for at, part in enumerate(self.parts) for row in walk(at, part, [])])

    def diagram(self, limit: int | None) -> Diagram:
        diagram, onward = Diagram(), []

        def add(fork: Fork, prefix: str = "") -> int:
            if not fork.children:
                place = diagram.add(prefix + self.actions[fork.function], "action")
                onward.append((place, self._numbers[fork.then]))
                return place
            place = diagram.add(prefix + self.judgments[fork.function][0], "judgment")
            for child, results in grouped(fork.children).items():
                diagram.arrows.append(Arrow(place, add(child), self.results_named(fork.function, results)))
            return place

        tops = [add(part, f"{at}: " if self.parts[1:] else "") for at, part in enumerate(self.parts)]
        diagram.arrows += [Arrow(place, tops[part], "then") for place, part in onward if part]
        return diagram

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        if (past.node or 0) not in range(len(self.parts)):
            raise InputError(f"--node: no step begins at node {past.node}")
        fork, conditions = self.parts[past.node or 0], []
        while fork.children:
            result = seen.results[fork.function]
            conditions.append(self.condition(fork.function, [result]))
            fork = fork.children[result]
        return [f"Rule: {sentence(conditions, self.actions[fork.function])}", f"Action: {self._deed(fork)}"]

    def data(self) -> dict[str, Any]:
        forks, nodes = list(self.parts), []
        for fork in forks:
            children = list(range(len(forks), len(forks) + len(fork.children)))
            nodes.append((fork.function, children or self._numbers[fork.then]))
            forks += fork.children
        return {"nodes": nodes}


def _leaves(fork: Fork) -> list[Fork]:
    return [leaf for child in fork.children for leaf in _leaves(child)] or [fork]
