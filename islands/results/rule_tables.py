"""Pools and tuned rules as Arrow tables, and back. A judgment that a rule does not ask is null."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.spaces import Spaces
from islands.results.format_1_rules import book_from_rows
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import BAD, GOOD, ISLAND_BITS, NEVER, rule_dtype
from islands.rules.tuning.memory import ACTION, MAX_STEPS, UNCHANGED, Fact, Memory
from islands.rules.tuning.rulebook import Rulebook

POOLS = {"good": GOOD, "bad": BAD}
NONE_YET = -1  # stored for an action from before the first step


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
    nothing = np.zeros((0, len(spaces.results)), np.int16)
    empty = Rulebook(Memory(spaces), nothing, np.zeros((0, 1), np.float32), nothing)
    tables = []
    for name, book in (books or {"": empty}).items():
        stored = book.strengths != 0
        stored[:1, 0] |= not book.size  # a controller without rules needs a row too
        antecedent, action = np.nonzero(stored)
        conditions, judgments = book.antecedents[antecedent], len(spaces.results)
        columns = {
            "controller": pa.repeat(name, len(action)),
            "antecedent": antecedent,
            "root": pa.ListArray.from_arrays(
                judgments * np.arange(len(action) + 1), book.roots[antecedent].ravel()
            ),
            **_to_columns(conditions[:, :judgments], action.astype(np.int16), spaces),
            "strength": book.strengths[antecedent, action],
        }
        for at, heading in _headings(book.memory).items():
            values = np.where(conditions[:, at] == book.memory.blank[at], NONE_YET, conditions[:, at])
            columns[heading] = pa.array(values, mask=conditions[:, at] == ABSENT)
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)


def books_from_table(table: pa.Table, spaces: Spaces) -> dict[str, Rulebook]:
    if not len(table):  # as in every run without judgments
        return {}
    steps, observations = (
        sum(_heading(spaces, Fact(ago + 1, about)) in table.column_names for ago in range(MAX_STEPS))
        for about in (ACTION, 0)
    )
    books, memory = {}, Memory(spaces, steps, observations)
    for name in pc.unique(table["controller"]).to_pylist():
        rows = table.filter(pc.field("controller") == name)
        conditions, actions = _from_columns(rows, spaces)
        if "earlier" in table.column_names:
            books[name] = book_from_rows(spaces, rows, conditions, actions)
            continue
        _, firsts, antecedent = np.unique(rows["antecedent"], return_index=True, return_inverse=True)
        strengths = np.zeros((len(firsts), len(spaces.actions)), np.float32)
        strengths[antecedent, actions] = rows["strength"]
        rows, antecedents = rows.take(firsts), memory.widened(conditions[firsts])
        for at, heading in _headings(memory).items():
            values = pc.if_else(pc.equal(rows[heading], NONE_YET), int(memory.blank[at]), rows[heading])
            antecedents[:, at] = values.cast(pa.int16()).fill_null(ABSENT)
        roots = np.array(rows["root"].to_pylist(), np.int16)
        Memory(spaces).check(roots)
        books[name] = Rulebook(memory, antecedents, strengths, roots)
    return books


def _headings(memory: Memory) -> dict[int, str]:
    """Those of the facts about earlier steps, by position."""
    return {at: _heading(memory.spaces, fact) for at, fact in enumerate(memory.facts) if fact.ago}


def _heading(spaces: Spaces, fact: Fact) -> str:
    what = {ACTION: "did", UNCHANGED: "unchanged"}.get(fact.about) or f"if {spaces.judgments[fact.about][0]}"
    return f"{fact.ago} ago {what}"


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
