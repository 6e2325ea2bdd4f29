"""Checkpoints, refusals, stopping and starting from another run. None of it depends on actors."""

import json
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import islands
from islands.cluster import coordinator
from islands.cluster.watcher import Watcher
from islands.problems.tileworld.maps import DEFAULT_LAYOUT
from islands.results.checkpoint import Checkpoints, decode, encode
from islands.results.folder import EXTENSION, locked
from islands.runs import tuning

PLAIN = {"rules.tuning.enabled": False, "rules.matching": False, "generations": 6}
OFTEN = {"checkpoint.seconds": 1e-9}


class Interrupter(Watcher):
    def __init__(self, cue):
        self.cue = cue

    def stage(self, name):
        self.interrupted |= name.startswith(self.cue)

    def progress(self, state):
        self.stage(f"generation {min(state.reached)}")

    def tuned(self, rounds, total, score):
        self.stage(f"round {rounds}")


def interrupted(job, cue, changes=None):
    changes = job.changes | (changes or {})
    run = islands.run(job.source, changes, out=job.folder(), inline=True, watcher=Interrupter(cue))
    assert run.summary["status"] == "interrupted"
    return run


@contextmanager
def files_no_larger_than(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_another_seed_gives_another_digest(job):
    assert len({job.run({"seed": seed, "generations": 4}).summary["digest"] for seed in (0, 1)}) == 2


def test_a_moved_run_goes_on_to_more_generations(job):
    moved = job.run({"generations": 14}).folder.rename(job.folder())
    assert job.agrees(islands.resume(moved, {"generations": 24, "evaluators.count": 5}, inline=True))


@pytest.mark.parametrize("cue", ["starting", "generation 6", "round 4", "round 13", "testing champion"])
def test_an_interruption_at_any_stage_changes_nothing(gnp, monkeypatch, cue):
    monkeypatch.setattr(tuning, "CALL_SECONDS", 0)  # a round for each call
    run = interrupted(gnp, cue, {"generations": 9})
    assert "planner" not in run.summary["test"]
    assert gnp.agrees(islands.resume(run.folder, inline=True), {"generations": 9})


def test_migrants_arrive_after_the_lag_and_are_used(gnp):
    # Island 1 only copies its parents, so any genome that was not among its founders came from island 0.
    changes = PLAIN | {"gnp.alpha": 0, "islands.overrides": {1: {"variation": "troubles:copying"}}}
    first, alone, linked = (
        gnp.run(changes | {"migration.mode": mode, "generations": generations})
        for mode, generations in (("none", 1), ("none", 60), ("lagged", 60))
    )

    def population(run):
        genomes = Checkpoints(run.folder).load(print)[0].snapshots[1].population.genomes
        return [b"".join(genome[name].tobytes() for name in genomes.dtype.names) for genome in genomes]

    founders = set(population(first))
    assert founders.issuperset(population(alone))
    assert sum(genome not in founders for genome in population(linked)) > 15  # of 30; two come at a time
    joined = [row for row in linked.migrations.to_pylist() if row["fate"] == "joined"]
    assert {(row["target"], row["arrived"] - row["sent"]) for row in joined} == {(0, 2), (1, 2)}


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:-99] + b"?" + b[-98:], lambda b: b""]
)
def test_a_damaged_checkpoint_falls_back_and_says_so(gnp, caplog, damage):
    folder = gnp.run(PLAIN | OFTEN).folder
    before, last = Checkpoints(folder).files()
    last.write_bytes(damage(last.read_bytes()))
    assert gnp.agrees(islands.resume(folder, inline=True), PLAIN)
    assert f"{last} is damaged" in caplog.text and before.name in caplog.text


def test_before_the_first_checkpoint_comes_the_start(gnp, caplog):
    folder = gnp.run(PLAIN | {"checkpoint.seconds": 1e9}).folder
    (only,) = Checkpoints(folder).files()
    only.write_bytes(b"")
    assert gnp.agrees(islands.resume(folder, inline=True), PLAIN)
    assert "falling back to the start" in caplog.text


