"""Has genomes played, and picks the episodes that they play."""

from typing import NamedTuple

import numpy as np

from evaluators.batches import Batch, Evaluators, split
from evaluators.rng import Stream, keys
from islands.evolution.members import Members, join, take
from islands.evolution.recipe import Recipe
from islands.evolution.representation import Mode


class Played(NamedTuple):
    members: Members  # with what they have learned
    turns: np.ndarray  # [individual]
    genomes: np.ndarray  # as they were before; with the episodes, enough to play the same again
    worlds: np.ndarray
    luck: np.ndarray
    seconds: float


def training_episodes(
    recipe: Recipe, island: int, generation: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    return _episodes(recipe, island, generation, count, np.arange(recipe.settings.training.episodes))


def screening_episode(
    recipe: Recipe, island: int, generation: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """One more episode than training has, so that luck in it does not count twice."""
    return _episodes(recipe, island, generation, count, np.array([recipe.settings.training.episodes]))


def _episodes(
    recipe: Recipe, island: int, generation: int, count: int, episodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All of an island's individuals meet the same worlds, and each has its own luck."""
    seed, training = recipe.settings.seed, recipe.settings.training
    place, time = 0 if training.shared else island, generation if training.fresh else 0
    worlds = keys(seed, Stream.TRAINING, place, time, episodes)
    return worlds, keys(seed, Stream.CONTROLLER, island, generation, np.arange(count)[:, None], episodes)


def common_episodes(seed: int, stream: Stream, episodes: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same worlds and the same luck for everybody, so that only the controllers differ."""
    worlds = keys(seed, stream, np.arange(episodes))
    return worlds, np.broadcast_to(keys(worlds, Stream.CONTROLLER), (count, episodes))


def play(
    recipe: Recipe,
    evaluators: Evaluators,
    genomes: np.ndarray,
    mode: Mode,
    worlds: np.ndarray,
    luck: np.ndarray,
) -> Played:
    representation, playing, lucks = recipe.representation, genomes, luck
    firsts = stand_in = np.arange(len(genomes))
    if recipe.twins:
        like = recipe.twins.find(recipe.controller(genomes, mode), len(genomes))
        firsts, stand_in = np.unique(like, return_inverse=True)
        playing, lucks = take(genomes, firsts), luck[firsts]
    parts = split(len(playing), recipe.turns * len(worlds), evaluators)
    batches = (Batch(recipe.controller(playing[part], mode), worlds, lucks[part]) for part in parts)
    scores = evaluators.play_all(batches)
    learned = genomes
    if scores[0].result is not None:
        learned = join([genomes])
        representation.inherit(learned, np.concatenate([score.result for score in scores]))
    with np.errstate(invalid="ignore", over="ignore"):
        means = np.concatenate([score.objectives.mean(axis=1) for score in scores])
    faulty = np.concatenate([score.faulty.any(axis=1) for score in scores])
    turns = np.zeros(len(genomes), np.int64)  # only those that were simulated
    turns[firsts] = np.concatenate([score.turns.sum(axis=1) for score in scores])
    members = recipe.goal.rank(learned, means[stand_in], faulty[stand_in], representation.sizes)
    return Played(members, turns, genomes, worlds, luck, sum(score.seconds for score in scores))


def validate(recipe: Recipe, evaluators: Evaluators, genomes: np.ndarray) -> Played:
    settings = recipe.settings
    episodes = common_episodes(settings.seed, Stream.VALIDATION, settings.validation.episodes, len(genomes))
    return play(recipe, evaluators, genomes, "testing", *episodes)
