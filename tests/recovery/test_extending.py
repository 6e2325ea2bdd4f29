"""A finished run keeps its results until its extension has finished."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import islands
from benchmarks.faults import JOBS
from islands.cluster.watcher import Watcher
from islands.results.folder import EXTENSION
from islands.results.run import TABLES
from islands.runs import tuning

SMALL = {"rules.tuning.rounds": 3, "rules.tuning.pruning_rounds": 3, "rules.matching": False}
SMALL |= {"generations": 3, "test.episodes": 4, "report": False}
MORE = {"generations": 6}
STAGES = ["starting", "generation 4", "round 2", "testing champion", "writing results", "writing the report"]
KILLED = """
import os, signal, sys
import islands

def replace(draft, target, replace=os.replace):
    if str(target) == sys.argv[2]:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(draft, target)

os.replace = replace
islands.resume(sys.argv[1], {"generations": 6}, inline=True)
"""


class Trouble(Watcher):
    def __init__(self, cue, error):
        self.cue, self.error = cue, error

    def stage(self, name):
        if name.startswith(self.cue):
            self.interrupted = True
            if self.error:
                raise self.error

    def progress(self, state):
        self.stage(f"generation {min(state.reached)}")

    def tuned(self, rounds, total, score):
        self.stage(f"round {rounds}")


def results(folder):
    """All that a user can read of a run, but its timings."""
    run = islands.load(folder)
    assert run.summary == json.loads((folder / "summary.json").read_text())
    return {
        **{key: run.summary[key] for key in ("status", "generations", "digest", "test", "pool")},
        **{name: getattr(run, name) for name in TABLES},
        "history": run.history.drop_columns("seconds"),
        "validation": sorted(
            zip(*run.validation.drop_columns(["seconds", "agent_steps"]).to_pydict().values(), strict=True)
        ),
        "asked": run.settings.generations,
        "shown": islands.show(folder),
        "exported": islands.export(folder, "rules-tuned", "csv"),
        "evaluated": islands.evaluate(folder, "champion"),
    }


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    """A finished run, its results, and those of one that was longer from the start."""
    short, long = (
        islands.run(JOBS["gnp"], SMALL | more, out=tmp_path_factory.mktemp("calm"), inline=True).folder
        for more in ({}, MORE)
    )
    return short, results(short), results(long)


@pytest.mark.parametrize(
    ("cue", "error"),
    [(cue, error) for cue in STAGES for error in (OSError, KeyboardInterrupt)]
    + [(cue, None) for cue in STAGES[:4]],
)
def test_an_extension_that_is_stopped_or_fails_loses_nothing(calm, tmp_path, monkeypatch, caplog, cue, error):
    monkeypatch.setattr(tuning, "CALL_SECONDS", 0)  # a round for each call
    folder, before, after = shutil.copytree(calm[0], tmp_path / "run"), *calm[1:]
    changes = MORE | {"report": cue == STAGES[-1]}
    extending = partial(islands.resume, folder, changes, inline=True, watcher=Trouble(cue, error))
    if error:
        with pytest.raises((error, islands.RunError)):
            extending()
    else:
        assert extending().summary["status"] == "interrupted"
    caplog.clear()
    assert results(folder) == before and islands.load(folder).pending
    assert f"An extension is pending; to go on with it: islands resume {folder}" in caplog.text
    assert islands.resume(folder, inline=True).folder == folder
    assert results(folder) == after and not (folder / EXTENSION).exists()
    if changes["report"]:
        assert EXTENSION not in (folder / "report.html").read_text()


@pytest.mark.slow
def test_between_any_two_writes_the_results_are_whole(calm, tmp_path, monkeypatch):
    folder, before, after = shutil.copytree(calm[0], tmp_path / "run"), *calm[1:]
    moments = []

    def watched(change):
        def then_copy(*args, **options):
            change(*args, **options)
            moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))

        return then_copy

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched(Path.replace))
        patch.setattr(Path, "unlink", watched(Path.unlink))
        islands.resume(folder, MORE, inline=True)
    found = list(map(results, moments))
    switch = found.index(after)
    assert found == [before] * switch + [after] * (len(found) - switch) and 10 < switch < len(found) - 10
    pending = [islands.load(moment).pending for moment in moments]
    for moment in moments[pending.index(True) :: 3]:
        islands.resume(moment, inline=True)
        assert results(moment) == after and not (moment / EXTENSION).exists()


def test_kill_9_as_the_results_are_replaced(calm, tmp_path):
    folder, before, after = shutil.copytree(calm[0], tmp_path / "run"), *calm[1:]
    for file, expected in (("summary.json", before), ("tests.parquet", after)):
        assert subprocess.run([sys.executable, "-c", KILLED, folder, folder / file]).returncode == -9
        assert results(folder) == expected and os.path.getsize(islands.report(folder))
        assert islands.replay(folder, tmp_path / file, inline=True).summary["digest"] == expected["digest"]
    islands.resume(folder, inline=True)
    assert results(folder) == after


def test_the_functions_take_a_run_and_leave_it_as_it_was(calm, tmp_path):
    run = islands.load(shutil.copytree(calm[0], tmp_path / "run"))
    assert islands.evaluate(run, "champion") == calm[1]["evaluated"]
    assert islands.replay(run, tmp_path / "again", inline=True).summary["digest"] == run.summary["digest"]
    assert islands.report(run) == run.folder / "report.html"
    assert islands.resume(run, MORE, inline=True).tuned == calm[2]["tuned"]
    assert run.tuned == calm[1]["tuned"] != calm[2]["tuned"]
    assert not (run.folder / "report.html").exists()
