"""Gathers each generation's best and worst, and has their episodes played again to extract rules."""

import numpy as np

from islands.evaluators.batches import Batch, Evaluators, split
from islands.evolution.config import IslandConfig
from islands.evolution.scoring import Played
from islands.programs.genomes import join, take
from islands.rules.table import BAD, GOOD, ISLAND_BITS, SOURCE, RuleTable
from islands.search.population import by_first_objective

WORTH_A_CALL = 50  # individuals for each evaluator: ten at a time would leave most lanes empty
WORTH_MERGING = 16 << 20  # bytes of rules. Merging loads numba, which a short run's islands can do without


class RuleExtractor:
    def __init__(self, config: IslandConfig, island: int, evaluators: Evaluators) -> None:
        self._config, self._island, self.evaluators = config, island, evaluators
        self._waiting: list[tuple[np.ndarray, ...]] = []
        self._tables: list[np.ndarray] = []
        self._merged: RuleTable | None = None

    def add(self, played: Played, generation: int) -> int:
        """Returns how many agent-steps will be played again."""
        settings, population = self._config.settings.rules, played.population
        if not (settings.enabled and self._config.representation.gives_rules):
            return 0
        order = by_first_objective(population)[: np.isfinite(population.violation).sum()]
        best, worst = order[: settings.best], order[::-1][: settings.worst]
        chosen = np.concatenate([best, worst])
        sources = np.zeros(len(chosen), SOURCE)
        sources["pool"] = np.repeat([GOOD, BAD], [len(best), len(worst)])
        sources["fitness"], sources["turns"] = -population.costs[chosen, 0], played.turns[chosen]
        sources["first"] = generation << ISLAND_BITS | self._island
        worlds = np.tile(played.worlds, (len(chosen), 1))
        self._waiting.append((take(played.genomes, chosen), sources, worlds, played.rng_keys[chosen]))
        if len(self._waiting) * len(chosen) >= WORTH_A_CALL * self.evaluators.count:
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
        givers, about, (worlds, rng_keys) = join(genomes), join(sources), map(np.concatenate, episodes)
        tracer, payment = self._config.representation.tracer, self._config.payment
        parts = split(len(givers), about["turns"].mean(), self.evaluators)
        batches = (
            Batch(tracer(givers[part], about[part]).paid(payment), worlds[part], rng_keys[part])
            for part in parts
        )
        self._tables += [scores.result for scores in self.evaluators.play_all(batches)]
        if not self._merged and sum(table.nbytes for table in self._tables) > WORTH_MERGING:
            self._merged = RuleTable(self._tables[0]["key"].shape[1])
        while self._merged and self._tables:  # most rules recur, so this is what keeps the driver's load low
            self._merged.merge(self._tables.pop())