def test_a_long_run_is_not_begun_again_unasked(gnp):
    folder = gnp.run(PLAIN | OFTEN).folder
    for file in Checkpoints(folder).files():
        file.write_bytes(b"")
    with pytest.raises(islands.InputError, match=r"every checkpoint .* is damaged"):
        islands.resume(folder, inline=True)


def test_a_checkpoint_with_a_good_checksum_is_still_checked(gnp):
    folder = gnp.run({"generations": 3}).folder
    last = Checkpoints(folder).files()[-1]
    state = decode(last.read_bytes())
    state.tuning["antecedents"] = np.tile(state.tuning["antecedents"], 2)
    last.write_bytes(encode(state))
    with pytest.raises(islands.InputError, match="does not fit"):
        islands.resume(folder, inline=True)


def test_a_full_disk_ends_the_run_and_leaves_it_resumable(gnp):
    folder = gnp.run(PLAIN | OFTEN).folder
    room = Checkpoints(folder).files()[-1].stat().st_size * 3 // 2  # the pool soon outgrows it
    message = r"cannot write .*ckpt.*Make room.*islands resume"
    with files_no_larger_than(room), pytest.raises(islands.RunError, match=message):
        islands.resume(folder, {"generations": 30}, inline=True)
    assert islands.load(folder).summary["status"] == "finished"
    assert islands.load(folder / EXTENSION).summary["status"] == "failed"
    assert not list(folder.rglob("*.part"))
    assert gnp.agrees(islands.resume(folder, inline=True), PLAIN | {"generations": 30})


def test_a_folder_whose_run_never_started_can_be_used_again(gnp):
    folder, changes = gnp.folder(), gnp.changes | PLAIN
    with files_no_larger_than(1000), pytest.raises(islands.RunError, match="cannot write"):
        islands.run(gnp.source, changes, out=folder, inline=True)
    with pytest.raises(islands.InputError, match="never started"):
        islands.resume(folder)
    assert islands.run(gnp.source, changes, out=folder, inline=True).summary["status"] == "finished"


def test_refusals_name_their_cause(gnp):
    folder = gnp.run(PLAIN).folder
    with locked(folder), pytest.raises(islands.InputError, match="in use by another process"):
        islands.run(gnp.source, out=folder)
    with pytest.raises(islands.InputError, match="never overwritten"):
        islands.run(gnp.source, out=folder)
    with pytest.raises(islands.InputError, match="already reached 6"):
        islands.resume(folder, {"generations": 5})
    with pytest.raises(islands.InputError, match="seed"):
        islands.resume(folder, {"seed": 5})
    (folder / "run.json").write_text(json.dumps(islands.load(folder).description | {"format": 3}))
    with pytest.raises(islands.InputError, match="format 3, newer"):
        islands.resume(folder)


def test_a_changed_map_is_refused_and_a_missing_one_is_not_needed(gnp, tmp_path):
    (file := tmp_path / "room.txt").write_text(DEFAULT_LAYOUT)
    changes = PLAIN | {"problem.map": str(file)}
    folder, longer = gnp.run(changes).folder, gnp.run(changes | {"generations": 9})
    file.write_text(DEFAULT_LAYOUT.replace(".", "#", 1))
    with pytest.raises(islands.InputError, match=r"the map .*room.txt has changed"):
        islands.resume(folder)
    file.unlink()
    assert (
        islands.resume(folder, {"generations": 9}, inline=True).summary["digest"] == longer.summary["digest"]
    )


def test_a_changed_table_is_refused(gp, tmp_path):
    table = pq.read_table(Path(islands.__file__).parent / "problems/allocation/tables" / "default.parquet")
    pq.write_table(table, file := tmp_path / "results.parquet")
    folder = interrupted(gp, "starting", {"problem.table": str(file)}).folder
    pq.write_table(table.slice(1), file)
    with pytest.raises(islands.InputError, match=r"the table .*results.parquet has changed"):
        islands.resume(folder)


