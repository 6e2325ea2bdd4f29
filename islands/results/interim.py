"""The results of a run that has not ended. They are one file, so a reader never mixes two moments."""

import json
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from islands.cluster.state import State
from islands.evaluators.errors import InputError
from islands.evolution.plan import Plan
from islands.results.findings import Champion, Findings
from islands.results.folder import SUMMARY
from islands.search.nsga2 import best_front
from islands.search.population import SIZE
from islands.storage.files import to_json, write_atomically

INTERIM = "so-far.zip"


def findings_so_far(plan: Plan, state: State) -> Findings:
    """From what the islands have validated already. It plays nothing, and leaves the rules out."""
    findings, names = Findings(state.pool[:0]), list(plan.goal.directions)
    leaders = [
        _member(plan, island, leader.genomes, dict(zip(names, leader.means.tolist(), strict=True)))
        for island, leader in enumerate(state.leaders)
        if leader
    ]
    if not leaders:
        return findings
    leaders.sort(key=lambda one: one.validation[SIZE])
    standings = plan.configs[0].standings(_means(leaders, names))
    findings.champion = leaders[standings.index(min(standings))]
    if len(plan.goal.names) > 1:
        members = leaders + _archived(plan, state)
        sizes = np.array([one.validation[SIZE] for one in members])
        ranked = plan.goal.population(np.arange(len(members)), _means(members, names), sizes=sizes)
        front = best_front(ranked, plan.settings.archive.size)
        findings.front = [members[at] for at in front[np.argsort(ranked.costs[front, 0], kind="stable")]]
    return findings


def _archived(plan: Plan, state: State) -> list[Champion]:
    """An archive keeps only the constraint and the objectives that are pursued."""
    goal, members = plan.goal, []
    for island, snapshot in enumerate(state.snapshots):
        if (archive := snapshot.archive) and plan.configs[island].goal.names == goal.names:
            for at, costs in enumerate(np.column_stack([archive.violation, archive.costs]).tolist()):
                pairs = zip((goal.constraint, *goal.names), costs, strict=True)
                means = {name: goal.sign(name) * cost for name, cost in pairs if name}
                members.append(_member(plan, island, archive.genomes[at : at + 1], means))
    return members


def _member(plan: Plan, island: int, genomes: np.ndarray, means: dict[str, float]) -> Champion:
    size = int(plan.configs[island].representation.sizes(genomes)[0])
    unknown = dict.fromkeys([SIZE, *plan.goal.directions], np.nan)
    return Champion(island, genomes, unknown | means | {SIZE: size})


def _means(members: list[Champion], names: list[str]) -> np.ndarray:
    return np.array([[one.validation[name] for name in names] for one in members])


def write_interim(folder: Path, summary: dict[str, Any], files: dict[str, bytes]) -> None:
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, file in (files | {SUMMARY: to_json(summary).encode()}).items():
            archive.writestr(name, file)
    write_atomically(folder / INTERIM, content.getvalue())


def read_interim(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]] | None:
    """Its summary and its other files, or None where there is none."""
    try:
        with ZipFile(BytesIO((folder / INTERIM).read_bytes())) as archive:
            if any(member.compress_type or member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError("it is compressed or encrypted")  # and so could be of any size
            files = {name: archive.read(name) for name in archive.namelist()}
        return dict(json.loads(files.pop(SUMMARY))), files
    except FileNotFoundError:
        return None
    except (
        BadZipFile,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        NotImplementedError,
        RecursionError,
    ) as error:
        raise InputError(f"{folder / INTERIM} is damaged: {error}") from None
