"""What evolution, `show` and `export` need from a kind of program."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.spaces import Decision, Spaces
from islands.plugins.resolver import Objects, construct
from islands.plugins.section import Section

if TYPE_CHECKING:
    from islands.views.view import View

#: training: what is learned is carried on and returned. testing: it is dropped after each episode.
Mode = Literal["training", "testing", "frozen"]


class Representation:
    """A kind of program. A population is one numpy array of records, of type `dtype`."""

    #: For a built-in kind: the key of its settings, their class, and those that `evaluate` may change.
    section: ClassVar[tuple[str, type[Section]]]
    adjustable: ClassVar[tuple[str, ...]] = ()

    dtype: np.dtype
    decisions: tuple[Decision, ...] = ("one of some actions",)
    #: Do its controllers tell of their judgments and actions, through `tracer`?
    gives_rules = False
    #: Does a program always take the same action on the same observation?
    stateless = False
    #: Does it run a user's code? Then a run stores its programs' views, since reading one runs no code.
    has_users_code = True

    def __init__(self, spaces: Spaces) -> None:
        self.spaces = spaces

    @classmethod
    def build(cls, settings: Any, spaces: Spaces, objects: Objects | None) -> Self:
        """From an island's settings. A user's kind takes the keys under `program` as arguments."""
        return construct("program", cls, spaces, **settings.program)

    @property
    def layout(self) -> Hashable:
        """Equal where a genome means the same, and so can move from one island to another."""
        return self.dtype

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError("a representation must define `random`")

    def breed(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One child for each parent. It may write into `parents`, which is a copy."""
        raise NotImplementedError("a representation must define `breed`")

    def sizes(self, genomes: np.ndarray) -> np.ndarray:
        """How many nodes each program has. By default, its genes that are not 0."""
        return np.count_nonzero(self.genes(genomes), axis=1)

    def genes(self, genomes: np.ndarray) -> np.ndarray:
        """Rows that are equal where two programs are, whatever they have learned."""
        return np.hstack([genomes[name].reshape(len(genomes), -1) for name in self.dtype.names or ()])

    def check(self, genomes: np.ndarray) -> None:
        """Raise ValueError unless they can run. Stored genomes, and users' children, go through this."""

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        """What plays these programs."""
        raise NotImplementedError("a representation must define `controller`")

    def view(self, genomes: np.ndarray) -> "View":
        """What shows and exports the one program in `genomes`."""
        raise NotImplementedError("a representation must define `view`")

    def parsed(self, formulas: Sequence[str]) -> np.ndarray | None:
        """The genomes of these formulas, or None if this kind of program is no formula."""
        return None

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        """A controller that plays as in training, and whose result is the rules."""
        raise NotImplementedError

    def inherit(self, genomes: np.ndarray, learned: Any) -> None:
        """Write a training controller's result into its genomes."""


class BuiltIn(Representation):
    """A kind with a section of the settings to itself."""

    has_users_code = False

    def __init__(self, settings: Any, spaces: Spaces, objects: Objects | None = None) -> None:
        self.settings, self.spaces = settings, spaces

    @classmethod
    def build(cls, settings: Any, spaces: Spaces, objects: Objects | None) -> Self:
        return cls(getattr(settings, cls.section[0]), spaces, objects)
