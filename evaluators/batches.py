"""What is sent to evaluators, and what comes back."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from islands.evaluators.controller import Controller

# About 0.1 s of compiled work: an island with a long generation takes turns with the others.
BATCH_TURNS = 4_000_000
NO_CALL_TURNS = 150_000  # an island plays fewer in less time than a call for half of them takes


@dataclass(frozen=True)
class Batch:
    """Individuals to play. Playing it again, anywhere, gives the same scores."""

    controller: Controller
    worlds: NDArray[np.uint64]  # the episodes' keys: [episode], or [individual, episode]
    rng_keys: NDArray[np.uint64]  # the controller's keys: [individual, episode]
    stage: int = 0  # among `environment.STAGES`


@dataclass(frozen=True)
class Scores:
    objectives: NDArray[np.float64]  # [individual, episode, objective]
    turns: NDArray[np.int64]  # [individual, episode]: agent-steps
    faulty: NDArray[np.bool_]  # [individual, episode]
    result: Any  # from `Controller.result`
    seconds: float  # of CPU time, in the episode loop


class Evaluators(Protocol):
    """Whatever plays batches: an arena in this process, or evaluator actors."""

    @property
    def count(self) -> int:
        """How many batches it can play at once."""

    @property
    def local(self) -> "Evaluators | None":
        """Beside actors: what plays a batch in the caller's process, where that may be done."""

    def play_all(self, batches: Iterable[Batch]) -> list[Scores]: ...


def split(count: int, turns_each: float, evaluators: Evaluators) -> list[slice]:
    """Cut `count` individuals or episodes into batches. How they are cut never changes a score."""
    if evaluators.local and count * turns_each < NO_CALL_TURNS:
        return [slice(0, count)] * (count > 0)
    rounds = int(count * turns_each / BATCH_TURNS / evaluators.count) + 1
    edges = np.linspace(0, count, min(count, rounds * evaluators.count) + 1).astype(int).tolist()
    return [slice(low, high) for low, high in pairwise(edges)]
