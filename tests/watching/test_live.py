"""Reading a run while it runs."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pyarrow import fs

import islands
from islands.results.answer import answer_of
from islands.runs.watching import interim
from islands.storage import mirror

URI = "store://bucket/live"


@pytest.fixture(autouse=True)
def write_at_every_report(monkeypatch):
    monkeypatch.setattr(interim, "SECONDS", 0)
    monkeypatch.setattr(interim, "SHARE", float("inf"))


@pytest.fixture(params=["folder", "uri"])
def place(request, tmp_path, monkeypatch):
    """Where the run goes, and the folder that is behind that."""
    store = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    monkeypatch.setattr(mirror, "connect", lambda uri: (store, uri.partition("://")[2]))
    folder = tmp_path / "bucket/live"
    return URI if request.param == "uri" else folder, folder


def test_a_live_run_gives_its_best_so_far(small):
    folder, looks = small.folder(), []

    def look(now):
        run = islands.load(now.folder)
        answer, policy = answer_of(run), {}
        assert run.status == "unfinished" and len(run.history) == len(looks) + 1
        assert answer.estimate.mean == now.validation == run.curve["score"][-1].as_py()
        assert answer.headline.startswith("Best so far") and answer.formula in " ".join(
            islands.show(folder).split()
        )
        assert answer.leads[0].by.mean == pytest.approx(min(now.baselines.values()) - now.validation)
        exec(islands.export(folder), policy)
        looks.append(policy["Policy"])

    run = small(callback=look, out=folder)
    assert len(looks) == 24 and not run.is_interim and not (folder / "so-far.zip").exists()


def test_a_live_front_has_the_archives_scores(small):
    folder, fronts = small.folder(), []
    changes = {"objectives": [small.score, "size"], "selection.method": "nsga2", "archive.interval": 2}
    changes |= {"checkpoint.seconds": 1e-6}
    run = small(
        changes, out=folder, callback=lambda now: fronts.append(answer_of(islands.load(folder)).front)
    )
    points = [(one.objectives[small.score], one.size) for one in fronts[-1]]
    assert len(points) > 1 and all(a[0] < b[0] and a[1] > b[1] for a, b in itertools.pairwise(points))
    final = {one.formula: one.objectives[small.score] for one in answer_of(run).front}
    kept = [one for one in fronts[-1] if one.formula in final]
    assert kept and all(one.objectives[small.score] == pytest.approx(final[one.formula]) for one in kept)


def test_reading_in_a_loop_never_fails_and_changes_nothing(small, calm, place):
    out, folder = place
    command = [sys.executable, Path(__file__).with_name("reader.py"), out, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:

        def let_it_read(now):
            if now.generation % 4 == now.island == 0:
                assert f"unfinished {2 * now.generation + 1}\n" in iter(reader.stdout.readline, "")

        try:
            run = small({"report": True}, out=out, callback=let_it_read)
            assert reader.wait(60) == 0
        finally:
            reader.kill()
    assert run.summary["digest"] == calm.summary["digest"]
    assert run.summary["digest"] in (folder / "report.html").read_text()


def test_a_new_run_can_be_opened_after_each_write(small, tmp_path, monkeypatch):
    folder, replace, statuses = small.folder(), os.replace, []

    def then_look(*args):
        replace(*args)
        if (folder / "run.json").exists():
            run = islands.load(folder)
            statuses.append(run.status)
            assert (answer_of(run) is None) == (not len(run.history))

    monkeypatch.setattr(os, "replace", then_look)
    small({"generations": 2}, out=folder)
    assert statuses[0] == "unfinished" and statuses[-1] == "finished" and len(statuses) > 10


def test_a_live_run_is_not_replayed(small):
    folder = small.folder()
    with pytest.raises(islands.InputError, match="has not ended"):
        small(out=folder, callback=lambda now: small.replayed(folder))


def test_a_run_that_failed_keeps_its_best_so_far(small):
    folder = small.folder()

    def pick(costs, count, rng):
        raise ValueError("no migrants today")

    with pytest.raises(islands.RunError, match="no migrants today"):
        small({"migration.emigrants": pick, "migration.interval": 10}, out=folder)
    run = islands.load(folder)
    assert run.status == "failed" and answer_of(run).leads[0].over == small.odd


def test_damaged_results_so_far_are_refused(small):
    folder = small({"generations": 1}).folder
    summary = json.loads((folder / "summary.json").read_text())
    (folder / "so-far.zip").write_bytes(b"PK")
    assert islands.load(folder).status == "finished"
    del summary["digest"]
    (folder / "summary.json").write_text(json.dumps(summary))
    with pytest.raises(islands.InputError, match=r"so-far\.zip is damaged"):
        islands.load(folder)