@pytest.mark.parametrize(("key", "value"), [("agent_steps", 1_000_000), ("target", 4)])
def test_a_run_stops_at_the_first_generation_past_its_limit(gnp, key, value):
    changes = PLAIN | {"generations": 200, f"stop.{key}": value}
    run = gnp.run(changes)
    by_generation = run.history.group_by("generation").aggregate([("agent_steps", "sum"), ("best", "max")])
    steps, best = (by_generation.sort_by("generation")[name] for name in ("agent_steps_sum", "best_max"))
    past = (np.cumsum(steps) if key == "agent_steps" else np.array(best)) >= value
    assert run.summary["stopped_by"] == key and past.tolist().index(True) == len(past) - 1 > 2
    assert gnp.agrees(islands.resume(interrupted(gnp, "generation 2", changes).folder, inline=True), changes)


def test_a_run_stopped_by_time_can_be_replayed_and_given_more(gnp):
    run = gnp.run(PLAIN | {"generations": 1_000_000, "stop.seconds": 0.05})
    assert run.summary["stopped_by"] == "seconds"
    assert islands.replay(run.folder, gnp.folder(), inline=True).summary["digest"] == run.summary["digest"]
    more = {"generations": run.summary["generations"] + 9}
    assert gnp.agrees(islands.resume(run.folder, more | {"stop.seconds": None}, inline=True), PLAIN | more)


def test_a_run_starts_from_another_s_population_and_pool(gnp):
    fixed = PLAIN | {"gnp.alpha": 0, "gnp.epsilon": 0, "training.fresh": False}
    donor = gnp.run(fixed | {"generations": 20})
    heir = gnp.run(fixed | {"start": {"population": str(donor.folder), "pool": str(donor.folder)}})
    best = [
        {(r["island"], r["generation"]): r["best"] for r in run.history.to_pylist()} for run in (donor, heir)
    ]
    assert best[1][0, 0] == best[0][0, 19] > best[0][0, 0]
    keys = [set(map(bytes, run.findings.pool["key"])) for run in (donor, heir)]
    assert keys[0] < keys[1]
    shutil.rmtree(donor.folder)
    assert islands.replay(heir.folder, gnp.folder(), inline=True).summary["digest"] == heir.summary["digest"]


def test_a_start_from_another_kind_of_run_is_refused(gnp):
    donor = str(gnp.run(PLAIN).folder)
    with pytest.raises(islands.InputError, match=r"start\.population"):
        gnp.run(PLAIN | {"start.population": donor, "gnp.subnodes": 1})


@pytest.mark.parametrize("name", ["gnp", "gp"])
def test_stored_runs_of_format_1_open_and_resume(name, tmp_path):
    """These folders are never made again: a version that cannot resume them breaks users' runs."""
    folder = shutil.copytree(Path(__file__).parent / "format-1" / name, tmp_path / name)
    stored = islands.load(folder)
    history, generations = stored.history, stored.summary["generations"]
    assert len(stored.findings.front if name == "gp" else stored.findings.books) > 1
    assert islands.resume(folder, inline=True).summary["digest"] == stored.summary["digest"]
    longer = islands.resume(folder, {"generations": generations + 3}, inline=True)
    assert longer.summary["generations"] == generations + 3
    earlier = longer.history.filter(np.array(longer.history["generation"]) < generations)
    assert earlier.select(history.column_names).equals(history)


def test_calls_that_span_several_migrations_change_nothing(gnp, monkeypatch):
    changes = PLAIN | {"generations": 24, "migration.interval": 1, "migration.lag": 6}
    with monkeypatch.context() as patch:
        patch.setattr(coordinator, "sends_per_call", lambda _: 4)  # as past 192 islands
        run = gnp.run(changes)
    assert gnp.agrees(run, changes)
