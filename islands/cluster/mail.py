"""The islands' mailboxes, and the rules for when a parcel is taken out.

They live in the driver, so a checkpoint holds them and a lost island loses nothing.
"""

import math
from collections import defaultdict

from islands.cluster.state import State
from islands.evolution import records
from islands.evolution.plan import Plan
from islands.evolution.records import Parcel


class Mail:
    """`async`: an island takes whatever has come, and never waits. A full mailbox drops its oldest."""

    def __init__(self, plan: Plan, state: State) -> None:
        self.plan, self.state = plan, state
        self.capacity = plan.settings.migration.mailbox  # parcels from each neighbour

    def send(self, parcel: Parcel, targets: list[int]) -> None:
        for target in targets:
            box = self.state.mailboxes[target]
            box.append(parcel)
            if (dropped := self.overflow(target, parcel)) is not None:
                box[:] = [other for other in box if other is not dropped]
                self.state.migrations.append(dropped.log(target, records.OVERFLOWED))

    def deliver(self, island: int, until: int) -> int:
        """Log the island's intakes up to `until`, as far as they are known. Returns how far that is."""
        start, intakes = self.state.reached[island], self.state.intakes[island]
        if self.is_held_back(island):
            return start
        for generation in range(start, until):
            if generation in intakes:  # logged for a call that was lost
                continue
            parcels = self.due(island, generation)
            if parcels is None:
                return generation
            if parcels:
                intakes[generation] = sorted(parcels, key=lambda parcel: parcel[:2])
                taken = set(map(id, parcels))
                self.state.mailboxes[island] = [p for p in self.state.mailboxes[island] if id(p) not in taken]
        return until

    def due(self, island: int, generation: int) -> list[Parcel] | None:
        """What the island takes in at that generation, or None if it must wait to know."""
        return self.state.mailboxes[island]

    def overflow(self, target: int, parcel: Parcel) -> Parcel | None:
        same = self.waiting(parcel.source, target)
        return same[0] if len(same) > self.capacity else None

    def is_held_back(self, island: int) -> bool:
        return False

    def begin_leg(self, islands: list[int]) -> None:
        """These islands have just been given room to go on."""

    def waiting(self, source: int, target: int) -> list[Parcel]:
        return [parcel for parcel in self.state.mailboxes[target] if parcel.source == source]


class LaggedMail(Mail):
    """A parcel is taken in `lag` generations after it was sent. A full mailbox holds the sender back."""

    def __init__(self, plan: Plan, state: State, lag: int) -> None:
        super().__init__(plan, state)
        self.lag = lag
        self.sources: dict[int, list[int]] = defaultdict(list)
        for source, targets in enumerate(plan.destinations):
            for target in targets:
                self.sources[target].append(source)

    def due(self, island: int, generation: int) -> list[Parcel] | None:
        sent = generation - self.lag
        for source in self.sources[island]:
            if self.state.reached[source] <= sent and self.plan.configs[source].sends_after(sent):
                return None
        return [parcel for parcel in self.state.mailboxes[island] if parcel.sent <= sent]

    def overflow(self, target: int, parcel: Parcel) -> Parcel | None:
        return None

    def is_held_back(self, island: int) -> bool:
        on_their_way = math.ceil(self.lag / self.plan.configs[island].settings.migration.interval)
        reached = self.state.reached
        return any(
            reached[target] < reached[island]  # so the slowest island always moves
            and len(self.waiting(island, target)) >= self.capacity + on_their_way
            for target in self.plan.destinations[island]
        )


class LegMail(Mail):
    """Under a budget each island has its own pace, so parcels wait until all meet, at the next leg."""

    def begin_leg(self, islands: list[int]) -> None:
        for island in islands:
            if parcels := self.state.mailboxes[island]:
                self.state.intakes[island][self.state.reached[island]] = sorted(parcels, key=lambda p: p[:2])
                self.state.mailboxes[island] = []

    def due(self, island: int, generation: int) -> list[Parcel] | None:
        return []


class ScriptedMail(Mail):
    """Repeats the deliveries of another run's migration log."""

    def __init__(self, plan: Plan, state: State) -> None:
        super().__init__(plan, state)
        assert state.script is not None
        self.deliveries: dict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
        self.dropped = set()
        for target, arrived, sent, source, fate in state.script[
            ["target", "arrived", "sent", "source", "fate"]
        ].tolist():
            if fate == records.OVERFLOWED:
                self.dropped.add((target, sent, source))
            self.deliveries[target, arrived].add((sent, source))

    def due(self, island: int, generation: int) -> list[Parcel] | None:
        wanted = self.deliveries.get((island, generation), set())
        parcels = [parcel for parcel in self.state.mailboxes[island] if parcel[:2] in wanted]
        return parcels if len(parcels) == len(wanted) else None

    def overflow(self, target: int, parcel: Parcel) -> Parcel | None:
        return parcel if (target, *parcel[:2]) in self.dropped else None


def mail_for(plan: Plan, state: State, one_process: bool) -> Mail:
    migration = plan.settings.migration
    if state.script is not None:
        return ScriptedMail(plan, state)
    if plan.is_paced and (one_process or migration.mode == "lagged"):
        return LegMail(plan, state)
    if migration.mode == "lagged":
        return LaggedMail(plan, state, migration.lag)
    # In one process the islands take turns. Fixed turns cost nothing, and make the run repeatable.
    return LaggedMail(plan, state, 1) if one_process else Mail(plan, state)
