"""The keys of the job shop."""

from typing import Any, Literal

from pydantic import Field

from islands.plugins.resolver import Objects
from islands.problems.jobshop.environment import JobShop
from islands.problems.problem import Problem, ProblemSection
from islands.problems.scaled import ScaledProblem

RULES = {
    "fifo": "OWT",
    "spt": "-PT",
    "edd": "-DUE",
    "pt-winq": "-(PT + WINQ)",
    "2pt-winq-npt": "-(2*PT + WINQ + NPT)",
}


class JobShopSettings(ProblemSection):
    name: Literal["jobshop"] = "jobshop"
    machines: int = Field(10, ge=1, le=100)
    utilisation: float = Field(0.85, ge=0.01, lt=1)
    longest: int = Field(49, ge=1, le=10_000)
    allowance: float = Field(4, ge=0, le=1000)
    warm_up: int = Field(500, ge=0, le=100_000)
    jobs: int = Field(2000, ge=1, le=1_000_000)
    most_jobs: int = Field(500, ge=2, le=10_000)
    training_share: float = Field(1, gt=0, le=1)

    def build(self, objects: Objects) -> Problem:
        shop, time = JobShop(**self.model_dump(exclude={"name"})), self.longest
        shop._islands_usual_turns = (self.warm_up + self.jobs) * self.machines
        sizes: dict[str, float] = dict.fromkeys(("WIQ", "PT", "NPT", "WINQ", "OWT"), time)
        sizes |= dict.fromkeys(("TIS", "DUE", "SLACK"), time * self.machines)
        sizes |= {"NIQ": 10, "NOR": self.machines, "WKR": time * self.machines // 2}
        return ScaledProblem(shop, formulas=RULES, sizes=sizes)

    def presentation(self) -> Any:
        from islands.problems.jobshop.report import Gantt

        return Gantt()
