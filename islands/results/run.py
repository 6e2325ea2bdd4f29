"""A stored run. Reading one runs no code: it is all Parquet and JSON."""

import json
from base64 import b64decode
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ValidationError

from islands.cluster.watcher import log
from islands.evaluators.errors import InputError
from islands.evolution import records
from islands.evolution.pacing import LEG
from islands.programs import representation_of
from islands.programs.representation import Representation
from islands.results.curve import best_so_far
from islands.results.extension import is_pending, results_of
from islands.results.findings import Champion, Findings
from islands.results.folder import SUMMARY, read_description, read_settings, read_spaces, resume_command
from islands.results.interim import read_interim
from islands.results.rule_tables import books_from_table, pool_from_table
from islands.results.tables import as_records, stored_table
from islands.settings.load import for_island
from islands.storage.files import read_json
from islands.storage.places import named
from islands.storage.storage import Storage, Stored

TABLES = ("history", "migrations", "rules", "tuned", "tuning", "tests", "validation", "race")
RESULTS = ("champions.json", *(f"{name}.parquet" for name in TABLES))


class _Test(BaseModel):
    mean: float | None
    interval: tuple[float | None, float | None]
    episodes: int
    objectives: dict[str, float | None]


class _Validated(BaseModel):
    mean: float | None
    violation: float | None


class _Summary(BaseModel):
    """What every summary has, whatever the run's status."""

    status: Literal["finished", "interrupted", "failed"]
    generations: int
    agent_steps: int
    score: str
    notes: list[str]
    seconds: dict[str, float]
    test: dict[str, _Test]
    validation: dict[str, _Validated] = {}


