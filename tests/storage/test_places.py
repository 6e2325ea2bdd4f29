"""Where results go: new folders, the home folder, a job's, and URIs."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyarrow import fs
from typer.testing import CliRunner

import islands
from islands.cli.main import app
from islands.cluster.watcher import Watcher
from islands.storage import lease, mirror
from islands.storage.places import new_folder
from islands.storage.storage import writable, write_file

TINY = {
    **{"extends": "tileworld-quick", "generations": 2, "islands.population": 8, "selection.elites": 1},
    **{"training.episodes": 1, "validation.episodes": 2, "test.episodes": 2, "report": False},
    **{"rules.enabled": False, "rules.tuning.enabled": False},
}
URI = "store://key:secret@bucket/first"


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """An empty working folder, beside the home folder."""
    (folder := tmp_path / "work").mkdir()
    (tmp_path / "tiny.yaml").write_text(json.dumps(TINY))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return folder


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The folder behind `URI`, which is reached only through Arrow's interface to stores."""
    store = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    monkeypatch.setattr(mirror, "connect", lambda uri: (store, uri.partition("@")[2]))
    return tmp_path / "bucket/first"


def command(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def test_the_package_lists_its_functions():
    assert {"run", "resume", "sweep", "load", "Environment"} <= set(dir(islands)) == set(islands.__all__)
    assert all(getattr(islands, name) for name in islands.__all__)


def test_a_run_does_not_import_scipy_s_statistics():
    script = "import islands, sys; islands.run('../tiny.yaml', inline=True); "
    script += "sys.exit('scipy.stats' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_runs_that_start_at_once_each_get_a_folder(work):
    with pytest.raises(islands.InputError):
        islands.run(TINY, {"start.pool": "nowhere"})
    assert not list(work.iterdir())
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(new_folder, ["same"] * 40))) == 40


@pytest.mark.parametrize("form", ["~/{}", "file://HOME/{}", "{}"])
def test_every_command_finds_the_same_place(work, tmp_path, monkeypatch, form):
    home = tmp_path / "home"
    if form == "{}":
        monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    a, b, c, d = (form.replace("HOME", str(home)).format(name) for name in "abcd")
    for args in (
        ("run", tmp_path / "tiny.yaml", f"--out={a}", "--inline"),
        ("resume", a, "--set", "generations=3", "--inline"),
        ("replay", a, "--out", b, "--inline"),
        (
            "sweep",
            tmp_path / "tiny.yaml",
            "--set",
            "seeds=1",
            "--set",
            "report=false",
            "--out",
            c,
            "--inline",
        ),
        ("export", b, "--out", f"{b}/policy.py"),
        *((name, b) for name in ("evaluate", "show", "report")),
    ):
        assert command(*args).exit_code == 0
    assert islands.run(TINY, out=Path(d), inline=True).folder == home / "d"
    assert islands.load(b).summary["generations"] == 3 and len(islands.load(c).runs) == 1
    assert "class Policy" in (home / "b/policy.py").read_text()
    assert set(os.listdir(home)) - {".cache"} == set("abcd") and not list(work.iterdir())


def test_a_run_at_a_uri(bucket, work, caplog):
    class Impatient(Watcher):
        def progress(self, state):
            self.interrupted = True

    first = islands.run(TINY, out=URI, inline=True)
    assert islands.load(bucket).summary == islands.load(URI).summary == first.summary
    with pytest.raises(
        islands.InputError, match=r"^store://bucket/first already exists.*resume store://bucket"
    ):
        islands.run(TINY, out=URI, inline=True)
    islands.resume(URI, {"generations": 9}, inline=True, watcher=Impatient())
    assert islands.load(URI).pending and islands.load(bucket).summary == first.summary
    longer = islands.resume(first, inline=True)
    assert longer.summary["digest"] == islands.run(TINY | {"generations": 9}, inline=True).summary["digest"]
    assert islands.load(bucket).history == longer.history and not list(bucket.glob("pending*/*.*"))
    assert islands.report(URI) == "store://bucket/first/report.html" and (bucket / "report.html").exists()
    assert (
        islands.show(URI) == islands.show(bucket) and islands.evaluate(URI)["test"] == longer.summary["test"]
    )
    write_file(f"{URI}.py", b"policy")
    assert bucket.with_suffix(".py").read_bytes() == b"policy" and "secret" not in caplog.text


def test_a_uri_has_whole_results_between_any_two_writes(bucket, tmp_path, monkeypatch):
    islands.run(TINY, out=URI, inline=True)
    moments, put = [], mirror.put

    def then_copy(*args):
        put(*args)
        moments.append(shutil.copytree(bucket, tmp_path / str(len(moments))))

    monkeypatch.setattr(mirror, "put", then_copy)
    islands.resume(URI, {"generations": 4}, inline=True)
    runs = map(islands.load, moments)
    seen = {
        (run.summary["status"], run.summary["generations"], run.settings.generations, len(run.history))
        for run in runs
    }
    assert seen == {("finished", 2, 2, 4), ("finished", 4, 4, 8)}


def test_a_sweep_at_a_uri_goes_on_from_what_is_there(bucket):
    source = {"base": TINY, "report": False}
    first = islands.sweep(source, {"seeds": 1}, out=URI, inline=True).run("base", 0)
    result = islands.sweep(source, {"seeds": 2}, out=URI, inline=True)
    assert result.runs == islands.load(bucket).runs == islands.load(URI).runs and len(result.runs) == 2
    assert islands.load(bucket).run("base", 0).summary == first.summary and first.folder.exists()
    copy = result.folder
    del result
    assert not copy.exists()


def test_somebody_else_s_uri_is_left_alone(bucket):
    write_file(f"{URI}/summary.json", b"mine")
    with pytest.raises(islands.InputError, match="never overwritten"):
        islands.run(TINY, out=URI, inline=True)
    assert [file.read_text() for file in bucket.iterdir()] == ["mine"]


def test_a_second_driver_is_refused_unless_the_first_has_gone(bucket, monkeypatch):
    monkeypatch.setattr(lease, "TRIES", 1)
    with writable(URI, print), pytest.raises(islands.InputError, match="in use by another process"):
        islands.sweep({"base": TINY, "seeds": 1}, out=URI, inline=True)
    (elsewhere := bucket / f"{lease.PREFIX}elsewhere,1,a").touch()
    with pytest.raises(islands.InputError, match="1 on elsewhere"):
        islands.run(TINY, out=URI, inline=True)
    os.utime(elsewhere, (0, 0))
    (ended := subprocess.Popen([sys.executable, "-c", ""])).wait()
    (bucket / f"{lease.PREFIX}{socket.gethostname()},{ended.pid},b").touch()
    assert islands.run(TINY, out=URI, inline=True).summary["status"] == "finished"
    assert not list(bucket.glob(".*"))


def test_a_driver_that_lost_its_uri_writes_no_more_and_keeps_its_work(bucket, work):
    with pytest.raises(islands.RunError, match="taken it over"), writable(URI, print) as storage:
        write_file(storage.folder / "run.json", b"late")
        next(bucket.iterdir()).unlink()
    assert not list(bucket.iterdir()) and next(work.glob("runs/*/run.json")).read_text() == "late"
