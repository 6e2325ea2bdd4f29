"""Settings, checked against the problem. All bad input is refused here, before anything starts."""

from dataclasses import dataclass, replace

from evaluators.controller import Reward
from evaluators.errors import InputError
from evaluators.senses import Senses
from islands.cluster.topology import destinations, idle_migration
from islands.evolution.members import Goal
from islands.evolution.recipe import Recipe
from islands.problems.problem import Problem
from islands.settings.code import code_digests
from islands.settings.load import for_island
from islands.settings.model import Settings
from islands.settings.objects import Objects, search_in

MAX_POPULATION_BYTES = 4 << 30
MAX_EPISODES_PER_GENERATION = 100_000_000


@dataclass(frozen=True)
class Plan:
    settings: Settings
    problem: Problem
    senses: Senses
    goal: Goal
    payment: Reward
    recipes: list[Recipe]  # by island
    destinations: list[list[int]]
    code: dict[str, str]  # a digest of each of the user's modules

    @property
    def score(self) -> str:
        """The objective by which the champion is picked and controllers are reported. It is never shaped."""
        return self.problem.unshaped.get(self.goal.pursued, self.goal.pursued)


def make_plan(settings: Settings, objects: Objects | None = None, senses: Senses | None = None) -> Plan:
    """`senses` are those of a stored run, whose programs must go on meaning the same."""
    objects = objects or {}
    search_in(settings.code_folder)
    problem = settings.problem.build(objects)
    senses = problem.senses() if senses is None else _refit(senses, Senses.of(problem.environment))
    shared = Recipe.of(settings, problem.environment, senses, objects)
    recipes = [shared] * settings.islands.count
    for island in settings.islands.overrides:
        recipes[island] = Recipe.of(for_island(settings, island), problem.environment, senses, objects)
    for recipe in {id(recipe): recipe for recipe in recipes}.values():
        _check_size(recipe)
    targets = destinations(settings.migration, [recipe.kind for recipe in recipes])
    problem.notes += idle_migration(settings, recipes, targets)
    return Plan(
        settings, problem, senses, shared.goal, shared.payment, recipes, targets, code_digests(settings)
    )


def _refit(stored: Senses, now: Senses) -> Senses:
    if (stored.own, stored.measurements, stored.actions) != (now.own, now.measurements, now.actions):
        raise InputError(
            "the problem's judgments, measurements or actions are not those that the run evolved on"
        )
    return replace(now, cuts=stored.cuts)


def _check_size(recipe: Recipe) -> None:
    population, episodes = recipe.settings.islands.population, recipe.settings.training.episodes
    population *= recipe.settings.training.candidates
    if population * recipe.representation.dtype.itemsize > MAX_POPULATION_BYTES:
        raise InputError(
            f"islands.population: {population:,} such programs are past the limit of 4 GB an island"
        )
    if population * episodes > MAX_EPISODES_PER_GENERATION:
        raise InputError(
            f"islands.population times training.episodes is past {MAX_EPISODES_PER_GENERATION:,}"
        )
