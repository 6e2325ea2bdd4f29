"""Strength (Eq. 1) and the three kinds of pruning. Each is a view: the stored pools never change."""

from collections.abc import Callable

import numpy as np

from islands.rules.table import BAD, GOOD

View = tuple[np.ndarray, np.ndarray]  # the rules that remain, and their strengths


def unpruned(rules: np.ndarray, c: float) -> View:
    good = rules[rules["count"][:, GOOD] > 0]
    fitness = good["fitness"][:, GOOD]
    # Eq. 6 multiplies by strength, so a negative one would turn a better match into a worse.
    return good, fitness - fitness.min(initial=0) + c * good["count"][:, GOOD]


def common(rules: np.ndarray, c: float) -> View:
    """The paper's: delete what the worst individuals gave too."""
    good, strengths = unpruned(rules, c)
    keep = good["count"][:, BAD] == 0
    return good[keep], strengths[keep]


def ranked(rules: np.ndarray, c: float) -> View:
    """The paper's control: delete as many as `common` does, the weakest first."""
    good, strengths = unpruned(rules, c)
    keep = np.sort(np.argsort(strengths, kind="stable")[np.count_nonzero(good["count"][:, BAD]) :])
    return good[keep], strengths[keep]


def weaken(rules: np.ndarray, c: float) -> View:
    """The paper's future work: scale each strength by the rule's share of GOOD counts."""
    good, strengths = unpruned(rules, c)
    return good, strengths * good["count"][:, GOOD] / good["count"].sum(axis=1)


VIEWS: dict[str, Callable[[np.ndarray, float], View]] = {
    "rules": unpruned,
    "rules-pruned": common,
    "rules-ranked": ranked,
    "rules-weakened": weaken,
}
