"""Orders take some periods to arrive, and demand that finds no stock is lost."""

from typing import Any

import numpy as np

import islands


class Inventory(islands.ContinuousEnvironment):
    """In a period: the order is placed, demand is met, costs are counted, and `due_1` arrives."""

    objectives = {"cost": "min"}
    constants = ("at_most",)

    def __init__(
        self,
        demand: float = 5,
        lead_time: int = 4,
        holding_cost: float = 1,
        lost_sale_cost: float = 4,
        most_order: int = 20,
        warm_up: int = 20,
        periods: int = 500,
    ) -> None:
        self.measurements = ("on_hand", *(f"due_{at}" for at in range(1, lead_time)))
        self.outputs = {"order": range(most_order + 1)}
        self.costs = holding_cost / periods, lost_sale_cost / periods
        self.warm_up, self.steps, self.period = warm_up, warm_up + periods, 0
        self.demands = np.zeros(self.steps, np.int32)
        self.stock = np.full(lead_time, round(demand))  # on hand, then what is due
        logs = np.log(demand / np.arange(1, 2 * demand + 50)).cumsum()
        self.at_most = np.exp(np.r_[0, logs] - demand).cumsum()  # Poisson's distribution function

    def reset(self) -> None:
        for period in range(self.steps):
            self.demands[period] = np.searchsorted(self.at_most, self.random())

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        for at in range(len(self.stock)):
            measurements[at] = self.stock[at]

    def act(self, agent: int, action: Any) -> float:
        spare = self.stock[0] - self.demands[self.period]
        held, lost = max(spare, 0), max(-spare, 0)
        for at in range(len(self.stock) - 1):
            self.stock[at] = self.stock[at + 1]
        self.stock[-1] = action[0]
        self.stock[0] += held
        self.period += 1
        return self.costs[0] * held + self.costs[1] * lost if self.period > self.warm_up else 0.0
