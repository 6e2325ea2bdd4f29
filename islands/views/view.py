"""What `show`, `export` and `report` need from each kind of controller."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.views.diagram import Arrow, Diagram, Vertex
from islands.views.policies.base import Program, Seen
from islands.views.policies.translation import Translation
from islands.views.typeset import Sheet, as_latex, is_text

_WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")


class Past(NamedTuple):
    """What an agent remembers when it is asked why it acts as it does."""

    node: int | None = None
    actions: tuple[int, ...] = ()  # the latest first
    unchanged: bool = False
    observations: tuple[tuple[int, ...], ...] = ()  # the results on which it took those actions


class View:
    """One controller. `limit` is the most rules to list, and None is all."""

    #: The class of its exported policy, or None where it cannot run here.
    runtime: ClassVar[Any] = None
    #: The fields of `Past` that it uses.
    remembers: ClassVar[tuple[str, ...]] = ()
    #: What it is, in a few sentences, with no user's text.
    caption: str = "A program of your own kind."
    #: How to read its diagram.
    legend = ""

    def __init__(self, spaces: Spaces) -> None:
        self.spaces = spaces
        self.judgments = [(legible(name), list(map(legible, labels))) for name, labels in spaces.judgments]
        self.actions = list(map(legible, spaces.actions))

    def lines(self, limit: int | None) -> list[str]:
        raise NotImplementedError("a view must define `lines`")

    def formula(self) -> str | None:
        """The whole program on one line, where it has such a form."""
        return None

    def expressions(self) -> list[Any] | None:
        """Each output's formula, if it has one: a number, an input's name, or [operator, operands...]."""
        return None

    def searchable(self, limit: int) -> dict[str, Any] | None:
        """Where it is a list of rules, that list for the report's search."""
        return None

    def table(self, limit: int | None) -> pa.Table:
        """Columns of text come first."""
        return pa.table({"line": self.lines(limit)})

    def latex(self, limit: int | None) -> str:
        return "% Needs the booktabs package.\n" + as_latex(as_sheet(self.table(limit)))

    def diagram(self, limit: int | None) -> Diagram:
        """By default, its lines in a chain."""
        vertices = [Vertex(line.strip(), "leaf") for line in self.lines(limit) if line]
        return Diagram(vertices, [Arrow(at, at + 1) for at in range(len(vertices) - 1)])

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        """Why the controller does what it does."""
        raise InputError("--observation would run your own code; export the policy, and ask that")

    def python(self) -> str:
        """The source of a module that defines `Policy`."""
        from islands.views.source import python_source

        return python_source(self)

    def data(self) -> dict[str, Any]:
        """What `runtime` takes besides the senses, as Python literals and `Function`s."""
        raise InputError("this kind of program has no export as Python")

    def arguments(self) -> dict[str, Any]:
        return self._spaces() | self.data()

    def reader(self) -> Program:
        """A program that can only read observations."""
        return Program(**self._spaces())

    def translation(self) -> Translation | None:
        """For a run on Gymnasium or PettingZoo. Making it also proves that the stored keys are its own."""
        try:
            return None if self.spaces.spaces is None else Translation(**self.spaces.spaces)
        except TypeError:
            raise InputError("run.json is damaged: `spaces` does not describe the spaces") from None

    def _spaces(self) -> dict[str, Any]:
        names = ("measurements", "cuts", "actions", "default_action", "features")
        return {"judgments": list(self.spaces.own.items())} | {
            name: getattr(self.spaces, name) for name in names
        }

    def program(self) -> Any:
        """The same program that an exported file holds."""
        return self.runtime(**self.arguments())

    def results_named(self, judgment: int, results: Sequence[int], between: str = ", ") -> str:
        """The names of these results. Four or more whole numbers in a row are given by the first and last."""
        runs: list[list[str]] = []
        for name in (self.judgments[judgment][1][result] for result in results):
            if not (runs and _WHOLE.fullmatch(runs[-1][-1]) and name == str(int(runs[-1][-1]) + 1)):
                runs.append([])
            runs[-1].append(name)
        return between.join(f"{run[0]} to {run[-1]}" if run[3:] else between.join(run) for run in runs)

    def condition(self, judgment: int, results: Sequence[int]) -> str:
        """That the judgment has one of these results."""
        name = self.judgments[judgment][0]
        if judgment < len(self.spaces.own):
            return f"{name} is {self.results_named(judgment, results, ' or ')}"
        return name if results[0] else " <= ".join(name.rsplit(" > ", 1))

    def chances(self, chances: Iterable[float]) -> str:
        pairs = sorted(zip(chances, self.actions, strict=True), key=lambda pair: -pair[0])
        return "Chances: " + ", ".join(f"{name} {chance:.1%}" for chance, name in pairs if chance)


def sentence(conditions: Sequence[str], action: str) -> str:
    return f"if {' and '.join(conditions)} then {action}" if conditions else f"always {action}"


def legible(text: str) -> str:
    """A name on one line, with nothing that a terminal would obey."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def figure(value: Any) -> str:
    if isinstance(value, float):
        whole = abs(value) < 1e12 and (abs(value) >= 999.95 or value.is_integer())
        return f"{value:z,.0f}" if whole else f"{value:z#.4g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else legible(str(value))


def as_sheet(table: pa.Table) -> Sheet:
    """A table for people, without its empty columns."""
    kept = [at for at, column in enumerate(table.columns) if column.null_count < len(table) or not len(table)]
    table = table.select(kept)
    rows = zip(*(map(figure, column.to_pylist()) for column in table.columns), strict=True)
    labels = sum(map(is_text, table.columns))
    return Sheet(table.column_names, list(map(list, rows)), labels)


def aligned(sheet: Sheet) -> list[str]:
    widths = [max(map(len, column)) for column in zip(sheet.headings, *sheet.rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(widths[at]) if at < sheet.labels else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in (sheet.headings, *sheet.rows)
    ]


def grouped(targets: Iterable[Any]) -> dict[Any, list[int]]:
    """The results that lead to each target."""
    groups: dict[Any, list[int]] = {}
    for result, target in enumerate(targets):
        groups.setdefault(target, []).append(result)
    return groups
