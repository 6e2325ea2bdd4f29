"""The keys under `gnp`. The defaults are the paper's."""

import math
from typing import Self

from pydantic import Field, model_validator

from islands.plugins.section import Section, Share


class GnpSettings(Section):
    judgment_nodes: int = Field(40, ge=1, le=10_000)
    processing_nodes: int = Field(20, ge=1, le=10_000)
    subnodes: int = Field(2, ge=1, le=16)
    alpha: Share = 0.9
    gamma: Share = 0.9
    epsilon: Share = 0.1
    crossover_share: Share = 0.4067  # 120 of 295 children
    crossover_rate: Share = 0.1
    mutation_rate: Share = 0.01
    judgment_time: int = Field(1, ge=0)
    action_time: int = Field(5, ge=0)
    link_time: int = Field(0, ge=0)
    step_time: int = Field(5, ge=1, le=1000)

    @model_validator(mode="after")
    def _steps_end(self) -> Self:
        if self.judgment_time + self.link_time == 0:
            raise ValueError("judgment_time and link_time cannot both be 0: a step might never end")
        if self.action_time + self.link_time < self.step_time:
            raise ValueError("action_time plus link_time must reach step_time: an agent acts once in a step")
        return self

    @property
    def visits(self) -> int:
        """The most nodes that fit in a step."""
        return math.ceil(self.step_time / (self.judgment_time + self.link_time))
