"""The search `planning`: each generation explores, and now and then graphs are fitted to a new plan."""

import math

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join
from islands.programs.gnp.growing.entrants import MOST_REGIONS, MOST_SITUATIONS, can_be_planned
from islands.search.growth import graphs_of
from islands.search.planning.explorer import ANY, MOST_TURNS, Explorer
from islands.search.planning.ladder import Ladder
from islands.search.planning.model import LONGEST, Experience, Model
from islands.search.population import Population
from islands.search.search import Candidates, Play, Search, SearchConfig, SearchState

#: It looks for rare choices anew, and plans anew, once it has so many times the experience.
GROWTH_TO_SEEK, GROWTH_TO_PLAN = 1.05, 1.3
CURIOSITY = 200  # steps, at most, for which it looks ahead to rare choices
HORIZONS = (0.25, 1, 4, 16)  # in episodes. Which discount suits a time limit best is found by trial


class Planning(Search):
    """Its state has the `Experience`, the best `plan`, the explorers' `tables` and the `ladder` of graphs."""

    keeps_apart = True  # or an island that grows would tie with it by a migrant, and put it out of the race

    def __init__(self, config: SearchConfig) -> None:
        super().__init__(config)
        self.graphs = graphs_of(config)
        self.spaces, self.settings = self.graphs.spaces, self.graphs.settings
        if not can_be_planned(self.spaces):
            raise InputError(
                f"selection.method: planning takes at most {MOST_SITUATIONS:,} situations, and "
                f"{MOST_REGIONS:,} pairs of an action and a way to fix some judgments; this problem has more"
            )

    def explore(self, play: Play, state: SearchState) -> None:
        """One explorer seeks the choices that were tried least, and one follows the plan."""
        tables = state.get("tables", np.full((2, math.prod(self.spaces.results)), ANY))
        room = MOST_TURNS // (self.spaces.agents * (state.get("steps", 0) + 2))
        episodes = -(-max(1, min(self.settings.episodes, room)) // len(tables))
        first = self.config.episodes  # the lower numbers are the final round's episodes
        known = play(Explorer(tables, episodes, self.spaces), len(tables), range(first, first + episodes))
        if "tallies" in state:
            known = Experience(*(state[name] for name in Experience._fields)).joined(known)
        state.update(known._asdict())
        if (turns := known.tallies[:, 0].sum()) >= GROWTH_TO_SEEK * state.get("turns_at_seeking", 0):
            model = Model(known)
            if turns >= GROWTH_TO_PLAN * state.get("turns_at_planning", 0):
                values = _best_values(model)
                ladder = Ladder(self.graphs, model, values).genomes()
                state.update(turns_at_planning=turns, plan=values.argmax(axis=0), ladder=ladder)
            rarest = model.novelty(min(model.steps + 1, CURIOSITY)).argmax(axis=0)
            tables = np.where(model.tries.all(axis=0), [rarest, state["plan"]], ANY)
            state.update(turns_at_seeking=turns, tables=tables)

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        """The best fitted graphs, and at least the last generation's best, which may have been given."""
        fitted = state["ladder"][: max(1, self.config.size - 1)]
        return Candidates(join([fitted, population.genomes[: max(1, self.config.size - len(fitted))]]))

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        return state.get("ladder")

    @property
    def evaluations(self) -> int:
        return self.config.size + self.settings.episodes // self.config.episodes


def _best_values(model: Model) -> np.ndarray:
    def worth(values: np.ndarray) -> float:
        return model.worth(plan := values.argmax(axis=0), model.visits(plan))

    horizons = sorted({min(math.ceil(share * model.steps), 2 * LONGEST) for share in HORIZONS})
    # Of equals the longest, since a short one sees no regret far from a reward.
    return max(map(model.values, reversed(horizons)), key=worth)
