from itertools import count
from pathlib import Path

import pytest

import islands
from benchmarks.faults import JOBS

SHORT = {
    "gnp": {"generations": 24, "rules.tuning.rounds": 10, "rules.tuning.pruning_rounds": 10},
    "gp": {"generations": 24},
}
#: Undisturbed runs, which the tests share.
CALM = {}


class Job:
    """A small `lagged` run: GNP with a pool and tuned rules, or GP with NSGA-II."""

    def __init__(self, name, folder):
        self.name, self.source, self._folder, self._numbers = name, JOBS[name], folder, count()
        self.changes = SHORT[name] | {"code_folder": str(Path(__file__).parent)}

    def folder(self):
        return self._folder / str(next(self._numbers))

    def run(self, changes=None, inline=True):
        return islands.run(self.source, self.changes | (changes or {}), out=self.folder(), inline=inline)

    def agrees(self, run, changes=None):
        """Is `run` the undisturbed one, with each (island, generation) once in its history?"""
        if (asked := (self.name, repr(changes))) not in CALM:
            CALM[asked] = self.run(changes)
        calm = CALM[asked]
        assert run.summary["status"] == "finished"
        lived = sorted(zip(*run.history.select(["island", "generation"]).to_pydict().values(), strict=True))
        islands_count, generations = run.settings.islands.count, run.summary["generations"]
        assert lived == [(n, generation) for n in range(islands_count) for generation in range(generations)]
        for key in ("digest", "agent_steps", "test", "pool"):
            assert run.summary[key] == calm.summary[key]
        assert run.migrations.equals(calm.migrations)
        return True


@pytest.fixture(params=list(JOBS))
def job(request, tmp_path):
    return Job(request.param, tmp_path)


@pytest.fixture
def gnp(tmp_path):
    return Job("gnp", tmp_path)


@pytest.fixture
def gp(tmp_path):
    return Job("gp", tmp_path)
