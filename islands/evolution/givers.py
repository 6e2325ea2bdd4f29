"""Gathers each generation's best and worst, and has their episodes played again to extract rules."""

import numpy as np

from evaluators.batches import Batch, Evaluators, split
from islands.evolution.members import by_first_objective, join, take
from islands.evolution.recipe import Recipe
from islands.evolution.scoring import Played
from rules.table import BAD, GOOD, ISLAND_BITS, SOURCE, RuleTable

WORTH_A_CALL = 50  # individuals for each evaluator: ten at a time would leave most lanes empty
WORTH_MERGING = 16 << 20  # bytes of rules. Merging loads numba, which a short run's islands can do without


class Givers:
    def __init__(self, recipe: Recipe, island: int, evaluators: Evaluators) -> None:
        self._recipe, self._island, self._evaluators = recipe, island, evaluators
        self._waiting: list[tuple[np.ndarray, ...]] = []
        self._tables: list[np.ndarray] = []
        self._merged: RuleTable | None = None

    def add(self, played: Played, generation: int) -> int:
        """Returns how many agent-steps will be played again."""
        settings, members = self._recipe.settings.rules, played.members
        if not (settings.enabled and self._recipe.representation.gives_rules):
            return 0
        order = by_first_objective(members)[: np.isfinite(members.violation).sum()]
        best, worst = order[: settings.best], order[::-1][: settings.worst]
        chosen = np.concatenate([best, worst])
        sources = np.zeros(len(chosen), SOURCE)
        sources["pool"] = np.repeat([GOOD, BAD], [len(best), len(worst)])
        sources["fitness"], sources["turns"] = -members.costs[chosen, 0], played.turns[chosen]
        sources["first"] = generation << ISLAND_BITS | self._island
        worlds = np.tile(played.worlds, (len(chosen), 1))
        self._waiting.append((take(played.genomes, chosen), sources, worlds, played.luck[chosen]))
        if len(self._waiting) * len(chosen) >= WORTH_A_CALL * self._evaluators.count:
            self._trace()
        return int(sources["turns"].sum())

    def collect(self) -> list[np.ndarray]:
        """The rules of all generations since the last call."""
        self._trace()
        tables = [self._merged.rules] if self._merged else self._tables
        self._tables, self._merged = [], None
        return tables

    def _trace(self) -> None:
        waiting, self._waiting = [entry for entry in self._waiting if len(entry[0])], []
        if not waiting:
            return
        genomes, sources, *episodes = zip(*waiting, strict=True)
        givers, about, (worlds, luck) = join(genomes), join(sources), map(np.concatenate, episodes)
        tracer, payment = self._recipe.representation.tracer, self._recipe.payment
        parts = split(len(givers), about["turns"].mean(), self._evaluators)
        batches = (
            Batch(tracer(givers[part], about[part]).paid(payment), worlds[part], luck[part]) for part in parts
        )
        self._tables += [scores.result for scores in self._evaluators.play_all(batches)]
        if not self._merged and sum(table.nbytes for table in self._tables) > WORTH_MERGING:
            self._merged = RuleTable(self._tables[0]["key"].shape[1])
        while self._merged and self._tables:  # most rules recur, so this is what keeps the driver's load low
            self._merged.merge(self._tables.pop())
