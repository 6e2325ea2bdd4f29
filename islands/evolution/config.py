"""One island's settings, made into the objects that carry them out."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Reward
from islands.evaluators.duplicates import Duplicates
from islands.evaluators.environment import Environment, is_compiled, usual_turns
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.evaluators.tracebacks import blamed_on
from islands.evaluators.user.rewards import reward_for
from islands.plugins.resolver import Objects, resolve
from islands.programs import representation_of
from islands.programs.guarded import guarded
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
    compiled: bool  # the environment
    duplicates: Duplicates | None
    score_at: int  # among the environment's objectives, the one by which the champion is picked

    @classmethod
    def of(
        cls, settings: Settings, environment: Environment, spaces: Spaces, objects: Objects, score: str
    ) -> "IslandConfig":
        representation, selection = representation_of(settings, spaces, objects), settings.selection
        pick = partial(picker, tournament_size=selection.tournament, objects=objects)
        if representation.has_users_code:
            _try_out(representation)
        breed = representation.breed
        if settings.variation:
            breed = partial(_varied, settings.variation, resolve(settings.variation, objects), representation)
        size, training, turns = settings.islands.population, settings.training, usual_turns(environment)
        searching = SearchConfig(
            size, training.episodes, selection, pick(selection.parents), breed, representation
        )
        goal = goal_of(settings, environment)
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
            compiled=is_compiled(environment),
            duplicates=Duplicates(environment._islands_every_observation(), spaces) if worth_asking else None,
            score_at=list(environment.objectives).index(score),
        )

    def standings(self, means: np.ndarray) -> list[tuple[float, float]]:
        """From means [individual, objective] to each one's violation and score. Lower is better, NaN last."""
        goal = self.goal
        ranked = replace(goal, names=(list(goal.directions)[self.score_at],)).population(means, means)
        return list(zip(ranked.violation.tolist(), ranked.costs[:, 0].tolist(), strict=True))

    def appraisal(self, genomes: np.ndarray, means: np.ndarray) -> tuple[float, float, int]:
        """One program's score, violation and size."""
        [(violation, _)] = self.standings(means[None])
        return means[self.score_at], violation, self.representation.sizes(genomes)[0]

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        controller = self.representation.controller(genomes, mode).paid(self.payment)
        is_ours = not self.representation.has_users_code or type(controller).__module__.startswith("islands.")
        return controller if is_ours else guarded(controller, self.representation.spaces)

    def checked(self, candidates: Candidates) -> Candidates:
        if self.settings.selection.method in SEARCHES and not self.representation.has_users_code:
            return candidates
        who = f"{self.settings.selection.method}, with {self.settings.representation},"
        return candidates._replace(genomes=self.representation.checked(who, candidates.genomes))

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


def goal_of(settings: Settings, environment: Environment) -> Goal:
    names = settings.objectives or list(environment.objectives)[:1]
    return Goal(tuple(names), dict(environment.objectives), environment.constraint)


def _try_out(representation: Representation) -> None:
    """A view is first needed when the run has ended, which is late to learn that it fails."""
    from islands.views.stored import record

    with blamed_on(type(representation).__name__):
        genomes = representation.random(1, np.random.default_rng(0))
        if not isinstance(representation.controller(genomes, "training"), Controller):
            raise InputError("`controller` must return an islands.Controller")
        json.dumps(record(representation.view(genomes)))


def _varied(
    name: str, vary: Any, representation: Representation, parents: np.ndarray, rng: Any
) -> np.ndarray:
    return representation.checked(name, vary(parents, rng, representation), len(parents))
