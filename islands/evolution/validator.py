"""Keeps an island's best program so far, by checking its leaders on the run's validation episodes."""

import numpy as np

from islands.evaluators.batches import Evaluators
from islands.evolution import scoring
from islands.evolution.config import IslandConfig
from islands.evolution.records import Leader, Tally
from islands.programs.genomes import take

SHARE = 0.02  # of an island's steps
#: Steps besides, where they are compiled and no budget pays for them, so that a short run has a curve too.
FREE_STEPS = 1_000_000
OPENING = 5  # a check ends after one in this many episodes, unless the program is ahead by then
CHECKS_IN_PATIENCE = 4


def is_due(config: IslandConfig, tally: Tally, generation: int) -> bool:
    patience = config.settings.stop.patience
    is_awaited = patience is not None and generation % max(1, patience // CHECKS_IN_PATIENCE) == 0
    free = (
        FREE_STEPS // config.settings.islands.count if config.compiled and config.settings.generations else 0
    )
    return is_awaited or tally.validated <= SHARE * tally.steps + free


def challenge(
    config: IslandConfig, evaluators: Evaluators, leader: Leader | None, genomes: np.ndarray, in_full: bool
) -> tuple[Leader, int]:
    """The better of `leader` and the most promising of `genomes`, and the steps that it took to tell."""
    episodes = config.settings.validation.episodes
    first = -(-episodes // OPENING)
    values, steps = scoring.on_validation(config, evaluators, genomes, slice(first))
    standings = config.standings(values.mean(axis=1))
    best = standings.index(min(standings))
    if leader and not (in_full or standings[best] <= config.standings(leader.opening[None])[0]):
        return leader, steps
    genomes, opening, whole = take(genomes, [best]), values[best].mean(axis=0), values[best]
    if first < episodes:
        rest, more = scoring.on_validation(config, evaluators, genomes, slice(first, None))
        whole, steps = np.concatenate([whole, rest[0]]), steps + more
    challenger = Leader(genomes, whole.mean(axis=0), opening)
    if leader is None:
        return challenger, steps
    held, new = config.standings(np.array([leader.means, challenger.means]))
    return challenger if new < held else leader, steps
