"""What the views of rules share: sentences, their order and the limit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.rules.keys import ABSENT
from islands.rules.table import ISLAND_BITS
from islands.views.diagram import Arrow, Diagram
from islands.views.view import View, aligned, as_sheet, figure

#: A list with a limit also has the strongest pruned rules: one for this many that were kept.
KEPT_PER_PRUNED = 4


class RuleList(View):
    """Rules are known by their positions in these arrays."""

    strengths: np.ndarray
    kept: np.ndarray
    consequents: np.ndarray

    def antecedents(self, rules: np.ndarray) -> pa.Array:
        """Each rule's conditions, in words."""
        raise NotImplementedError

    def details(self, rules: np.ndarray) -> dict[str, pa.Array]:
        """The columns after the sentence. Those of text come first."""
        raise NotImplementedError

    def worded(self, conditions: np.ndarray) -> pa.Array:
        """Each row of conditions on the judgments, joined by "and"."""
        counts = self.spaces.results
        words = [self.condition(at, [result]) for at, count in enumerate(counts) for result in range(count)]
        places, said = conditions + np.cumsum([0, *counts[:-1]], dtype=np.int32), conditions != ABSENT
        parts = _texts(words).take(places[said])
        lists = pa.LargeListArray.from_arrays(np.r_[0, said.sum(axis=1).cumsum()], parts)
        return pc.binary_join(lists, _texts([" and "])[0])

    def sentences(self, rules: np.ndarray) -> pa.Array:
        conditions, actions = self.antecedents(rules), _texts(self.actions).take(self.consequents[rules])
        opening, middle, always, nothing = _texts(["if ", " then ", "always ", ""])
        middles = pc.if_else(pc.equal(conditions, nothing), always, middle)
        openings = pc.if_else(pc.equal(conditions, nothing), nothing, opening)
        return pc.binary_join_element_wise(openings, conditions, middles, actions, nothing)

    def listed(self, limit: int | None) -> np.ndarray:
        pruned = None if limit is None else limit // KEPT_PER_PRUNED
        sizes = abs(self.strengths)
        return np.concatenate([largest(sizes, self.kept, limit), largest(sizes, ~self.kept, pruned)])

    def extent(self, limit: int | None) -> str:
        """How much of the whole a list shows."""

        def share(count: int, most: int | None) -> str:
            return (
                f"all {count:,}" if most is None or most >= count else f"the {most:,} strongest of {count:,}"
            )

        text, pruned = f"Listed: {share(int(self.kept.sum()), limit)} rules", int((~self.kept).sum())
        more = f", then {share(pruned, limit and limit // KEPT_PER_PRUNED)} that were pruned"
        return text + more * (pruned > 0) + "."

    def table(self, limit: int | None) -> pa.Table:
        rules = self.listed(limit)
        return pa.table({"rule": self.sentences(rules)} | self.details(rules))

    def lines(self, limit: int | None) -> list[str]:
        return [self.extent(limit), "", *aligned(as_sheet(self.table(limit)))]

    def searchable(self, limit: int) -> dict[str, Any]:
        return {"caption": f"{self.caption} {self.extent(limit)}"} | as_sheet(self.table(limit))._asdict()

    def latex(self, limit: int | None) -> str:
        return f"% {self.extent(limit)}\n{super().latex(limit)}"

    def diagram(self, limit: int | None) -> Diagram:
        diagram, rules = Diagram(), largest(abs(self.strengths), self.kept, limit)
        actions = {at: diagram.add(self.actions[at], "action") for at in np.unique(self.consequents[rules])}
        for rule, conditions in zip(rules, self.antecedents(rules).to_pylist(), strict=True):
            place = diagram.add(conditions or "always", "judgment")
            diagram.arrows.append(
                Arrow(place, actions[self.consequents[rule]], figure(float(self.strengths[rule])))
            )
        return diagram


def largest(values: np.ndarray, among: np.ndarray, limit: int | None) -> np.ndarray:
    """Positions where `among` holds, by falling value, without sorting those past the limit."""
    places = np.flatnonzero(among)
    if limit and limit < len(places):
        places = places[values[places] >= np.partition(values[places], -limit)[-limit]]
    return places[np.argsort(-values[places], kind="stable")[:limit]]


def _texts(texts: Sequence[str]) -> pa.Array:
    return pa.array(texts, pa.large_string())  # many rules can have over 2 GB of words


def origin(first: int) -> str:
    return f"island {first & (1 << ISLAND_BITS) - 1}, generation {first >> ISLAND_BITS}"
