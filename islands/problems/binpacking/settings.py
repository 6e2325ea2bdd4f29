"""The keys of bin packing."""

from typing import Any, Literal

from pydantic import Field

from islands.plugins.resolver import Objects
from islands.problems.binpacking.environment import BinPacking
from islands.problems.problem import Problem, ProblemSection
from islands.problems.scaled import ScaledProblem


class BinPackingSettings(ProblemSection):
    name: Literal["binpacking"] = "binpacking"
    items: int = Field(5000, ge=1, le=1_000_000)
    capacity: int = Field(100, ge=2, le=10_000)
    shape: float = Field(3, ge=0.1, le=1000)
    scale: float = Field(45, gt=0, le=1_000_000)

    def build(self, objects: Objects) -> Problem:
        return ScaledProblem(
            BinPacking(**self.model_dump(exclude={"name"})),
            formulas={"best-fit": "-left", "sum-of-squares": "alike - alike_after"},
            sizes=dict.fromkeys(("item", "room", "left"), self.capacity) | {"alike": 1, "alike_after": 1},
        )

    def presentation(self) -> Any:
        from islands.problems.binpacking.report import Bins

        return Bins()
