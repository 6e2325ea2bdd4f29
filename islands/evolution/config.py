"""One island's settings, made into the objects that carry them out."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Reward
from islands.evaluators.duplicates import Duplicates
from islands.evaluators.environment import Environment, usual_turns
from islands.evaluators.errors import RunError
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.rewards import reward_for
from islands.plugins.resolver import Objects, resolve
from islands.programs import representation_of
from islands.programs.representation import Mode, Representation
from islands.search import SEARCHES, search_of
from islands.search.population import Goal
from islands.search.search import Candidates, Search, SearchConfig
from islands.search.selection import Picker, picker
from islands.settings.model import Settings

MAX_QUESTIONS = 20_000


@dataclass(frozen=True)
class IslandConfig:
    settings: Settings
    representation: Representation
    search: Search
    goal: Goal
    payment: Reward
    emigrants: Picker
    replaced: Picker
    turns: int  # in a usual episode
    duplicates: Duplicates | None

    @classmethod
    def of(
        cls, settings: Settings, environment: Environment, spaces: Spaces, objects: Objects
    ) -> "IslandConfig":
        representation, selection = representation_of(settings, spaces, objects), settings.selection
        pick = partial(picker, tournament_size=selection.tournament, objects=objects)
        breed = representation.breed
        if settings.variation:
            breed = partial(_varied, settings.variation, resolve(settings.variation, objects), representation)
        size, training, turns = settings.islands.population, settings.training, usual_turns(environment)
        searching = SearchConfig(
            size, training.episodes, selection, pick(selection.parents), breed, representation
        )
        names = settings.objectives or list(environment.objectives)[:1]
        goal = Goal(tuple(names), dict(environment.objectives), environment.constraint)
        # Most small programs decide as another does. Finding that out must cost far less than playing.
        situations = environment._islands_situations if environment._islands_execution is None else 0
        worth_asking = representation.stateless and 0 < situations <= min(
            turns * training.episodes // 4, MAX_QUESTIONS
        )
        return cls(
            settings=settings,
            representation=representation,
            search=search_of(searching, training.candidates, objects),
            goal=goal,
            payment=reward_for(environment, goal.pursued),
            emigrants=pick(settings.migration.emigrants),
            replaced=pick(settings.migration.replace),
            turns=turns,
            duplicates=Duplicates(environment._islands_every_observation(), spaces) if worth_asking else None,
        )

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return self.representation.controller(genomes, mode).paid(self.payment)

    def checked(self, candidates: Candidates) -> Candidates:
        """Compiled code checks no bounds, so programs that a user's code made are checked first."""
        if self.settings.selection.method in SEARCHES and not self.representation.has_users_code:
            return candidates
        who = f"{self.settings.selection.method}, with {self.settings.representation},"
        if not isinstance(candidates, Candidates):
            raise RunError(f"{who} must return islands.Candidates from `ask`")
        return candidates._replace(genomes=_runnable(who, candidates.genomes, self.representation))

    @property
    def kind(self) -> Hashable:
        """Islands can exchange migrants where this is equal."""
        return self.settings.representation, self.representation.layout

    @property
    def turns_in_a_generation(self) -> int:
        return self.search.evaluations * self.settings.training.episodes * self.turns

    def sends_after(self, generation: int) -> bool:
        migration = self.settings.migration
        return migration.mode != "none" and migration.count > 0 and (generation + 1) % migration.interval == 0


def _varied(
    name: str, vary: Any, representation: Representation, parents: np.ndarray, rng: Any
) -> np.ndarray:
    children = _runnable(name, vary(parents, rng, representation), representation)
    if len(children) != len(parents):
        raise RunError(f"{name} must return an array like the parents that it was given")
    return children


def _runnable(who: str, genomes: Any, representation: Representation) -> np.ndarray:
    if (
        not isinstance(genomes, np.ndarray)
        or (genomes.dtype, genomes.ndim) != (representation.dtype, 1)
        or not len(genomes)
    ):
        raise RunError(f"{who} must return an array like the parents: genomes of the representation's dtype")
    try:
        representation.check(genomes)
    except ValueError as error:
        raise RunError(f"{who} made a program that cannot run: {error}") from None
    return np.ascontiguousarray(genomes)
