"""Task allocation's baselines, and how a front compares with the oracle's."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.rng import Stream, keys
from islands.evaluators.spaces import Spaces
from islands.problems.allocation.baselines import AdviceTaker, Advised, candidates
from islands.problems.allocation.oracle import AXES, Oracle
from islands.problems.allocation.simulation import Allocation
from islands.problems.problem import Player, Problem, ProblemSection, Validate
from islands.programs.genomes import join
from islands.search.population import Goal, by_first_objective

TUNING_EPISODES = 64
_NAMES = list(Allocation.objectives)
_AXES = [_NAMES.index(name) for name in AXES]


@dataclass
class AllocationProblem(Problem):
    environment: Allocation
    testing: Allocation = field(kw_only=True)
    table_digest: str = field(kw_only=True)
    names: tuple[list[str], list[str]] = field(kw_only=True)  # of the data sets, and of the models
    front_episodes: int = 1000
    _tuned: dict[str, dict[str, tuple[Any, ...]]] = field(default_factory=dict)

    def baselines(self, spaces: Spaces, validate: Validate, score: str) -> dict[str, Player]:
        own = {name: Player(AdviceTaker(), one) for name, one in self._advised(score, self.testing).items()}
        return super().baselines(spaces, validate, score) | own

    def is_unseen_by(self, trained: ProblemSection) -> bool:
        """Rows of two tables cannot be told apart, so there a pair that was trained on is seen whole."""
        if not self.unseen or trained.name != "allocation":
            return self.unseen
        former: Any = trained.build({})
        by_row = self.table_digest == former.table_digest
        return self._rows(self.testing, by_row).isdisjoint(former._rows(former.environment, by_row))

    def _rows(self, simulation: Allocation, by_row: bool) -> set[tuple[str, str, int]]:
        """The data set and model of each row that it draws from, and perhaps the row's place among theirs."""
        rows = simulation.rows
        datasets, models = ([name if by_row else name.casefold() for name in axis] for axis in self.names)
        found = zip(*np.unravel_index(rows.pair, rows.shape), rows.place * by_row, strict=True)
        return {(datasets[dataset], models[model], place) for dataset, model, place in found}

    def appraise(self, front: Any, held_out: Any) -> dict[str, Any]:
        """The front, chosen on validation simulations, is scored on new ones."""
        oracle, means = Oracle(self.environment.rows), self._score(front, held_out, self.environment)
        on_test_rows = self._score(front, held_out, self.testing)
        test_ratio = Oracle(self.testing.rows).hypervolume_ratio(on_test_rows[:, _AXES])
        baselines = {
            name: self._means(held_out, AdviceTaker(), 1, advised)[0]
            for name, advised in self._advised(held_out.plan.score, self.environment).items()
        }
        costs = "error", "time", "log_time"
        best = {name: np.argmin([member.validation[name] for member in front]) for name in costs}
        return {
            "hypervolume_ratio": oracle.hypervolume_ratio(means[:, _AXES]),
            "hypervolume_ratio_test": test_ratio if self.unseen else None,
            "front_best": {name: float(on_test_rows[at, _NAMES.index(name)]) for name, at in best.items()},
            "front": {
                "axes": list(AXES),
                "evolved": means[:, _AXES].tolist(),
                "oracle": oracle.front.tolist(),
                "controls": {name: row[_AXES].tolist() for name, row in baselines.items()},
                "objectives": dict(zip(_NAMES, means.T.tolist(), strict=True)),
                "episodes": self.front_episodes,
            },
        }

    def _score(self, front: Any, held_out: Any, simulation: Allocation) -> np.ndarray:
        """Means [member, objective], in the front's order."""
        configs, means = held_out.plan.configs, []
        for _, alike in groupby(front, lambda member: id(configs[member.island])):
            members = list(alike)
            genomes = join([member.genomes for member in members])
            controller = configs[members[0].island].representation.controller(genomes, "testing")
            means.append(self._means(held_out, controller, len(genomes), simulation))
        return np.concatenate(means)

    def _means(self, held_out: Any, controller: Any, count: int, simulation: Allocation) -> np.ndarray:
        return held_out.play(controller, count, Stream.TEST, self.front_episodes, simulation).mean(axis=1)

    def _advised(self, score: str, simulation: Allocation) -> dict[str, Advised]:
        if score not in self._tuned:
            training = Advised(self.environment)
            groups = candidates(training, score)
            self._tuned[score] = {name: _best(training, group, score) for name, group in groups.items()}
        advised = Advised(simulation)
        return {name: advised.under(*rule) for name, rule in self._tuned[score].items()}


def _best(training: Advised, rules: list[tuple[Any, ...]], score: str) -> tuple[Any, ...]:
    """Each rule is an environment of its own, so they are tried here and not by the run's evaluators."""
    from islands.evaluators.arena import Arena

    worlds = keys(0, Stream.TUNING, np.arange(TUNING_EPISODES))
    batch = Batch(AdviceTaker(), worlds, worlds[None])
    means = np.array([Arena(training.under(*rule)).play(batch).objectives[0].mean(axis=0) for rule in rules])
    goal = Goal((score,), Allocation.objectives, Allocation.constraint)
    ranked = goal.population(np.arange(len(rules)), means)
    return rules[by_first_objective(ranked)[0]]
