"""`rules-tuned` and `rules-compact`."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from islands.evaluators.spaces import Spaces
from islands.programs.rule_sets.rule_list import RuleList, largest, origin
from islands.programs.rule_sets.tuned_policy import TunedRules
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD, NEVER
from islands.rules.tuning.rulebook import Rulebook
from islands.views.policies.base import Seen
from islands.views.view import Past, aligned, as_sheet


class TunedView(RuleList):
    """`rules-compact` also lists the rules of `rules-tuned` that it dropped, at their last full strength."""

    runtime, remembers = TunedRules, ("actions", "unchanged")

    def __init__(self, spaces: Spaces, books: dict[str, Rulebook], pool: np.ndarray, name: str) -> None:
        super().__init__(spaces)
        self.book, self.pool = books[name], pool
        whole = books.get("rules-tuned", self.book)
        self.slots = max(whole.contexts.slots(), self.book.contexts.slots(), key=len)
        self.conditions, places = np.unique(
            np.vstack([self.book.antecedents, whole.antecedents]), axis=0, return_inverse=True
        )
        own, others = np.split(places.ravel(), [len(self.book.antecedents)])
        strengths, earlier = self._spread(self.book, own), self._spread(whole, others)
        either = np.where(strengths != 0, strengths, earlier)
        self.slot, self.antecedent, self.consequents = where = np.nonzero(either)
        self.strengths, self.kept = either[where], strengths[where] != 0
        self.caption = (
            "Tuned rules. The strengths of the rules that hold are summed for each action, and the action "
            "is drawn by softmax: a negative strength speaks against its action."
        )

    def _spread(self, book: Rulebook, places: np.ndarray) -> np.ndarray:
        strengths = np.zeros((len(self.slots), len(self.conditions), len(self.actions)))
        np.add.at(strengths[: len(book.strengths)].swapaxes(0, 1), places, book.strengths.swapaxes(0, 1))
        return strengths

    @cached_property
    def origins(self) -> list[str]:
        """Where the best individuals first asked each antecedent, whatever they did next."""
        codec = Codec(self.spaces)
        keys, word = self.pool["key"].copy(), codec.places[-1]["word"]
        keys[:, word] &= ~codec.places[-1]["mask"]
        wanted = codec.encode(self.conditions, np.full(len(self.conditions), ABSENT))
        near = np.isin(keys[:, 0], wanted[:, 0])
        firsts = dict.fromkeys(map(tuple, wanted.tolist()), NEVER)
        for key, first in zip(
            map(tuple, keys[near].tolist()), self.pool["first"][near, GOOD].tolist(), strict=True
        ):
            if key in firsts:
                firsts[key] = min(firsts[key], first)
        return ["not from the pool" if first == NEVER else origin(first) for first in firsts.values()]

    def antecedents(self, rules: np.ndarray) -> pa.Array:
        contexts = [self._context(*slot) for slot in self.slots]
        return self.worded(self.conditions[self.antecedent[rules]], contexts, self.slot[rules])

    def _context(self, unchanged: int | None, earlier: tuple[int, ...]) -> list[str]:
        if unchanged is None:
            return []
        if earlier[0] < 0:
            return [f"it is the first step{' (no earlier actions)' * (len(earlier) > 1)}"]
        names = ", ".join("(start)" if action < 0 else self.actions[action] for action in earlier[::-1])
        return [f"it just did {names}", "nothing changed" if unchanged else "something changed"]

    def details(self, rules: np.ndarray) -> dict[str, pa.Array]:
        return {
            "origin": pa.array(self.origins, pa.string()).take(self.antecedent[rules]),
            "pruned": pa.array(
                [None if kept else "contributed little" for kept in self.kept[rules]], pa.string()
            ),
            "strength": pa.array(self.strengths[rules]),
        }

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        depth = self.book.contexts.depth
        earlier = (*past.actions, *[-1] * depth)[:depth]
        applies = np.array(
            [slot in ((None, ()), (past.unchanged, earlier[: len(slot[1])])) for slot in self.slots]
        )
        holds = ((self.conditions == seen.results) | (self.conditions == ABSENT)).all(axis=1)
        deciding = self.kept & applies[self.slot] & holds[self.antecedent]
        rules = largest(abs(self.strengths), deciding, limit)
        sums = np.bincount(self.consequents[deciding], self.strengths[deciding], len(self.actions))
        return [
            f"The {len(rules):,} strongest of the {deciding.sum():,} rules that hold:",
            *aligned(as_sheet(pa.table({"rule": self.sentences(rules), "strength": self.strengths[rules]}))),
            "",
            "Sums: "
            + ", ".join(f"{name} {total:z.4g}" for name, total in zip(self.actions, sums, strict=True)),
            self.chances(self.program().chances(seen, (seen.results if past.unchanged else None, earlier))),
        ]

    def data(self) -> dict[str, Any]:
        book = self.book
        contexts = [() if unchanged is None else (unchanged, *earlier) for unchanged, earlier in self.slots]
        strengths = book.strengths.astype(np.float64).round(8).swapaxes(0, 1).tolist()
        rules = [
            (
                {judgment: result for judgment, result in enumerate(conditions) if result != ABSENT},
                {context: row for context, row in zip(contexts, rows, strict=False) if any(row)},
            )
            for conditions, rows in zip(book.antecedents.tolist(), strengths, strict=True)
        ]
        return {"depth": book.contexts.depth, "rules": rules}
