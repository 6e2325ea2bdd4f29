"""Settings, checked against the problem. All bad input is refused here, before anything starts."""

from dataclasses import dataclass, replace
from typing import Any

from islands.evaluators.controller import Reward
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.rewards import reward_for
from islands.evolution.baselines import Baseline, baselines_of
from islands.evolution.config import IslandConfig, goal_of
from islands.evolution.entrants import completed
from islands.evolution.pacing import Budget
from islands.evolution.topology import destinations, idle_migration
from islands.plugins.resolver import Objects, search_in
from islands.problems.problem import Problem
from islands.programs import REPRESENTATIONS
from islands.search.population import Goal
from islands.settings.code import code_digests
from islands.settings.load import for_island
from islands.settings.model import Settings
from islands.settings.rules import RulesSettings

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
        return list(self.goal.directions)[self.configs[0].score_at]

    @property
    def is_paced(self) -> bool:
        """Does a budget set the run's length?"""
        return self.settings.generations is None

    @property
    def budgets(self) -> tuple[Budget, Budget]:
        """Those of evolution and of the tuning of rules."""
        stop, tuning = self.settings.stop, self.settings.rules.tuning
        whole, share = Budget(stop.agent_steps, stop.seconds), tuning.share * tuning.enabled
        return whole.part(1 - share), whole.part(share)

    @property
    def entrants(self) -> list[str]:
        """A name for each island, which those with the same settings share."""
        distinct = {id(config): config.settings for config in self.configs}
        kinds, names = [settings.representation for settings in distinct.values()], dict[int, str]()
        for key, settings in distinct.items():
            name = settings.representation
            name += f" ({settings.selection.method})" if kinds.count(name) > 1 else ""
            names[key] = f"{name} {len(names) + 1}" if name in names.values() else name
        return [names[id(config)] for config in self.configs]


def make_plan(settings: Settings, objects: Objects | None = None, spaces: Spaces | None = None) -> Plan:
    """`spaces` are those of a stored run, whose programs must go on meaning the same."""
    objects = objects or {}
    search_in(settings.code_folder)
    problem = settings.problem.build(objects)
    spaces = problem.spaces() if spaces is None else _refit(spaces, Spaces.of(problem.environment))
    settings = _settled(completed(settings, problem, spaces), spaces)
    goal, configs, alike = goal_of(settings, problem.environment), [], dict[str, IslandConfig]()
    score = problem.unshaped.get(goal.pursued, goal.pursued)
    for island in range(settings.islands.count):
        if (own := repr(settings.islands.overrides.get(island, {}))) not in alike:
            alike[own] = IslandConfig.of(
                for_island(settings, island), problem.environment, spaces, objects, score
            )
            _check_size(alike[own])
        configs.append(alike[own])
    targets = destinations(
        settings.migration, [(config.kind, config.search.keeps_apart) for config in configs]
    )
    problem.notes += idle_migration(settings, configs, targets)
    return Plan(
        settings,
        problem,
        spaces,
        goal,
        reward_for(problem.environment, goal.pursued),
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
