"""One island's settings, made into the objects that carry them out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evaluators.controller import Controller, Reward
from evaluators.environment import Environment, usual_turns
from evaluators.errors import RunError
from evaluators.rewards import reward_for
from evaluators.senses import Senses
from evaluators.twins import Twins
from islands.evolution.members import Goal, Members, by_first_objective
from islands.evolution.nsga2 import by_front_and_crowding
from islands.evolution.representation import Mode, Representation, representation_of
from islands.evolution.selection import Picker, picker
from islands.settings.model import Settings
from islands.settings.objects import Objects, resolve

MAX_QUESTIONS = 20_000


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    representation: Representation
    goal: Goal
    payment: Reward
    order: Callable[[Members], np.ndarray]
    kept: int  # how many of the best go on unchanged
    children: int
    parents: Picker
    breed: Callable[[np.ndarray, np.random.Generator], np.ndarray]
    emigrants: Picker
    replaced: Picker
    turns: int  # in a usual episode
    twins: Twins | None

    @classmethod
    def of(cls, settings: Settings, environment: Environment, senses: Senses, objects: Objects) -> "Recipe":
        representation, selection = representation_of(settings, senses), settings.selection
        population, nsga2 = settings.islands.population, selection.method == "nsga2"
        breed = representation.breed
        if settings.variation:
            breed = partial(
                _checked, settings.variation, resolve(settings.variation, objects), representation
            )
        turns = usual_turns(environment)
        return cls(
            settings=settings,
            representation=representation,
            goal=(goal := goal_of(settings, environment)),
            payment=reward_for(environment, goal.pursued),
            order=by_front_and_crowding if nsga2 else by_first_objective,
            kept=population if nsga2 else selection.elites,
            children=population if nsga2 else population - selection.elites,
            parents=picker(selection.parents, selection.tournament, objects),
            breed=breed,
            emigrants=picker(settings.migration.emigrants, selection.tournament, objects),
            replaced=picker(settings.migration.replace, selection.tournament, objects),
            turns=turns,
            twins=_twins(settings, environment, senses, turns),
        )

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return self.representation.controller(genomes, mode).paid(self.payment)

    @property
    def kind(self) -> tuple[Any, ...]:
        """Islands can exchange migrants where this is equal."""
        return self.settings.representation, self.representation.kind

    @property
    def turns_in_a_generation(self) -> int:
        return (self.kept + self.children) * self.settings.training.episodes * self.turns

    def sends_after(self, generation: int) -> bool:
        migration = self.settings.migration
        return migration.mode != "none" and migration.count > 0 and (generation + 1) % migration.interval == 0


def goal_of(settings: Settings, environment: Environment) -> Goal:
    names = settings.objectives or list(environment.objectives)[:1]
    return Goal(tuple(names), dict(environment.objectives), environment.constraint)


def _twins(settings: Settings, environment: Environment, senses: Senses, turns: int) -> Twins | None:
    """Most small score trees decide as another does. Finding that out must cost far less than playing."""
    situations = environment._islands_situations if environment._islands_execution is None else 0
    most = min(turns * settings.training.episodes // 4, MAX_QUESTIONS)
    if settings.representation != "score-tree" or not 0 < situations <= most:
        return None
    return Twins(np.unique(environment._islands_every_observation(), axis=0), senses)


def _checked(
    name: str, vary: Any, representation: Representation, parents: np.ndarray, rng: Any
) -> np.ndarray:
    children = vary(parents, rng, representation)
    if not isinstance(children, np.ndarray) or (children.dtype, children.shape) != (
        parents.dtype,
        parents.shape,
    ):
        raise RunError(f"{name} must return an array like the parents that it was given")
    try:
        representation.check(children)
    except ValueError as error:
        raise RunError(f"{name} made a program that cannot run: {error}") from None
    return np.ascontiguousarray(children)
