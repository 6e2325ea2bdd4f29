"""The plain data that leaves an island. A checkpoint is made of the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from islands.search.population import Population

#: One row for each island and generation. Scores are the island's first objective, in training.
HISTORY = np.dtype(
    [
        ("island", np.int32),
        ("generation", np.int32),
        ("best", np.float64),
        ("mean", np.float64),
        ("worst", np.float64),
        ("violation", np.float64),  # the best individual's; it is feasible unless this is above 0
        ("best_size", np.int32),
        ("diversity", np.float64),  # the share of genes in which two individuals differ
        ("faulty", np.int32),  # individuals that overflowed or gave NaN
        ("arrivals", np.int32),
        ("evaluations", np.int32),
        ("agent_steps", np.int64),
        ("replayed_steps", np.int64),  # played again to extract rules
        ("seconds", np.float64),  # since the run's first generation began
    ]
)

#: One row for each migrant and destination.
MIGRATION = np.dtype(
    [
        ("source", np.int32),
        ("target", np.int32),
        ("sent", np.int32),
        ("arrived", np.int32),  # -1 if it never did
        ("migrant", np.int32),
        ("home_score", np.float64),
        ("arrival_score", np.float64),
        ("fate", np.int8),
    ]
)
FATES = ("joined", "outcompeted", "overflowed", "waiting")
JOINED, OUTCOMPETED, OVERFLOWED, WAITING = range(4)


#: One row for each time that an island checked its leaders. It tells of the island's best so far.
CHECK = np.dtype(
    [
        ("island", np.int32),
        ("generation", np.int32),
        ("agent_steps", np.int64),  # the island's own; the driver makes it the whole run's
        ("score", np.float64),  # on validation episodes
        ("violation", np.float64),
        ("size", np.int32),
        ("seconds", np.float64),
    ]
)


class Leader(NamedTuple):
    """An island's best program so far, with the means of all objectives on validation episodes."""

    genomes: np.ndarray  # of length 1
    means: np.ndarray
    opening: np.ndarray  # on the first few of them


class Tally(NamedTuple):
    """An island's agent-steps."""

    steps: int = 0  # in all
    last: int = 0  # in its last generation's training
    validated: int = 0  # on validation episodes


class Parcel(NamedTuple):
    """The migrants that one island sent after one generation, which together are its id."""

    sent: int
    source: int
    genomes: np.ndarray
    scores: np.ndarray

    def log(self, target: int, fate: int) -> np.ndarray:
        rows = np.zeros(len(self.genomes), MIGRATION)
        rows["source"], rows["target"], rows["sent"], rows["arrived"] = self.source, target, self.sent, -1
        rows["migrant"], rows["home_score"] = np.arange(len(rows)), self.scores
        rows["arrival_score"], rows["fate"] = np.nan, fate
        return rows


#: The parcels that an island takes in, by generation.
Intakes = dict[int, list[Parcel]]


class Snapshot(NamedTuple):
    """An island between two generations. Before the first, `population` is unscored founders, or None."""

    generation: int = 0
    population: Population | None = None
    archive: Population | None = None
    search: Sequence[tuple[str, Any]] = ()  # the items of the search's state
    tally: Tally = Tally()
    leader: Leader | None = None


class Report(NamedTuple):
    """What came of a stretch of generations."""

    history: np.ndarray
    migrations: np.ndarray
    parcels: list[Parcel]
    rules: list[np.ndarray]
    snapshot: Snapshot | None
    scoring_seconds: float  # of CPU time, in the episode loop
    tally: Tally
    checks: np.ndarray
    leader: Leader | None  # if it is new
