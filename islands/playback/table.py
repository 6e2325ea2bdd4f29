"""An episode's turns as a table."""

from typing import Any

import pyarrow as pa

from islands.evaluators.spaces import Spaces
from islands.playback.witness import Turn

#: The column with the features of every candidate. It is the only one that is not flat.
OFFERED = "offered"


def as_table(turns: list[Turn], spaces: Spaces, senses: bool = True) -> tuple[pa.Table, list[str]]:
    """A row for each turn, and the names of the columns that hold its decision and reward.

    `senses` is False for a baseline that looks inside the environment instead.
    """
    whole, real, text = pa.int64(), pa.float64(), pa.string()
    first: dict[str, Any] = {"turn": pa.array(range(len(turns)), whole)}
    if spaces.agents > 1:
        first["agent"] = pa.array([turn.agent for turn in turns], whole)
    seen = [
        (name, pa.array([labels[turn.judgments[at]] for turn in turns], text))
        for at, (name, labels) in enumerate(spaces.own.items() if senses else ())
    ] + [
        (name, pa.array([turn.measurements[at] for turn in turns], real))
        for at, name in enumerate(spaces.measurements if senses else ())
    ]
    offer: dict[str, Any] = {}
    last: dict[str, Any] = {}
    numbers = [
        (output.name, pa.array([turn.action[at] for turn in turns], whole if output.whole else real))
        for at, output in enumerate(spaces.outputs)
    ]
    if spaces.features:
        offers: list[Any] = [turn.candidates for turn in turns]
        offer["candidates"] = pa.array(map(len, offers), whole)
        offer[OFFERED] = pa.array(offers, pa.list_(pa.list_(real)))
        last["choice"] = pa.array([turn.action for turn in turns], whole)
        numbers = [
            (name, pa.array([one[turn.action][at] for one, turn in zip(offers, turns, strict=True)], real))
            for at, name in enumerate(spaces.features)
        ]
    elif spaces.actions:
        if spaces.masked:
            masks = (zip(spaces.actions, turn.allowed or (), strict=False) for turn in turns)
            offer["allowed"] = pa.array([", ".join(name for name, on in mask if on) for mask in masks], text)
        last["action"] = pa.array([spaces.actions[turn.action] for turn in turns], text)
    taken = {*first, *offer, *last, OFFERED, "reward"}
    before = first | _apart(seen, taken, "observed") | offer
    after = last | _apart(numbers, taken, "decided")
    after["reward"] = pa.array([turn.reward for turn in turns], real)
    return pa.table(before | after), [name for name in after if name not in spaces.features]


def flat(table: pa.Table) -> pa.Table:
    return table.select([name for name in table.column_names if name != OFFERED])


def _apart(columns: list[tuple[str, Any]], taken: set[str], what: str) -> dict[str, Any]:
    """A user's name that is already a column's says what it is."""
    named = {}
    for name, column in columns:
        while name in taken:
            name = f"{name} ({what})"
        taken.add(name)
        named[name] = column
    return named
