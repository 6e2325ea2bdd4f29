"""What a run needs to know of a problem, beyond its environment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from islands.evaluators.chance import RandomActions
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment, usual_turns
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects
from islands.plugins.section import Section

if TYPE_CHECKING:
    from islands.views.presentation import Presentation


class InputFile(NamedTuple):
    """A user's file. The run folder keeps a copy, for when the original is on another machine."""

    digest: str  # of what was understood, so that saving it another way is no change
    name: str  # of the copy
    content: Callable[[], bytes]


class Player(NamedTuple):
    """One controller, ready to be tested."""

    controller: Controller
    environment: Environment | None = None  # in place of the problem's own
    about: Mapping[str, Any] = {}  # more fields for its entry in the summary


#: Plays a batch of `count` individuals on the run's validation episodes: objectives [individual, objective].
Validate = Callable[[Controller, int], np.ndarray]


@dataclass
class Problem:
    environment: Environment
    #: By the key under `problem` that names each.
    inputs: dict[str, InputFile] = field(default_factory=dict)
    #: Shaped objectives, and the plain one that is reported for each.
    unshaped: dict[str, str] = field(default_factory=dict)
    #: Where test episodes are played, if not in `environment`.
    testing: Environment | None = None
    #: False where test episodes, though new, are made of data that training used.
    unseen: bool = True
    #: Baselines, as the key `baselines` gives them.
    formulas: dict[str, Any] = field(default_factory=dict)
    #: What the user should be told when the run starts. The summary keeps it.
    notes: list[str] = field(default_factory=list)

    @property
    def turns(self) -> int:
        """About how long an episode is."""
        return usual_turns(self.environment)

    def spaces(self) -> Spaces:
        return Spaces.of(self.environment)

    def baselines(self, spaces: Spaces, validate: Validate, score: str) -> dict[str, Player]:
        """The controllers that evolved ones are compared with, on the objective `score`."""
        return {"random": Player(RandomActions(spaces))}

    def appraise(self, front: Any, held_out: Any) -> dict[str, Any]:
        """More fields for the summary, from the front (a list of `Champion`) and the run's `HeldOut`."""
        return {}

    def is_unseen_by(self, trained: "ProblemSection") -> bool:
        """`unseen`, for controllers that were trained under other settings."""
        return self.unseen

    def recall_former_limit(self, say: Callable[[str], None]) -> None:
        """For a run that was stored when `steps` had a default."""


class ProblemSection(Section):
    #: Goes up when the same files come to be understood differently.
    reading: ClassVar[int] = 1
    #: The keys that hold a path.
    paths: ClassVar[tuple[str, ...]] = ()
    #: Does `build` run a user's code?
    is_users: ClassVar[bool] = False
    name: str

    def build(self, objects: Objects) -> Problem:
        """Read and check the user's files. Only a user's own code may make it import numba."""
        raise NotImplementedError

    def presentation(self) -> "Presentation":
        from islands.views.presentation import Presentation

        return Presentation()

    def from_copy(self, key: str, path: str) -> Self:
        """These settings, reading the input `key` from the run folder's copy of it."""
        return self.model_copy(update={key: path})

    def as_stored(self, folder: Path, description: dict[str, Any]) -> Self:
        """These settings of a stored run, as it meant them, reading its folder's copies of the inputs."""
        stored = self if description.get("reading", 1) == self.reading else self.as_first_read()
        for key, given in description["inputs"].items():
            stored = stored.from_copy(key, str(folder.resolve() / "inputs" / Path(given["copy"]).name))
        return stored

    def as_first_read(self) -> Self:
        """These settings as they were meant in a run that was stored with the first `reading`."""
        return self
