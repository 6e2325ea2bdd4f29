"""The keys under `growth`."""

from typing import Literal

from pydantic import Field

from islands.plugins.section import Episodes, Section


class GrowthSettings(Section):
    nodes: int = Field(40, ge=4, le=1000)
    visits: int = Field(12, ge=2, le=32)
    credit: Literal["auto", "near", "far", "episode"] = "auto"
    episodes: Episodes = 256
    learners: int = Field(1, ge=1)
    rate: float = Field(0.2, gt=0, le=1)
