"""`rules-tuned` and `rules-compact`."""

from functools import cached_property
from itertools import count, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from islands.evaluators.spaces import Spaces
from islands.programs.rule_sets.rule_list import RuleList, largest, origin
from islands.programs.rule_sets.tuned_policy import Conditions, TunedRules
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD, NEVER
from islands.rules.tuning.memory import ACTION, UNCHANGED
from islands.rules.tuning.rulebook import Rulebook
from islands.views.policies.base import Seen
from islands.views.view import Past, aligned, as_sheet

_AGO = (
    "one step",
    *(f"{number} steps" for number in ["two", "three", "four", "five", "six", "seven", "eight"]),
)
_CHANGE = ("something changed", "nothing changed")


class TunedView(RuleList):
    """`rules-compact` also lists the rules of `rules-tuned` that it dropped, at their last full strength."""

    runtime, remembers = TunedRules, ("actions", "unchanged", "observations")

    def __init__(self, spaces: Spaces, books: dict[str, Rulebook], pool: np.ndarray, name: str) -> None:
        super().__init__(spaces)
        self.book, self.pool = books[name], pool
        whole = books.get("rules-tuned", self.book)
        self.own, places = _conditions(self.book), dict[Any, int]()
        both = self.own + (self.own if whole is self.book else _conditions(whole))
        rows = np.array([places.setdefault(tuple(asked.items()), len(places)) for asked in both])
        self.conditions, self.places = list(map(dict, places)), rows[: len(self.own)]
        self.roots = np.vstack([self.book.roots, whole.roots])[np.unique(rows, return_index=True)[1]]
        strengths, earlier = np.zeros((2, len(places), len(self.actions)))
        np.add.at(strengths, self.places, self.book.strengths)
        np.add.at(earlier, rows[len(self.own) :], whole.strengths)
        either = np.where(strengths != 0, strengths, earlier)
        self.antecedent, self.consequents = where = np.nonzero(either)
        self.strengths, self.kept = either[where], strengths[where] != 0
        self.caption = (
            "Tuned rules. The strengths of the rules that hold are summed for each action, and the action "
            "is drawn by softmax: a negative strength speaks against its action."
        )

    @cached_property
    def origins(self) -> list[str]:
        """Where the best individuals first asked what each antecedent grew from, whatever they did next."""
        codec = Codec(self.spaces)
        keys, word = self.pool["key"].copy(), codec.places[-1]["word"]
        keys[:, word] &= ~codec.places[-1]["mask"]
        wanted = codec.encode(self.roots, np.full(len(self.roots), ABSENT))
        near = np.isin(keys[:, 0], wanted[:, 0])
        firsts = dict.fromkeys(map(tuple, wanted.tolist()), NEVER)
        for key, first in zip(
            map(tuple, keys[near].tolist()), self.pool["first"][near, GOOD].tolist(), strict=True
        ):
            if key in firsts:
                firsts[key] = min(firsts[key], first)
        found = (firsts[key] for key in map(tuple, wanted.tolist()))
        return ["not from the pool" if first == NEVER else origin(first) for first in found]

    def antecedents(self, rules: np.ndarray) -> pa.Array:
        wanted, which = np.unique(self.antecedent[rules], return_inverse=True)
        return pa.array([self._words(self.conditions[at]) for at in wanted], pa.large_string()).take(which)

    def _words(self, asked: dict[Any, Any]) -> str:
        """The present, then the run of actions that led to it, then each earlier step."""
        just = [asked[ago, "action"] for ago in takewhile(lambda ago: (ago, "action") in asked, count(1))]
        now = [self.condition(what, [value]) for (ago, what), value in asked.items() if not ago]
        if just and just[0] is None:
            now.append(f"it is the first step{' (no earlier actions)' * (len(just) > 1)}")
        elif just:
            names = ("(start)" if action is None else self.actions[action] for action in just[::-1])
            now.append(f"it just did {', '.join(names)}")
        steps: dict[int, list[str]] = {}
        for (ago, what), value in asked.items():
            if (ago, what) == (1, "unchanged"):
                now.append(_CHANGE[value] if just else f"{_CHANGE[value]} in the last step")
            elif ago and (what != "action" or ago > len(just)):
                steps.setdefault(ago, []).append(self._then(what, value))
        text = " and ".join(now)
        for ago in sorted(steps):
            text += f"{' and, ' * bool(text)}{_AGO[ago - 1]} ago, {' and '.join(steps[ago])}"
        return text

    def _then(self, what: Any, value: Any) -> str:
        """A condition on an earlier step."""
        if value is None:
            return "it had not begun"
        if isinstance(what, str):
            return f"it did {self.actions[value]}" if what == "action" else _CHANGE[value]
        name, labels = self.judgments[what]
        return f"{name} was {labels[value]}" if what < len(self.spaces.own) else self.condition(what, [value])

    def details(self, rules: np.ndarray) -> dict[str, pa.Array]:
        return {
            "origin": pa.array(self.origins, pa.string()).take(self.antecedent[rules]),
            "pruned": pa.array(
                [None if kept else "contributed little" for kept in self.kept[rules]], pa.string()
            ),
            "strength": pa.array(self.strengths[rules]),
        }

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        program = self.program()
        earlier = past.observations or [seen.results] * past.unchanged
        facts = program.facts(seen, list(zip(earlier, past.actions, strict=False)))
        facts |= {(ago, "action"): action for ago, action in enumerate(past.actions, 1)}
        if past.actions and not earlier:
            facts[1, "unchanged"] = 0
        holding = program.matching(facts)
        deciding = self.kept & np.isin(self.antecedent, self.places[holding])
        rules = largest(abs(self.strengths), deciding, limit)
        sums = np.bincount(self.consequents[deciding], self.strengths[deciding], len(self.actions))
        is_partial = any(ago <= len(past.actions) for ago, _ in program.asking.keys() - facts.keys())
        return [
            *["Rules that ask what it saw earlier are left out, as far as --before does not say."]
            * is_partial,
            f"The {len(rules):,} strongest of the {deciding.sum():,} rules that hold:",
            *aligned(as_sheet(pa.table({"rule": self.sentences(rules), "strength": self.strengths[rules]}))),
            "",
            "Sums: "
            + ", ".join(f"{name} {total:z.4g}" for name, total in zip(self.actions, sums, strict=True)),
            self.chances(program.softmax(holding)),
        ]

    def data(self) -> dict[str, Any]:
        strengths = self.book.strengths.astype(np.float64).round(10).tolist()
        return {"rules": list(zip(self.own, strengths, strict=True))}


def _conditions(book: Rulebook) -> list[Conditions]:
    """Each antecedent as an exported policy holds it."""
    words, blank = {ACTION: "action", UNCHANGED: "unchanged"}, book.memory.blank.tolist()
    facts = [(ago, words.get(about, about)) for ago, about in book.memory.facts]
    found: list[Any] = [{} for _ in book.antecedents]
    rows, places = where = np.nonzero(book.antecedents != ABSENT)
    for row, at, value in zip(rows.tolist(), places.tolist(), book.antecedents[where].tolist(), strict=True):
        found[row][facts[at]] = None if value == blank[at] else value
    return found
