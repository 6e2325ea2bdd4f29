"""Plain strategies for evolved ones to beat. None discards."""

from copy import copy
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from islands.evaluators.controller import Obedient
from islands.problems.allocation.cases import STEPS, SUIT, expected
from islands.problems.allocation.simulation import NEVER, Allocation

ANY = -1


class AdviceTaker(Obedient):
    together, stateless = (1, 8), True
    reads_judgments = False  # or a cut would overwrite the advice


class Advised(Allocation):
    """Advises an idle worker to accept where its model is given the data set, within two limits.

    It looks inside the simulation, so it works whichever attributes the evolved strategies may see.
    """

    judgments = {"advice": Allocation.actions}
    constants = (*Allocation.constants, "given")

    def __init__(self, simulation: Allocation) -> None:
        rules = replace(simulation.rules, attributes=("expSolSteps", "offeredSuit"))
        super().__init__(rules, simulation.rows, simulation.training)
        self.limits, self.cuts, self.measurements = self.cuts, {}, []  # it shows nothing but its advice
        self.given = np.full(simulation.rows.shape[0], ANY)  # each data set's model
        self.least_suit, self.most_steps = -np.inf, np.inf

    def under(self, given: Any = ANY, least_suit: float = -np.inf, most_steps: float = np.inf) -> "Advised":
        """`given` is a model, or the name of an objective for the model that expects least of it."""
        advised = copy(self)
        if isinstance(given, str):
            given = np.nanargmin(expected(self.training, self.rows.counts > 0, given), axis=1)
        advised.given = np.full(len(self.given), given, np.int64)
        advised.least_suit, advised.most_steps = least_suit, most_steps
        return advised

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        dataset = self.offered_dataset
        judgments[0] = (
            (self.finish[agent] == NEVER)
            & ((self.given[dataset] == ANY) | (self.given[dataset] == self.model[agent]))
            & (self.recall(agent, dataset, SUIT) >= self.least_suit)
            & (self.recall(agent, dataset, STEPS) <= self.most_steps)
        )


def candidates(simulation: Advised, score: str) -> dict[str, list[tuple[Any, ...]]]:
    """For each baseline, the arguments of `under` from which the best is to be chosen."""
    cuts = simulation.limits
    found: dict[str, list[tuple[Any, ...]]] = {
        "when-idle": [()],
        "threshold": list(product([ANY], [-np.inf, *cuts["offeredSuit"]], [np.inf, *cuts["expSolSteps"]])),
        "best-model": [(model,) for model in range(simulation.models)],
    }
    if score in simulation.training.means:
        found["oracle"] = [(score,)]
    return found
