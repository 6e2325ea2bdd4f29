"""All that the driver knows of a run. It is plain data, and a checkpoint is exactly this."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.evolution import records
from islands.evolution.pacing import LEG, LEGS
from islands.evolution.records import Intakes, Leader, Parcel, Snapshot, Tally
from islands.programs.genomes import join
from islands.search.population import Population
from islands.settings.model import MAX_GENERATIONS


@dataclass
class State:
    #: Each island's last snapshot. With its intakes since, that gives the island as it is now.
    snapshots: list[Snapshot]
    intakes: list[Intakes]
    #: How many generations each island has reported, and how many it is to live.
    reached: list[int]
    goals: list[int]
    mailboxes: list[list[Parcel]]
    pool: np.ndarray
    history: list[np.ndarray] = field(default_factory=lambda: [np.zeros(0, records.HISTORY)])
    migrations: list[np.ndarray] = field(default_factory=lambda: [np.zeros(0, records.MIGRATION)])
    #: The migration log that a replay follows.
    script: np.ndarray | None = None
    #: How far the tuning of rules has come.
    tuning: dict[str, Any] | None = None
    seconds: float = 0.0
    #: As each island last reported them.
    tallies: list[Tally] = field(default_factory=list)
    leaders: list[Leader | None] = field(default_factory=list)
    checks: list[np.ndarray] = field(default_factory=lambda: [np.zeros(0, records.CHECK)])
    #: Where a budget sets the run's length: its legs, and the number of the one under way.
    legs: np.ndarray = field(default_factory=lambda: np.zeros(0, LEG))
    leg: int = -1

    def __post_init__(self) -> None:
        self.tallies = [Tally(*one) for one in self.tallies] or [Tally()] * len(self.reached)
        self.leaders = [one and Leader(*one) for one in self.leaders] or [None] * len(self.reached)

    @property
    def agent_steps(self) -> int:
        """The islands' own, with those on validation episodes."""
        return sum(tally.steps for tally in self.tallies)

    @property
    def done(self) -> float:
        """The share of its evolution that the run has lived."""
        if max(self.goals) < MAX_GENERATIONS:
            return sum(self.reached) / sum(self.goals)
        rows = self.in_leg(self.leg)
        left = rows["steps_to"].sum() - sum(self.tallies[island].steps for island in rows["island"])
        share = left / max(1, (rows["steps_to"] - rows["steps_from"]).sum())
        return float(rows["done"][0] - np.clip(share, 0, 1) / LEGS) if len(rows) else 0.0

    def in_leg(self, leg: int) -> np.ndarray:
        """The rows of the islands that run in it. The tuning of rules numbers its legs apart."""
        return self.legs[(self.legs["leg"] == leg) & (self.legs["island"] >= 0)]

    def whole_checks(self) -> np.ndarray:
        self.checks = [join(self.checks)]
        return self.checks[0]

    def whole_history(self) -> np.ndarray:
        self.history = [join(self.history)]
        return self.history[0][np.lexsort((self.history[0]["generation"], self.history[0]["island"]))]

    def whole_migrations(self) -> np.ndarray:
        """The log, with a row for each migrant that is still on its way."""
        waiting = [
            parcel.log(island, records.WAITING)
            for island, box in enumerate(self.mailboxes)
            for parcels in (box, *(p for at, p in self.intakes[island].items() if at >= self.reached[island]))
            for parcel in parcels
        ]
        rows = join([*self.migrations, *waiting])
        return rows[np.lexsort([rows[key] for key in ("migrant", "target", "source", "sent")])]

    def to_data(self) -> dict[str, Any]:
        self.history, self.migrations = [join(self.history)], [join(self.migrations)]
        self.whole_checks()
        return vars(self) | {"intakes": [list(intakes.items()) for intakes in self.intakes]}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "State":
        state = cls(**data)
        state.snapshots = list(map(_snapshot, data["snapshots"]))
        state.intakes = [
            {at: [Parcel(*p) for p in parcels] for at, parcels in own} for own in data["intakes"]
        ]
        state.mailboxes = [[Parcel(*parcel) for parcel in box] for box in data["mailboxes"]]
        state.history = list(map(_with_all_columns, state.history))
        return state


def _snapshot(stored: list[Any]) -> Snapshot:
    plain = Snapshot(*stored)
    return plain._replace(
        population=plain.population and Population(*plain.population),
        archive=plain.archive and Population(*plain.archive),
        tally=Tally(*plain.tally),
        leader=plain.leader and Leader(*plain.leader),
    )


def _with_all_columns(stored: np.ndarray) -> np.ndarray:
    """A history that was stored without `violation` has NaN there."""
    history = np.zeros(len(stored), records.HISTORY)
    history["violation"] = np.nan
    for name in stored.dtype.names or ():
        history[name] = stored[name]
    return history
