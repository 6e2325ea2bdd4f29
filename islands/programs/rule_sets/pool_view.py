"""The rule pool under each kind of pruning, as Eq. 2-7 match it."""

from typing import Any

import numpy as np
import pyarrow as pa

from islands.evaluators.spaces import Spaces
from islands.programs.genomes import take
from islands.programs.rule_sets.pool_policy import RulePool
from islands.programs.rule_sets.rule_list import RuleList, largest, origin
from islands.rules.keys import ABSENT, Codec
from islands.rules.matching import Matcher
from islands.rules.pruning import VIEWS, unpruned
from islands.rules.table import BAD, GOOD
from islands.views.policies.base import Seen
from islands.views.typeset import Sheet
from islands.views.view import Past, aligned, as_sheet, figure

#: What each view is, and why it prunes or weakens a rule.
_WORDS = {
    "rules": ("Every rule that the best individuals gave", ""),
    "rules-pruned": (
        "The rules that the best individuals gave and the worst never did",
        "the worst gave it too",
    ),
    "rules-ranked": ("The strongest rules, as many as rules-pruned keeps", "among the weakest"),
    "rules-weakened": ("Every rule of the best, scaled by their share of those who gave it", ""),
}


class PoolView(RuleList):
    runtime = RulePool

    def __init__(self, spaces: Spaces, pool: np.ndarray, name: str, c: float, chosen: bool) -> None:
        super().__init__(spaces)
        self.pool, self.strengths = unpruned(pool, c)
        self.conditions, self.consequents = Codec(spaces).decode(self.pool["key"])
        # A view returns records. Numbered ones tell which it kept.
        fields = [(field, pool.dtype[field]) for field in ("count", "fitness")]
        numbered = np.empty(len(self.pool), [*fields, ("number", np.int64)])
        numbered["count"], numbered["fitness"] = self.pool["count"], self.pool["fitness"]
        numbered["number"] = np.arange(len(numbered))
        kept, strengths = VIEWS[name](numbered, c)
        self.kept = np.zeros(len(numbered), bool)
        self.kept[kept["number"]], self.strengths[kept["number"]] = True, strengths
        what, self.reason = _WORDS[name]
        self.caption = (
            f"{what}, matched by Eq. 2-7. Strength is Eq. 1 with C = {c:g}"
            f"{'' if chosen else ', the first of rules.c, since the run has chosen none'}."
        )

    def antecedents(self, rules: np.ndarray) -> pa.Array:
        return self.worded(self.conditions[rules])

    def details(self, rules: np.ndarray) -> dict[str, pa.Array]:
        pool = take(self.pool, rules)
        firsts, which = np.unique(pool["first"][:, GOOD], return_inverse=True)
        return {
            "origin": pa.array(map(origin, firsts.tolist()), pa.string()).take(which),
            "pruned": pa.array([self.reason, None]).take(self.kept[rules].astype(np.int8)),
            "strength": pa.array(self.strengths[rules]),
            "fitness": pa.array(pool["fitness"][:, GOOD]),
            "good": pa.array(pool["count"][:, GOOD]),
            "bad": pa.array(pool["count"][:, BAD]),
            "fired": pa.array(pool["fired"]),
        }

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        program = self.program()
        action, degrees = program.choose(seen), program.degrees(seen.results)
        if not degrees:
            return ["No rule is left, so the default action is taken.", f"Action: {self.actions[action]}"]
        rows = [
            [
                self.actions[at],
                figure(degree * program.unit),
                figure(threshold) * (threshold >= 0),
                figure(count),
            ]
            for at, (degree, threshold, count) in degrees.items()
        ]
        classes = Sheet(["action", "average match (Eq. 6)", "threshold", "rules that count"], rows, 1)
        _, threshold, count = degrees[action]
        matched, lengths = (
            (self.conditions == seen.results).sum(axis=1),
            (self.conditions != ABSENT).sum(axis=1),
        )
        shares = matched / lengths * self.strengths / count
        rules = largest(
            shares, self.kept & (self.consequents == action) & (matched > threshold * lengths), limit
        )
        figures = {
            "match": (matched / lengths)[rules],
            "strength": self.strengths[rules],
            "adds": shares[rules],
        }
        return [
            *aligned(classes),
            "",
            f"The {len(rules):,} of {count:,} rules that add most to the winner's average:",
            *aligned(as_sheet(pa.table({"rule": self.sentences(rules)} | figures))),
            "",
            f"Action: {self.actions[action]}",
        ]

    def data(self) -> dict[str, Any]:
        matcher = Matcher(self.spaces, self.pool["key"][self.kept], self.strengths[self.kept])
        conditions, strengths = matcher.columns.T, matcher.strengths.astype("<u4")
        groups = [
            (action, length, conditions[start:end].tobytes().hex(), strengths[start:end].tobytes().hex())
            for action, own in enumerate(np.split(matcher.groups, matcher.classes[1:-1]))
            for start, end, length in own.tolist()
        ]
        return {"unit": matcher.unit, "groups": groups}
