"""Genetic programming beside a local search, which grows, tunes and prunes one score tree at a time."""

import math

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import content, join, take
from islands.programs.score_tree.entrants import TUNING
from islands.programs.score_tree.growth import Grower
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.branches import genomes_of, program_of
from islands.search.population import Population
from islands.search.racing import LAST_CONTEST, Racing
from islands.search.rounds import Playing, Referee
from islands.search.search import SearchConfig, SearchState
from islands.search.simplifying import Simplifier
from islands.search.tuner import Tuner, centre_of

#: The progress up to which it starts afresh when it is stuck, and up to which it grows its champion.
RESTARTING, GROWING = 0.25, 0.75
INSERTIONS, FRESH_INSERTIONS = 5, 8
SCATTER = 96  # samples for the first start; the second and the later ones have twice and three times as many
CHALLENGERS = 2  # from the population, in each contest


class Memetic(Racing):
    """`tuning` is the local search's share of the episodes. `state["champion"]` won its last contest."""

    simplifier: Simplifier

    def __init__(self, config: SearchConfig, tuning: float = TUNING) -> None:
        if not isinstance(config.representation, ScoreTrees):
            raise InputError("selection.method: memetic needs score trees; `racing` takes any kind")
        if not (isinstance(tuning, int | float) and 0 < tuning <= 0.99):
            raise InputError("selection.arguments: `tuning` must be above 0, and at most 0.99")
        super().__init__(config)
        self.kind, self.ratio = config.representation, tuning / (1 - tuning)

    def generation(
        self, population: Population, state: SearchState, rng: np.random.Generator, referee: Referee
    ) -> Playing[np.ndarray]:
        children = yield from self.raced_children(population, rng, referee)
        tuner, bred = Tuner(self.kind, state, rng, referee), referee.spent
        # A contest may cost more than a generation's share, and the next ones then pay that back.
        allowed = state.get("credit", 0) + self.ratio * (bred + self.config.size * self.final_episodes(state))
        if "tuned" not in state:
            yield from self.start_afresh(population, tuner)
        while referee.spent - bred < allowed:
            is_tuned = yield from tuner.step()
            if is_tuned and referee.progress < LAST_CONTEST and referee.affords(state.get("contest", 0)):
                before = referee.spent
                has_gained = yield from self.hold_contest(population, tuner)
                state["contest"] = referee.spent - before
                # A fresh start that fails is followed by another try at the champion.
                is_stuck = not (has_gained or state["fresh"]) and referee.progress < RESTARTING
                yield from self.start_afresh(population, tuner) if is_stuck else self.grow_champion(tuner)
        state["credit"] = allowed - (referee.spent - bred)
        return self.distinct(join([self.tuned(state), children, population.genomes[: self.elitist.elites]]))

    def start_afresh(self, population: Population, tuner: Tuner) -> Playing[None]:
        """First from sums of the inputs, and later from sums with other terms too."""
        grower, starts = Grower(self.kind, tuner.rng), tuner.state.get("starts", 0)
        tuner.state.update(starts=starts + 1, fresh=1)
        if not grower.can_add:
            return tuner.begin(take(population.genomes, tuner.rng.integers(len(population.genomes), size=1)))
        tuner.begin(genomes_of(self.kind, [grower.grown(grower.sums(), FRESH_INSERTIONS * bool(starts))]))
        yield from tuner.scatter(max(SCATTER, 4 * self.config.size) * min(starts + 1, 3))

    def grow_champion(self, tuner: Tuner) -> Playing[None]:
        state, rng, kind = tuner.state, tuner.rng, self.kind
        stem, grower, state["fresh"] = state["champion"], Grower(kind, rng), 0
        if grower.can_add and tuner.referee.progress < GROWING:
            room = kind.most_nodes // 4
            # The scores of several actions may pass their common limit while they are tuned.
            if not kind.competing and kind.sizes(stem)[0] > kind.most_nodes - room:
                stem = yield from self.simplifier.simplified(stem, state, rng, tuner.referee, room)
            count = INSERTIONS if kind.competing else round(INSERTIONS * math.sqrt(len(kind.outputs)))
            stem = genomes_of(kind, [grower.grown(program_of(kind, stem), count)])
        tuner.begin(stem)

    def hold_contest(self, population: Population, tuner: Tuner) -> Playing[bool]:
        """The tuned program, pruned and whole, races the champion and the leaders. Did the champion lose?"""
        state, referee, whole = tuner.state, tuner.referee, centre_of(self.kind, tuner.state)
        pruned = yield from self.simplifier.simplified(
            join([whole, population.genomes]), state, tuner.rng, referee
        )
        former = state.get("champion", whole[:0])
        rivals = self.fitting(join([whole, population.genomes[:CHALLENGERS]]))
        field = self.distinct(join([pruned, former, rivals]))
        left, results = yield from referee.race(field)
        state["champion"] = take(field, left[results.order()[:1]])
        return content(former) not in [content(field[at : at + 1]) for at in left]

    def tuned(self, state: SearchState) -> np.ndarray:
        """The champion and the program that is being tuned, if they are within the limit."""
        centre = centre_of(self.kind, state)
        return self.fitting(join([state.get("champion", centre[:0]), centre]))

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        if "tuned" not in state:
            return None
        return join([self.tuned(state), state.get("sizes", population.genomes[:0])])

    @property
    def evaluations(self) -> int:
        return round(super().evaluations * (1 + self.ratio))
