"""Pools and tuned rules as Arrow tables, and back. A judgment that a rule does not ask is null."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import BAD, GOOD, ISLAND_BITS, NEVER, rule_dtype
from islands.rules.tuning.rulebook import MAX_CONTEXTS, Contexts, Rulebook

POOLS = {"good": GOOD, "bad": BAD}


def pool_to_table(pool: np.ndarray, spaces: Spaces) -> pa.Table:
    columns = _to_columns(*Codec(spaces).decode(pool["key"]), spaces)
    for name, which in POOLS.items():
        count, first = pool["count"][:, which], pool["first"][:, which]
        columns[f"{name}_count"] = count
        columns[f"{name}_fitness"] = pa.array(pool["fitness"][:, which], mask=count == 0)
        columns[f"{name}_generation"] = pa.array(first >> ISLAND_BITS, mask=count == 0)
        columns[f"{name}_island"] = pa.array(first & (1 << ISLAND_BITS) - 1, mask=count == 0)
    return pa.table(columns | {"fired": pool["fired"]})


def pool_from_table(table: pa.Table, spaces: Spaces) -> np.ndarray:
    codec = Codec(spaces)
    pool = np.zeros(len(table), rule_dtype(codec.words))
    pool["key"], pool["fired"] = codec.encode(*_from_columns(table, spaces)), table["fired"]
    for name, which in POOLS.items():
        first = pc.add(pc.shift_left(table[f"{name}_generation"], ISLAND_BITS), table[f"{name}_island"])
        pool["count"][:, which], pool["first"][:, which] = table[f"{name}_count"], first.fill_null(NEVER)
        pool["fitness"][:, which] = table[f"{name}_fitness"].fill_null(-np.inf)
    return pool


def books_to_table(books: dict[str, Rulebook], spaces: Spaces) -> pa.Table:
    empty = Rulebook(
        np.zeros((0, len(spaces.results)), np.int16), Contexts(1, 0), np.zeros((1, 0, 1), np.float32)
    )
    tables = []
    for name, book in (books or {"": empty}).items():
        slot, antecedent, action = np.nonzero(book.strengths)
        unchanged, earlier = zip(*book.contexts.slots(), strict=True)
        columns = {
            "controller": pa.repeat(name, len(slot)),
            "antecedent": antecedent,
            "unchanged": pa.array(unchanged, pa.int8()).take(slot),
            "earlier": pa.array(earlier, pa.list_(pa.int16())).take(slot),
            **_to_columns(book.antecedents[antecedent], action.astype(np.int16), spaces),
            "strength": book.strengths[slot, antecedent, action],
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)


def books_from_table(table: pa.Table, spaces: Spaces) -> dict[str, Rulebook]:
    books = {}
    for name in pc.unique(table["controller"]).to_pylist():
        rows = table.filter(pc.field("controller") == name)
        conditions, actions = _from_columns(rows, spaces)
        _, firsts, antecedents = np.unique(rows["antecedent"], return_index=True, return_inverse=True)
        pasts = list(zip(rows["unchanged"].to_pylist(), map(tuple, rows["earlier"].to_pylist()), strict=True))
        contexts = Contexts(len(spaces.actions), max(len(earlier) for _, earlier in pasts))
        if contexts.count > MAX_CONTEXTS:
            raise ValueError("a rule looks too far back")
        slots = {past: slot for slot, past in enumerate(contexts.slots())}
        strengths = np.zeros((len(slots), len(firsts), contexts.actions), np.float32)
        strengths[[slots[past] for past in pasts], antecedents, actions] = rows["strength"]
        books[name] = Rulebook(conditions[firsts], contexts, strengths)
    return books


def _to_columns(conditions: np.ndarray, actions: np.ndarray, spaces: Spaces) -> dict[str, Any]:
    pairs = zip(spaces.judgments, conditions.T, strict=True)
    asked = {f"if {name}": pa.array(results, mask=results == ABSENT) for (name, _), results in pairs}
    return asked | {"then": actions}


def _from_columns(table: pa.Table, spaces: Spaces) -> tuple[np.ndarray, np.ndarray]:
    columns = [table[f"if {name}"].fill_null(ABSENT).to_numpy() for name, _ in spaces.judgments]
    conditions, actions = np.array(columns).reshape(len(columns), len(table)).T, table["then"].to_numpy()
    known = (conditions >= ABSENT) & (conditions < spaces.results)
    if not known.all() or ((actions < 0) | (actions >= len(spaces.actions))).any():
        raise ValueError("a rule names a result or an action that the problem does not have")
    return conditions, actions
