"""Has genomes played, and picks the episodes that they play."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.batches import Batch, Evaluators, split
from islands.evaluators.controller import Controller
from islands.evaluators.rng import Stream, common_episodes, keys
from islands.evolution.config import IslandConfig
from islands.programs.genomes import join, take
from islands.programs.representation import Mode
from islands.search.population import SIZE, Population


class Played(NamedTuple):
    population: Population  # with what they have learned
    episode_costs: np.ndarray  # [individual, episode, objective]
    turns: np.ndarray  # [individual]
    genomes: np.ndarray  # as they were before; with the episodes, enough to play the same again
    worlds: np.ndarray
    rng_keys: np.ndarray
    seconds: float


class Effort(NamedTuple):
    turns: np.ndarray  # [individual]
    seconds: float


class Exploration:
    """Plays a search's own controllers in one generation, on up to `most` episodes, and notes the efforts."""

    def __init__(
        self,
        config: IslandConfig,
        evaluators: Evaluators,
        island: int,
        generation: int,
        most: int | None = None,
    ) -> None:
        self.config, self.evaluators, self.when, self.most = config, evaluators, (island, generation), most
        self.efforts: list[Effort] = []

    def __call__(self, controller: Controller, count: int, numbers: Sequence[int]) -> Any:
        episodes = training_episodes(self.config, *self.when, count, numbers[: self.most])
        [scores] = self.evaluators.play_all([Batch(controller.paid(self.config.payment), *episodes)])
        self.efforts.append(Effort(scores.turns.sum(axis=1), scores.seconds))
        return scores.result


def training_episodes(
    config: IslandConfig, island: int, generation: int, count: int, numbers: Sequence[int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """All of an island's individuals meet the same worlds, and each has its own luck."""
    seed, training = config.settings.seed, config.settings.training
    episodes = np.arange(training.episodes) if numbers is None else np.array(numbers)
    place, time = 0 if training.shared else island, generation if training.fresh else 0
    worlds = keys(seed, Stream.TRAINING, place, time, episodes)
    return worlds, keys(seed, Stream.CONTROLLER, island, generation, np.arange(count)[:, None], episodes)


def play(
    config: IslandConfig,
    evaluators: Evaluators,
    genomes: np.ndarray,
    mode: Mode,
    worlds: np.ndarray,
    rng_keys: np.ndarray,
    stage: int = 0,
) -> Played:
    representation, playing, own_keys = config.representation, genomes, rng_keys
    firsts = stand_in = np.arange(len(genomes))
    if config.duplicates:
        like = config.duplicates.find(config.controller(genomes, mode), len(genomes))
        firsts, stand_in = np.unique(like, return_inverse=True)
        playing, own_keys = take(genomes, firsts), rng_keys[firsts]
    parts = split(len(playing), config.turns * len(worlds), evaluators)
    batches = (Batch(config.controller(playing[part], mode), worlds, own_keys[part], stage) for part in parts)
    scores = evaluators.play_all(batches)
    learned = genomes
    if scores[0].result is not None:
        learned = join([genomes])
        representation.inherit(learned, np.concatenate([score.result for score in scores]))
    values = np.concatenate([score.objectives for score in scores])[stand_in]
    faulty = np.concatenate([score.faulty for score in scores])[stand_in]
    sizes = representation.sizes(learned) if SIZE in config.goal.names else None
    turns = np.zeros(len(genomes), np.int64)  # only those that were simulated
    turns[firsts] = np.concatenate([score.turns.sum(axis=1) for score in scores])
    with np.errstate(invalid="ignore", over="ignore"):
        population = config.goal.population(learned, values.mean(axis=1), faulty.any(axis=1), sizes)
    costs = np.where(faulty[..., None], np.inf, config.goal.costs(values, sizes))
    return Played(population, costs, turns, genomes, worlds, rng_keys, sum(score.seconds for score in scores))


def validate(config: IslandConfig, evaluators: Evaluators, genomes: np.ndarray) -> Played:
    settings = config.settings
    episodes = common_episodes(settings.seed, Stream.VALIDATION, settings.validation.episodes, len(genomes))
    return play(config, evaluators, genomes, "testing", *episodes, Stream.VALIDATION.stage)


def on_validation(
    config: IslandConfig, evaluators: Evaluators, genomes: np.ndarray, which: slice
) -> tuple[np.ndarray, int]:
    """Objectives [individual, episode, objective] on some validation episodes, and the steps taken."""
    settings, controller = config.settings, config.controller(genomes, "testing")
    worlds, keys = common_episodes(
        settings.seed, Stream.VALIDATION, settings.validation.episodes, len(genomes)
    )
    return by_episode(evaluators, controller, worlds[which], keys[:, which], Stream.VALIDATION, config.turns)


def by_episode(
    evaluators: Evaluators,
    controller: Controller,
    worlds: np.ndarray,
    rng_keys: np.ndarray,
    stream: Stream,
    turns: int,
) -> tuple[np.ndarray, int]:
    """Play a few individuals with the episodes shared out. Overflow gives NaN. Also returns the steps."""
    parts = split(len(worlds), len(rng_keys) * turns, evaluators)
    scores = evaluators.play_all(
        Batch(controller, worlds[part], rng_keys[:, part], stream.stage) for part in parts
    )
    values = np.hstack([np.where(score.faulty[..., None], np.nan, score.objectives) for score in scores])
    return values, sum(int(score.turns.sum()) for score in scores)
