"""The keys of the inventory."""

import math
from typing import Any, Literal

from pydantic import Field

from islands.plugins.resolver import Objects
from islands.problems.inventory.environment import Inventory
from islands.problems.problem import Problem, ProblemSection
from islands.problems.scaled import ScaledProblem


class InventorySettings(ProblemSection):
    name: Literal["inventory"] = "inventory"
    demand: float = Field(5, ge=0.001, le=100_000)
    lead_time: int = Field(4, ge=1, le=30)
    holding_cost: float = Field(1, ge=0, le=1e12)
    lost_sale_cost: float = Field(4, ge=0, le=1e12)
    most_order: int = Field(20, ge=1, le=100_000_000)
    warm_up: int = Field(20, ge=0, le=100_000)
    periods: int = Field(500, ge=1, le=1_000_000)

    def build(self, objects: Objects) -> Problem:
        inventory = Inventory(**self.model_dump(exclude={"name"}))
        gap = f"S - ({' + '.join(inventory.measurements)})"
        levels, caps = _around(self.demand * (self.lead_time + 1), 4, 41), _around(self.demand, 2, 11)
        return ScaledProblem(
            inventory,
            formulas={
                "base-stock": {"formula": gap, "over": {"S": levels}},
                "capped-base-stock": {"formula": f"min(r, {gap})", "over": {"S": levels, "r": caps}},
            },
            sizes=dict.fromkeys(inventory.measurements, self.demand),
        )

    def presentation(self) -> Any:
        from islands.problems.inventory.report import Stock

        return Stock()


def _around(mean: float, deviations: int, most: int) -> list[int]:
    """Up to `most` whole numbers, within so many standard deviations of a Poisson mean."""
    reach = deviations * math.sqrt(mean)
    low, high = max(0, math.floor(mean - reach)), math.ceil(mean + reach)
    return list(range(low, high + 1, math.ceil((high - low + 1) / most)))
