"""All that the driver knows of a run. It is plain data, and a checkpoint is exactly this."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.evolution import records
from islands.evolution.records import Intakes, Parcel, Snapshot
from islands.programs.genomes import join
from islands.search.population import Population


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
        return vars(self) | {"intakes": [list(intakes.items()) for intakes in self.intakes]}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "State":
        state = cls(**data)
        state.snapshots = [
            Snapshot(
                generation, population and Population(*population), archive and Population(*archive), *search
            )
            for generation, population, archive, *search in data["snapshots"]
        ]
        state.intakes = [
            {at: [Parcel(*p) for p in parcels] for at, parcels in own} for own in data["intakes"]
        ]
        state.mailboxes = [[Parcel(*parcel) for parcel in box] for box in data["mailboxes"]]
        state.history = list(map(_with_all_columns, state.history))
        return state


def _with_all_columns(stored: np.ndarray) -> np.ndarray:
    """A history that was stored without `violation` has NaN there."""
    history = np.zeros(len(stored), records.HISTORY)
    history["violation"] = np.nan
    for name in stored.dtype.names or ():
        history[name] = stored[name]
    return history
