"""Which islands send migrants to which."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

from islands.evaluators.errors import InputError
from islands.evolution.config import IslandConfig
from islands.settings.model import MigrationSettings, Settings

Edges = Iterable[tuple[int, int]]


def ring(count: int) -> Edges:
    return ((at, (at + 1) % count) for at in range(count))


def torus(count: int) -> Edges:
    """The squarest grid that `count` fills, wrapped both ways."""
    rows = max(side for side in range(1, math.isqrt(count) + 1) if count % side == 0)
    columns = count // rows
    for at in range(count):
        row, column = divmod(at, columns)
        for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            yield at, (row + down) % rows * columns + (column + right) % columns


def star(count: int) -> Edges:
    return (edge for at in range(1, count) for edge in ((0, at), (at, 0)))


def complete(count: int) -> Edges:
    return ((one, other) for one in range(count) for other in range(count))


SHAPES = {"ring": ring, "torus": torus, "star": star, "complete": complete}


def destinations(migration: MigrationSettings, kinds: Sequence[Hashable]) -> list[list[int]]:
    """Each island's destinations. Islands of one kind form a topology of their own."""
    targets: list[set[int]] = [set() for _ in kinds]
    for source, target in migration.edges:
        if kinds[source] != kinds[target]:
            raise InputError(
                f"migration.edges: islands {source} and {target} hold different kinds of program"
            )
        targets[source].add(target)
    for kind in set(kinds) if migration.topology in SHAPES else ():
        group = [island for island, own in enumerate(kinds) if own == kind]
        for source, target in SHAPES[migration.topology](len(group)):
            targets[group[source]].add(group[target])
    return [sorted(own - {island}) if migration.mode != "none" else [] for island, own in enumerate(targets)]


def idle_migration(
    settings: Settings, configs: Sequence[IslandConfig], targets: list[list[int]]
) -> Iterator[str]:
    """Notes on islands whose migrants can never arrive, though the settings ask for migration."""
    migration, alone, late = settings.migration, [], []
    if migration.mode == "none" or len(configs) == 1:
        return
    lag = migration.lag if migration.mode == "lagged" else 1
    for island, config in enumerate(configs):
        own = config.settings.migration
        if own.count and not (targets[island] or settings.islands.race) and migration.topology in SHAPES:
            alone.append(island)
        elif own.count and targets[island] and own.interval + lag > (settings.generations or math.inf):
            late.append(island)
    for islands, why in (
        (alone, "no other island has programs of the same representation, limits and operators"),
        (
            late,
            f"after migration.interval, none would arrive within {settings.generations or 0:,} generations",
        ),
    ):
        if islands:
            listed = ", ".join(map(str, islands[:8])) + ", ..." * (len(islands) > 8)
            yield f"No migrant can move from island{'s' * (len(islands) > 1)} {listed}: {why}."
