"""What an island needs from a search."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.errors import RunError
from islands.programs.representation import Representation
from islands.search.population import Population, by_first_objective
from islands.search.selection import Picker, SelectionSettings

#: All that a search remembers: numbers and numpy arrays, by name. Checkpoints hold it.
#: The island sets "progress" before each generation: it rises to 1, and falls back if a run goes on.
SearchState = dict[str, Any]
#: Plays a controller of so many individuals on these training episodes, and returns its `result`.
Play = Callable[[Controller, int, Sequence[int]], Any]


class SearchConfig(NamedTuple):
    size: int  # of the population
    episodes: int  # `training.episodes`
    selection: SelectionSettings
    parents: Picker
    breed: Callable[[np.ndarray, np.random.Generator], np.ndarray]  # one child for each parent
    representation: Representation


class Candidates(NamedTuple):
    """Programs to score. A generation is any number of rounds, of which the last is `final`."""

    genomes: np.ndarray
    #: Which of this generation's training episodes they play, by number. By default, the first `episodes`.
    episodes: Sequence[int] | None = None
    #: The next population is the best of a final round, together with the migrants that have arrived.
    final: bool = True


class Scored(NamedTuple):
    """A round's results, best first."""

    population: Population
    episode_costs: np.ndarray  # [individual, episode, objective]: lower is better
    asked: np.ndarray  # each one's position among the candidates; migrants follow them


class Search:
    """A subclass keeps all that changes in `state`, and draws only from `rng`, so that runs repeat.

    The first generation is random programs, of which the search is only told.
    """

    #: Does it exchange migrants only with searches that also keep apart?
    keeps_apart = False

    def __init__(self, config: SearchConfig) -> None:
        self.config = config

    def explore(self, play: Play, state: SearchState) -> None:
        """Before each generation's rounds, a built-in search may learn from controllers of its own."""

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        """The next round. `population` is the last generation's, best first."""
        raise NotImplementedError

    def tell(self, scored: Scored, state: SearchState) -> None:
        """Note a round's results. Of a final round, it is told of the survivors."""

    def rank(self, population: Population) -> np.ndarray:
        """Positions, best first."""
        return by_first_objective(population)

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        """Genomes that are validated at the end besides the last generation's best, such as smaller ones."""
        return None

    @property
    def evaluations(self) -> int:
        """About how many programs a generation scores, for sharing out the work."""
        return self.config.size


def as_plain_data(state: SearchState, search: Search) -> SearchState:
    """The state as a checkpoint would give it back, so that a resumed run is the same run."""
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in state.items()}
    for name, value in plain.items():
        is_array = isinstance(value, np.ndarray) and not value.dtype.hasobject
        if not (isinstance(name, str) and (is_array or isinstance(value, int | float))):
            raise RunError(f"{type(search).__name__}: state[{name!r}] must be a number or a numpy array")
    return plain
