"""Cores and memory, under cgroup files as Linux writes them."""

import os

import pytest

import islands
from islands.cluster import capacity
from islands.runs.watching import display

V1 = "4:memory:/jobs/mine\n2:cpu,cpuacct:/jobs/mine\n0::/\n"
V2 = "0::/jobs/mine\n"


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def write(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(capacity, "CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    return write


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (V2, {"cpu.max": "200000 100000\n"}, 2),
        (V2, {"jobs/cpu.max": "50000 100000\n", "jobs/mine/cpu.max": "max 100000\n"}, 1),
        (V2, {"jobs/mine/cpu.max": "9000000 100000\n"}, 64),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "250000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, 3),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_a_cpu_quota_counts(cgroups, membership, files, cores):
    cgroups(membership, files)
    assert capacity.cores() == cores


@pytest.mark.parametrize(
    ("membership", "file"), [(V1, "memory/jobs/mine/memory.limit_in_bytes"), (V2, "jobs/memory.max")]
)
def test_what_cannot_fit_under_a_memory_limit_is_refused(cgroups, tmp_path, membership, file):
    cgroups(membership, {file: "500000000\n", "memory.max": "max\n"})
    with pytest.raises(islands.InputError, match=r"islands.count = 8: .* has 0.5 GB .*--inline"):
        islands.run("tileworld-quick", {"islands.count": 8}, out=tmp_path / "actors")
    with pytest.raises(islands.InputError, match=r"has 0.5 GB .*islands.population"):
        islands.run("tileworld-quick", {"islands.population": 20_000}, out=tmp_path / "large", inline=True)
    study = {"base": {"extends": "tileworld-quick"}, "seeds": 2, "parallel": "islands"}
    with pytest.raises(islands.InputError, match=r"has 0.5 GB"):
        islands.sweep(study, out=tmp_path / "sweep")
    assert not any((tmp_path / name).exists() for name in ("actors", "large", "sweep"))


def test_a_slow_start_shows_progress(monkeypatch, capsys):
    with display.Display() as shown:
        shown.starting(1, 64)
        monkeypatch.setattr(display, "LINE_SECONDS", 0)
        shown.starting(9, 64)
    assert capsys.readouterr().err.split(" s  ")[1:] == ["9/64 actors started\n"]
