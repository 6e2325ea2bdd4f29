"""The keys of the ant."""

import hashlib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from islands.evaluators.files import read_text
from islands.plugins.resolver import Objects
from islands.problems.ant.environment import Ant
from islands.problems.ant.trail import DEFAULT_TRAIL, MAX_BYTES, parse_trail
from islands.problems.problem import InputFile, Problem, ProblemSection


class AntSettings(ProblemSection):
    paths = ("trail",)
    name: Literal["ant"] = "ant"
    trail: str | None = None
    steps: int = Field(600, ge=1, le=1_000_000)

    def build(self, objects: Objects) -> Problem:
        given = read_text(Path(self.trail), MAX_BYTES) if self.trail else DEFAULT_TRAIL
        cells = parse_trail(given, self.trail or "the trail")
        text = "".join(f"{''.join(row)}\n" for row in cells).encode()
        file = InputFile(hashlib.sha256(text).hexdigest(), "trail.txt", lambda: text)
        # Nothing is random, so a test episode is the training's.
        return Problem(Ant(cells, self.steps), {"trail": file} if self.trail else {}, unseen=False)

    def presentation(self) -> Any:
        from islands.problems.ant.report import Trail

        return Trail()
