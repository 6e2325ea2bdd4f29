"""Writes a run's results into its folder, as Parquet and JSON."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from islands.cluster.state import State
from islands.evolution import records
from islands.evolution.pacing import LEG
from islands.evolution.plan import Plan
from islands.results.findings import Champion, Findings
from islands.results.held_out import validation_entry
from islands.results.rule_tables import books_to_table, pool_to_table
from islands.results.tables import as_parquet
from islands.search.population import SIZE
from islands.storage.files import to_json, write_atomically
from islands.views.stored import record


def write_results(
    folder: Path, plan: Plan, state: State, findings: Findings, tests: dict[str, np.ndarray]
) -> None:
    for name, content in result_files(plan, state, findings, tests).items():
        write_atomically(folder / name, content)


def result_files(
    plan: Plan, state: State, findings: Findings, tests: dict[str, np.ndarray]
) -> dict[str, bytes]:
    history, log = state.whole_history(), state.whole_migrations()
    migrations = {name: log[name] for name in records.MIGRATION.names or ()} | {
        "arrived": pa.array(log["arrived"], mask=log["arrived"] < 0),
        "arrival_score": pa.array(log["arrival_score"], mask=log["arrived"] < 0),
        "fate": pa.array(records.FATES).take(log["fate"]),
    }
    curve = np.array(state.tuning["curve"] if state.tuning else []).reshape(-1, 2)
    rounds = {"round": np.arange(len(curve)), "rules": curve[:, 0].astype(np.int64), "score": curve[:, 1]}
    tables = {
        "history": {name: history[name] for name in records.HISTORY.names or ()},
        "migrations": migrations,
        "rules": pool_to_table(findings.pool, plan.spaces),
        "tuned": books_to_table(findings.books, plan.spaces),
        "tuning": rounds,
        "tests": _test_columns(tests, list(plan.goal.directions)),
        "validation": _validation_columns(plan, state, findings.champion),
        "race": _race_columns(plan, state.legs),
    }
    champions = {
        "champion": findings.champion and _champion(findings.champion, plan),
        "front": [_champion(member, plan) for member in findings.front],
        "sizes": [_champion(member, plan) for member in findings.sizes],
        "c": findings.c,
    }
    files = {f"{name}.parquet": as_parquet(columns) for name, columns in tables.items()}
    return files | {"champions.json": to_json(champions).encode() + b"\n"}


def champion_entry(plan: Plan, findings: Findings) -> dict[str, Any]:
    """For the summary's `validation`."""
    if not findings.champion:
        return {}
    means = np.array([findings.champion.validation[name] for name in plan.goal.directions])
    return {"champion": validation_entry(plan, means)}


def _validation_columns(plan: Plan, state: State, champion: Champion | None) -> dict[str, Any]:
    """The islands' checks, then the closing one that picked the champion."""
    rows = state.whole_checks()
    if champion:
        island, scores = champion.island, champion.validation
        means = np.array([[scores[name] for name in plan.goal.directions]])
        [(violation, _)] = plan.configs[island].standings(means)
        when = island, state.reached[island] - 1, state.agent_steps
        last = *when, scores[plan.score], violation, scores[SIZE], state.seconds
        rows = np.concatenate([rows, np.array([last], records.CHECK)])
    return {name: rows[name] for name in records.CHECK.names or ()}


def _race_columns(plan: Plan, legs: np.ndarray) -> dict[str, Any]:
    names = pa.array([*plan.entrants, "tuning rules"]).take(legs["island"] % (len(plan.configs) + 1))
    last = dict(legs[legs["island"] >= 0][["island", "leg"]].tolist())
    ends = np.array([last.get(island, -1) for island in legs["island"]], int)
    stopped = (legs["leg"] == ends) & (ends < max(last.values(), default=0))
    return {name: legs[name] for name in LEG.names or ()} | {"entrant": names, "stopped": stopped}


def _test_columns(tests: dict[str, np.ndarray], objectives: list[str]) -> dict[str, Any]:
    values = np.concatenate([np.zeros((0, len(objectives))), *tests.values()])
    return {
        "controller": pa.array([name for name, rows in tests.items() for _ in rows], pa.string()),
        "episode": pa.array([episode for rows in tests.values() for episode in range(len(rows))], pa.int32()),
        **dict(zip(objectives, values.T, strict=True)),
    }


def _champion(champion: Champion, plan: Plan) -> dict[str, Any]:
    genome, representation, own = champion.genomes[0], plan.configs[champion.island].representation, {}
    if representation.has_users_code:
        np.save(file := BytesIO(), champion.genomes)
        own = {
            "record": b64encode(file.getvalue()).decode(),
            "view": record(representation.view(champion.genomes)),
        }
    return own | {
        "island": champion.island,
        "representation": plan.configs[champion.island].settings.representation,
        "validation": champion.validation,
        "genome": {name: genome[name].tolist() for name in genome.dtype.names},
    }


def digest(state: State, findings: Findings) -> str:
    """A hash of what evolved, without timings or the seed."""
    history = state.whole_history()
    champions = [one.genomes for one in (findings.champion, *findings.front) if one]
    timeless = [history[name] for name in records.HISTORY.names or () if name not in ("seconds", "violation")]
    books = [book.original or (book.antecedents, book.strengths) for book in findings.books.values()]
    total = hashlib.sha256()
    for array in _arrays([[one[:4] for one in state.snapshots], findings.pool, books, champions, timeless]):
        total.update(array.tobytes())
    return total.hexdigest()


def _arrays(item: Any) -> Iterator[np.ndarray]:
    """Field by field, so that padding never counts."""
    if isinstance(item, list | tuple):
        for part in item:
            yield from _arrays(part)
    elif isinstance(item, np.ndarray):
        yield from _arrays([item[name] for name in item.dtype.names]) if item.dtype.names else [item]
