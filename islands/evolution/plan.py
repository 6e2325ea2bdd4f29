"""Settings, checked against the problem. All bad input is refused here, before anything starts."""

from dataclasses import dataclass, replace
from typing import Any

from islands.evaluators.controller import Reward
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.evolution.baselines import Baseline, baselines_of
from islands.evolution.config import IslandConfig
from islands.evolution.topology import destinations, idle_migration
from islands.plugins.resolver import Objects, search_in
from islands.problems.problem import Problem
from islands.programs import AUTO, REPRESENTATIONS, able_to_decide
from islands.search.population import Goal
from islands.settings.code import code_digests
from islands.settings.load import for_island
from islands.settings.model import RulesSettings, Settings

MAX_POPULATION_BYTES = 4 << 30
MAX_EPISODES_PER_GENERATION = 100_000_000


@dataclass(frozen=True)
class Plan:
    settings: Settings
    problem: Problem
    spaces: Spaces
    goal: Goal
    payment: Reward
    configs: list[IslandConfig]  # by island
    destinations: list[list[int]]
    code: dict[str, str]  # a digest of each of the user's modules
    objects: Objects
    baselines: dict[str, Baseline]

    @property
    def score(self) -> str:
        """The objective by which the champion is picked and controllers are reported. It is never shaped."""
        return self.problem.unshaped.get(self.goal.pursued, self.goal.pursued)


def make_plan(settings: Settings, objects: Objects | None = None, spaces: Spaces | None = None) -> Plan:
    """`senses` are those of a stored run, whose programs must go on meaning the same."""
    objects = objects or {}
    search_in(settings.code_folder)
    problem = settings.problem.build(objects)
    spaces = problem.spaces() if spaces is None else _refit(spaces, Spaces.of(problem.environment))
    settings = _settled(settings, spaces)
    shared = IslandConfig.of(settings, problem.environment, spaces, objects)
    configs = [shared] * settings.islands.count
    for island in settings.islands.overrides:
        configs[island] = IslandConfig.of(for_island(settings, island), problem.environment, spaces, objects)
    for config in {id(config): config for config in configs}.values():
        _check_size(config)
    targets = destinations(settings.migration, [config.kind for config in configs])
    problem.notes += idle_migration(settings, configs, targets)
    return Plan(
        settings,
        problem,
        spaces,
        shared.goal,
        shared.payment,
        configs,
        targets,
        code_digests(settings, objects),
        objects,
        baselines_of(settings, problem, spaces, objects),
    )


def _settled(settings: Settings, spaces: Spaces) -> Settings:
    """With the defaults that depend on the problem written out, as a stored run has them."""
    changes: dict[str, Any] = {}
    kinds: Any = map(REPRESENTATIONS.find, REPRESENTATIONS)
    for kind in kinds:
        key = kind.section[0]
        changes[key] = kind.settled(changes.get(key) or getattr(settings, key), spaces)
    if settings.representation == AUTO:
        changes["representation"] = able_to_decide(spaces, bool(settings.start.programs))[0]
    if not spaces.actions:  # a rule ends in an action
        changes["rules"] = RulesSettings(enabled=False)
    return settings.model_copy(update=changes)


def _refit(stored: Spaces, now: Spaces) -> Spaces:
    def names(spaces: Spaces) -> tuple[Any, ...]:
        return spaces.own, spaces.measurements, spaces.actions, spaces.features, spaces.outputs

    if names(stored) != names(now):
        raise InputError(
            "the problem's judgments, measurements or actions are not those that the run evolved on"
        )
    now = replace(now, cuts=stored.cuts, scales=stored.scales, output_scales=stored.output_scales)
    return replace(now, masked=now.masked and (stored.masked or not now.spaces))


def _check_size(config: IslandConfig) -> None:
    population, episodes = config.settings.islands.population, config.settings.training.episodes
    population *= config.settings.training.candidates
    if population * config.representation.dtype.itemsize > MAX_POPULATION_BYTES:
        raise InputError(
            f"islands.population: {population:,} such programs are past the limit of 4 GB an island"
        )
    if population * episodes > MAX_EPISODES_PER_GENERATION:
        raise InputError(
            f"islands.population times training.episodes is past {MAX_EPISODES_PER_GENERATION:,}"
        )
