"""The keys of task allocation."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from islands.plugins.resolver import Objects
from islands.plugins.section import Share
from islands.problems.allocation.simulation import ATTRIBUTES, NEW, OLD, RELATIVE
from islands.problems.problem import Problem, ProblemSection

ATTRIBUTE_SETS = {"old": OLD, "new": (*OLD, *NEW), "all": ATTRIBUTES}
Workers = Annotated[int, Field(ge=1, le=1000)]
Names = list[Annotated[str, Field(coerce_numbers_to_str=True)]]


class AllocationSettings(ProblemSection):
    reading: ClassVar[int] = 2
    paths = ("table",)
    name: Literal["allocation"] = "allocation"
    table: str | None = None
    columns: str | dict[str, str] | None = None
    datasets: Names = []
    models: Names = []
    workers: Workers | dict[str, Workers] = 1
    tasks: int = Field(30, ge=1, le=100_000)
    tick: Annotated[float, Field(gt=0)] | None = None
    attributes: list[str] = Field(list(ATTRIBUTE_SETS["new"]), min_length=1)
    memory: Literal["shared", "own"] = "shared"
    log_time: bool = False
    buffer: int = Field(0, ge=0)
    offers: Annotated[int, Field(ge=1, le=10**9)] | None = None
    test_share: float = Field(0.3, ge=0, lt=1)
    test_datasets: Names = []
    lone_rows: Literal["apart", "shared"] = "apart"
    split_seed: int = Field(0, ge=0)
    error_floor: float = Field(0.001, gt=0)
    error_weight: Share = 0.5
    front_episodes: int = Field(1000, ge=1, le=1_000_000)

    @field_validator("attributes", mode="before")
    @classmethod
    def _named_sets(cls, given: Any) -> Any:
        names = [given] if isinstance(given, str) else given
        if not isinstance(names, list | tuple):
            return given
        wanted = [one for name in map(str, names) for one in ATTRIBUTE_SETS.get(name, [name])]
        for name in wanted:
            if name not in ATTRIBUTES:
                raise ValueError(f"{name!r} is not one of {', '.join([*ATTRIBUTE_SETS, *ATTRIBUTES])}")
        return [name for name in ATTRIBUTES if name in wanted]

    @model_validator(mode="after")
    def _memory_suffices(self) -> Self:
        if self.memory == "own" and (relative := [name for name in RELATIVE if name in self.attributes]):
            raise ValueError(
                f"with `memory: own`, no worker knows {', '.join(relative)}; use `attributes: new`"
            )
        return self

    def build(self, objects: Objects) -> Problem:
        from islands.problems.allocation.build import build_problem

        return build_problem(self)

    def presentation(self) -> Any:
        from islands.problems.allocation.report import AllocationReport

        return AllocationReport()

    def from_copy(self, key: str, path: str) -> Self:
        return self.model_copy(update={key: path, "columns": None})  # the copy has the standard columns

    def as_first_read(self) -> Self:
        return self.model_copy(update={"lone_rows": "shared"})
