"""The keys of the tile-world."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from islands.evaluators.controller import Obedient
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects
from islands.problems.problem import InputFile, Player, Problem, ProblemSection, Validate
from islands.problems.tileworld import maps
from islands.problems.tileworld.planner import PlannedWorld
from islands.problems.tileworld.remembering import RememberingWorld
from islands.problems.tileworld.world import World

Side = Annotated[int, Field(ge=3, le=maps.MAX_SIDE)]
Count = Annotated[int, Field(ge=1, le=100_000)]
OBSTACLE_SHARE = 0.045  # that of the default layout


class TileWorldProblem(Problem):
    environment: World

    def baselines(self, spaces: Spaces, validate: Validate, score: str) -> dict[str, Player]:
        planner = Player(Obedient(), PlannedWorld(self.environment))
        return super().baselines(spaces, validate, score) | {"planner": planner}

    def is_unseen_by(self, trained: ProblemSection) -> bool:
        if self.unseen or not isinstance(trained, TileWorldSettings):
            return True
        former: Any = trained.build({}).environment
        return not np.array_equal(self.environment.layout, former.layout)


class TileWorldSettings(ProblemSection):
    paths = ("map",)
    name: Literal["tileworld"] = "tileworld"
    map: str | None = None
    width: Side | None = None
    height: Side | None = None
    obstacles: Annotated[int, Field(ge=0)] | None = None
    tiles: Count | None = None
    holes: Count | None = None
    agents: Annotated[int, Field(ge=1, le=1000)] | None = None
    steps: int = Field(300, ge=1, le=1_000_000)
    sight: Annotated[int, Field(ge=1)] | None = None
    respawn: bool = True
    falls: bool = False
    context: bool = False
    shaping: float = Field(0.25, ge=0)

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.map and (self.width or self.height):
            raise ValueError("a `map` has its own size; leave out `width` and `height`")
        return self

    def build(self, objects: Objects) -> Problem:
        inputs, obstacles = {}, 0
        if self.map:
            layout = maps.read_map(Path(self.map))
            text = layout.text().encode()
            inputs["map"] = InputFile(hashlib.sha256(text).hexdigest(), "map.txt", lambda: text)
        elif side := self.width or self.height:
            layout = maps.walled(self.width or side, self.height or side)
            obstacles = round(OBSTACLE_SHARE * layout.count(maps.FLOOR))
        else:
            layout = maps.parse_map(maps.DEFAULT_LAYOUT)
        world = (RememberingWorld if self.context else World)(
            layout,
            tiles=self._to_add(layout, "tiles", maps.TILE, 30),
            holes=self._to_add(layout, "holes", maps.HOLE, 30),
            agents=self._to_add(layout, "agents", maps.AGENT, 3),
            obstacles=obstacles if self.obstacles is None else self.obstacles,
            **self.model_dump(include={"steps", "sight", "respawn", "falls", "shaping"}),
        )
        varies = self.respawn or bool(world.scattered.any())  # or each test is the training's world
        return TileWorldProblem(world, inputs, unshaped={"shaped": "tiles"}, unseen=varies)

    def presentation(self) -> Any:
        from islands.problems.tileworld.report import Board

        return Board()

    def _to_add(self, layout: maps.Map, key: str, kind: int, default: int) -> int:
        """A count is the world's total. Left out, it is what the map shows, or else the paper's."""
        drawn, wanted = layout.count(kind), getattr(self, key)
        if wanted is not None and wanted < drawn:
            raise InputError(f"problem.{key} is {wanted}, but {self.map} already has {drawn}")
        return (wanted or drawn or default) - drawn
