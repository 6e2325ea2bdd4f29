"""Keyed randomness: every number follows from what it is for, never from who draws it or when."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from islands.evaluators.intrinsics import u64


class Stream(IntEnum):
    """Separate streams, so that nothing is chosen on the episodes that test it."""

    TRAINING = 1
    VALIDATION = 2
    TEST = 3
    TUNING = 4
    BREEDING = 5
    CONTROLLER = 6
    SAMPLING = 7

    @property
    def stage(self) -> int:
        """Among `environment.STAGES`."""
        return {Stream.VALIDATION: 1, Stream.TEST: 2}.get(self, 0)


def keys(*parts: ArrayLike) -> NDArray[np.uint64]:
    """One 64-bit key for each combination of `parts`, which broadcast. The mixer is SplitMix64's."""
    key = np.zeros(1, np.uint64)
    for part in parts:
        key = (key ^ np.asarray(part, np.uint64)) + 0x9E3779B97F4A7C15
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9
        key = (key ^ key >> 27) * 0x94D049BB133111EB
        key ^= key >> 31
    return key


def generator(*parts: int) -> np.random.Generator:
    """A numpy generator that depends on `parts` alone."""
    return np.random.default_rng([int(part) for part in parts])


def draw(holder: Any) -> Any:
    """32 random bits from the holder's odd 64-bit state (a multiplicative congruential generator)."""
    state = u64(u64(holder._islands_rng_state) * u64(0xF1357AEA2E62A9C5))
    holder._islands_rng_state = state
    return state >> u64(32)


def below(holder: Any, count: Any) -> int:
    """A random integer from 0 to `count` - 1."""
    return int(np.int64(draw(holder) * u64(count) >> u64(32)))


def uniform(holder: Any) -> float:
    """A random number from 0 up to, but not including, 1."""
    return np.int64(draw(holder)) / 4294967296.0  # type: ignore[return-value]


def common_episodes(seed: int, stream: Stream, episodes: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same worlds and the same luck for everybody, so that only the controllers differ."""
    worlds = keys(seed, stream, np.arange(episodes))
    return worlds, np.broadcast_to(keys(worlds, Stream.CONTROLLER), (count, episodes))
