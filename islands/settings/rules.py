"""The keys under `rules`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from islands.plugins.section import Episodes, Section, Share
from islands.rules.tuning.memory import MAX_STEPS


class TuningSettings(Section):
    enabled: bool = False
    share: float = Field(0.4, gt=0, lt=1)  # of the budget, where that sets the run's length
    antecedents: int = Field(2000, ge=1, le=20_000)
    source: Literal["pool", "none", "random"] = "pool"
    context: int = Field(6, ge=0, le=MAX_STEPS)
    observations: int = Field(2, ge=0, le=MAX_STEPS)
    rounds: int = Field(700, ge=0, le=1_000_000)
    episodes: Episodes = 32
    rate: float = Field(0.06, gt=0, le=10)
    discount: Share = 0.96
    size: Annotated[int, Field(ge=1)] | None = 200
    pruning_rounds: int = Field(200, ge=1, le=1_000_000)

    @model_validator(mode="after")
    def _has_strengths(self) -> Self:
        if self.source != "pool" and not self.rounds:
            raise ValueError(
                "only the pool's antecedents have strengths before they learn: `rounds` cannot be 0"
            )
        return self


class RulesSettings(Section):
    enabled: bool = True
    best: int = Field(5, ge=0)
    worst: int = Field(5, ge=0)
    c: list[Annotated[float, Field(ge=0)]] = Field([0, 0.001, 0.01, 0.1, 1], min_length=1, max_length=100)
    matching: bool = True
    tuning: TuningSettings = TuningSettings()
