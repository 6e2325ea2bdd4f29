"""What evolution, `show` and `export` need from a kind of program."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.errors import InputError, RunError
from islands.evaluators.spaces import Decision, Spaces
from islands.evaluators.tracebacks import blamed_on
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
        self, rng = construct("program", cls, spaces, **settings.program), np.random.default_rng(0)
        with blamed_on(cls.__name__):
            if not hasattr(self, "spaces"):
                raise InputError("`__init__` must call `super().__init__(spaces)`")
            dtype = getattr(self, "dtype", None)
            fields = [dtype[name].base for name in dtype.names or ()] if isinstance(dtype, np.dtype) else []
            if not fields or any(field.kind not in "biuf" for field in fields):
                raise InputError(
                    '`dtype` must have named fields of numbers, as np.dtype([("w", float, 3)]) has'
                )
            genomes = self.checked("`random`", self.random(4, rng), 4)
            self.checked("`breed`", self.breed(genomes[:3].copy(), rng), 3)
        return self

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

    def checked(self, who: str, genomes: Any, count: int | None = None) -> np.ndarray:
        """Genomes that a user's code made. Compiled code checks no bounds, so they are checked first."""
        is_like = isinstance(genomes, np.ndarray) and (genomes.dtype, genomes.ndim) == (self.dtype, 1)
        if not (is_like and len(genomes) and count in (None, len(genomes))):
            wanted = f"{count or 'one or more'} genomes of the representation's dtype"
            raise RunError(f"{who} must return an array like the parents: {wanted}")
        try:
            self.check(genomes)
        except ValueError as error:
            raise RunError(f"{who} made a program that cannot run: {error}") from None
        return np.ascontiguousarray(genomes)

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
    #: Is it of no use without the settings of its first entrant, even in a run of given generations?
    needs_own_search = False

    def __init__(self, settings: Any, spaces: Spaces, objects: Objects | None = None) -> None:
        self.settings, self.spaces = settings, spaces

    @classmethod
    def build(cls, settings: Any, spaces: Spaces, objects: Objects | None) -> Self:
        return cls(getattr(settings, cls.section[0]), spaces, objects)

    @classmethod
    def entrants(cls, spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
        """The island settings with which it enters a race, best first. The winner gets about `episodes`."""
        return []

    @classmethod
    def settled(cls, section: Any, spaces: Spaces) -> Any:
        """Its settings, with the defaults that a stored genome's meaning depends on written out."""
        return section
