"""A stored run. Reading one runs no code: it is all Parquet and JSON."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from evaluators.errors import InputError
from islands.evolution import records
from islands.evolution.representation import Representation, representation_of
from islands.runs.findings import Champion, Findings
from islands.runs.folder import read_description, read_json, read_senses, read_settings
from islands.runs.rule_tables import books_from_table, pool_from_table
from islands.settings.load import for_island


class _Test(BaseModel):
    mean: float | None
    interval: tuple[float | None, float | None]
    episodes: int
    objectives: dict[str, float | None]


class _Summary(BaseModel):
    """What every summary has, whatever the run's status."""

    status: Literal["finished", "interrupted", "failed"]
    generations: int
    agent_steps: int
    score: str
    notes: list[str]
    seconds: dict[str, float]
    test: dict[str, _Test]


class Run:
    """`summary` is summary.json. The other results are Arrow tables, read when first used."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.description = read_description(self.folder)
        self.settings, self.senses = read_settings(self.folder), read_senses(self.description)
        self.summary: dict[str, Any] = read_json(self.folder / "summary.json")
        try:
            _Summary.model_validate(self.summary)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"{self.folder / 'summary.json'} is damaged: {where}: {first['msg']}") from None

    def __repr__(self) -> str:
        return (
            f"Run({str(self.folder)!r}, {self.summary['status']}, {self.summary['generations']} generations)"
        )

    @cached_property
    def history(self) -> pa.Table:
        return self._table("history")

    @cached_property
    def migrations(self) -> pa.Table:
        return self._table("migrations")

    @cached_property
    def rules(self) -> pa.Table:
        return self._table("rules")

    @cached_property
    def tuned(self) -> pa.Table:
        """The rules of `rules-tuned` and `rules-compact`."""
        return self._table("tuned")

    @cached_property
    def tuning(self) -> pa.Table:
        """Each round of tuning: how many rules there were, and their mean first objective."""
        return self._table("tuning")

    @cached_property
    def tests(self) -> pa.Table:
        """Every controller's objectives on every test episode."""
        return self._table("tests")

    @cached_property
    def front(self) -> pa.Table:
        """The front's validation scores. Row N is the controller `front-N`."""
        return pa.Table.from_pylist([{"island": one.island, **one.validation} for one in self.findings.front])

    @cached_property
    def findings(self) -> Findings:
        stored = read_json(self._result("champions.json"))
        try:
            champion = stored["champion"] and self._champion(stored["champion"])
            pool, books = pool_from_table(self.rules, self.senses), books_from_table(self.tuned, self.senses)
            return Findings(pool, champion, list(map(self._champion, stored["front"])), stored["c"], books)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the results in {self.folder} are damaged: {error}") from None

    def representation(self, champion: Champion) -> Representation:
        return representation_of(for_island(self.settings, champion.island), self.senses)

    def migration_log(self) -> np.ndarray:
        log = np.zeros(len(self.migrations), records.MIGRATION)
        for name in ("source", "target", "sent", "arrived"):
            log[name] = self.migrations[name].fill_null(-1)
        log["fate"] = pc.index_in(self.migrations["fate"], pa.array(records.FATES))
        return log

    def _champion(self, stored: dict[str, Any]) -> Champion:
        scores = {name: np.nan if value is None else value for name, value in stored["validation"].items()}
        champion = Champion(range(self.settings.islands.count).index(stored["island"]), np.zeros(0), scores)
        representation = self.representation(champion)
        genomes = np.zeros(1, representation.dtype)
        for name in representation.dtype.names or ():
            genomes[name][0] = stored["genome"][name]
        representation.check(genomes)
        return champion._replace(genomes=genomes)

    def _table(self, name: str) -> pa.Table:
        path = self._result(f"{name}.parquet")
        try:
            return pq.ParquetFile(path).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def _result(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise InputError(
                f"{self.folder} has no {name} yet; `islands resume {self.folder}` finishes the run"
            )
        return self.folder / name
