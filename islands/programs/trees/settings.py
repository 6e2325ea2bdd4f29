"""The keys under `tree`. They serve both forms of tree, except where noted."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from islands.plugins.section import IMPORT_PATH, Section, Share
from islands.programs.primitives import BUILT_IN

MAX_DEPTH = 64
PAPERS_OPERATORS = ["ADD", "SUB", "MUL", "IF"]
USUAL_OPERATORS = [*PAPERS_OPERATORS, "DIV", "MIN", "MAX"]
Operator = Annotated[
    str,
    Field(pattern=f"^({'|'.join(BUILT_IN)}|{IMPORT_PATH})$"),
    BeforeValidator(lambda name: name.upper() if isinstance(name, str) and ":" not in name else name),
]


class TreeSettings(Section):
    max_nodes: int = Field(127, ge=1, le=10_000)
    max_depth: int = Field(8, ge=0, le=MAX_DEPTH)  # a lone leaf has depth 0
    initial: Literal["ramped", "full"] = "ramped"
    initial_depth: Annotated[int, Field(ge=0, le=MAX_DEPTH)] | None = None
    crossover: Literal["subtree", "compatible"] = "subtree"
    crossover_rate: Share = 0.5  # for each pair
    mutation_rate: Share = 0.03  # for each node
    subtree_mutation_rate: Share = 0.3  # for each tree
    sequences: bool = True  # decision trees only
    # Score trees only.
    operators: Annotated[list[Operator], Field(min_length=1, max_length=100)] | None = None
    decoder: Literal["bands", "scores"] | None = None
    weights: Literal["uniform", "unit"] | None = None
    constant_share: Share = 0.2
    jitter_rate: Share = 0.1  # for each leaf
    edit_rate: Share | None = None  # for each pair
    threshold: float = 0.0

    @model_validator(mode="after")
    def _starts_within_limits(self) -> Self:
        if (self.initial_depth or 0) > self.max_depth:
            raise ValueError(f"initial_depth must not be above max_depth ({self.max_depth})")
        return self

    def depth_at_first(self, usual: int) -> int:
        return min(usual, self.max_depth) if self.initial_depth is None else self.initial_depth