class Run(Stored):
    """`summary` is summary.json. The other results are Arrow tables. All stay as they were first read."""

    history = stored_table("history")
    migrations = stored_table("migrations")
    rules = stored_table("rules")
    tuned = stored_table("tuned")  #: the rules of `rules-tuned` and `rules-compact`
    tuning = stored_table("tuning")  #: for each round, how many rules there were, and their mean score
    tests = stored_table("tests")  #: every controller's objectives on every test episode
    validation = stored_table("validation", records.CHECK)  #: each island's best so far, as it was checked
    race = stored_table("race", LEG)  #: for each leg of a budget, what each island was allowed and scored

    def __init__(self, folder: str | Path | Storage, inner: Path | None = None) -> None:
        super().__init__(folder, inner)
        while not self._read():
            pass
        #: Whether an unfinished extension waits to be resumed.
        self.pending = is_pending(self.folder)
        try:
            _Summary.model_validate(self.summary)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"{self.folder / 'summary.json'} is damaged: {where}: {first['msg']}") from None
        if self.pending:
            log.warning(
                f"These are the finished results of {named(self.folder)}. "
                f"An extension is pending; to go on with it: {resume_command(self.folder)}"
            )

    def __repr__(self) -> str:
        return f"Run({named(self.folder)!r}, {self.status}, {self.summary['generations']} generations)"

    def _repr_html_(self) -> str:
        from islands.results.html import of_run

        return of_run(self)

    @property
    def status(self) -> str:
        """The summary's, but `unfinished` for a run that is under way or was killed: they look the same."""
        status = self.summary["status"]
        return "unfinished" if self.is_interim and status == "interrupted" else status

    @property
    def baselines(self) -> dict[str, float]:
        """Their scores on validation episodes."""
        entries = self.summary.get("validation", {}).items()
        return {name: float(np.float64(entry["mean"])) for name, entry in entries if entry.get("baseline")}

    @cached_property
    def curve(self) -> pa.Table:
        """The rows of `validation` that beat all before them."""
        rows = self.curve_rows()
        return pa.table({name: rows[name] for name in records.CHECK.names or ()})

    def curve_rows(self) -> np.ndarray:
        direction = self.description["objectives"][self.summary["score"]]
        return best_so_far(as_records(self.validation, records.CHECK), direction)

    @cached_property
    def front(self) -> pa.Table:
        """The front's validation scores. Row N is the controller `front-N`."""
        return pa.Table.from_pylist([{"island": one.island, **one.validation} for one in self.findings.front])

    @cached_property
    def sizes(self) -> pa.Table:
        """The validation scores of each program that beats all smaller ones: the controllers `size-N`."""
        return pa.Table.from_pylist([{"island": one.island, **one.validation} for one in self.findings.sizes])

    @cached_property
    def findings(self) -> Findings:
        content, rules, tuned = self._result("champions.json"), self.rules, self.tuned
        try:
            stored = json.loads(content)
            champion = stored["champion"] and self._champion(stored["champion"])
            pool, books = pool_from_table(rules, self.spaces), books_from_table(tuned, self.spaces)
            front, sizes = (list(map(self._champion, stored.get(key, ()))) for key in ("front", "sizes"))
            return Findings(pool, champion, front, stored["c"], books, sizes)
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise InputError(f"the results in {self.folder} are damaged: {error}") from None

    def sympy(self, controller: str = "champion") -> Any:
        """The controller's formula, in the user's units, or a tuple with one for each output."""
        from islands.results.catalogue import view_of
        from islands.views.symbolic import to_sympy

        if (expressions := view_of(self, controller).expressions()) is None:
            raise InputError(f"{controller} is not a formula; score trees are")
        return to_sympy(expressions)

    def representation(self, champion: Champion) -> Representation:
        return representation_of(for_island(self.settings, champion.island), self.spaces, None)

    def migration_log(self) -> np.ndarray:
        rows = np.zeros(len(self.migrations), records.MIGRATION)
        for name in ("source", "target", "sent", "arrived"):
            rows[name] = self.migrations[name].fill_null(-1)
        rows["fate"] = pc.index_in(self.migrations["fate"], pa.array(records.FATES))
        return rows

    def legs(self) -> np.ndarray:
        return as_records(self.race, LEG)

    def _champion(self, stored: dict[str, Any]) -> Champion:
        scores = {name: np.nan if value is None else value for name, value in stored["validation"].items()}
        champion = Champion(range(self.settings.islands.count).index(stored["island"]), np.zeros(0), scores)
        if "view" in stored:  # it is checked when its own code is loaded, to play it
            record = np.load(BytesIO(b64decode(stored["record"])), allow_pickle=False)
            return champion._replace(genomes=record, view=stored["view"])
        representation = self.representation(champion)
        genomes = np.zeros(1, representation.dtype)
        for name in representation.dtype.names or ():
            genomes[name][0] = stored["genome"][name]
        representation.check(genomes)
        return champion._replace(genomes=genomes)

    def _read(self) -> bool:
        """False if later results took their place meanwhile."""
        source = results_of(self.folder)
        try:
            self.description = read_description(source)
            first = read_json(source / SUMMARY)
            self.settings, self.spaces = read_settings(source), read_spaces(self.description)
            interim = isinstance(first, dict) and "digest" not in first and read_interim(source)
            #: Whether these are the results so far of a run that has not ended.
            self.is_interim = bool(interim)
            self.summary: dict[str, Any] = first
            if interim:
                self.summary = interim[0] | {key: first[key] for key in ("status", "error") if key in first}
                self._files = interim[1]
                return True
            self._files = {name: (source / name).read_bytes() for name in RESULTS if (source / name).exists()}
        except (InputError, OSError) as error:
            if source == results_of(self.folder):
                raise InputError(str(error)) from None
            return False
        summary = read_json(self.folder / SUMMARY)
        return source == results_of(self.folder) and str(first) == str(summary)

    def _result(self, name: str) -> bytes:
        if name not in self._files:
            raise InputError(
                f"{named(self.folder)} has no {name} yet; `{resume_command(self.folder)}` finishes the run"
            )
        return self._files[name]
