"""Real actors, killed or stopped at set points of a run that this process drives."""

import psutil
import pytest
import ray

import islands
from benchmarks.faults import ACTORS, living, until
from islands.cluster import capacity
from islands.cluster.watcher import Watcher
from islands.evaluators import retry
from islands.plugins.resolver import resolve, search_in
from islands.runs import tuning as tuning_stage

pytestmark = pytest.mark.slow


def actors(kind):
    return living(psutil.Process().children(recursive=True), ACTORS[kind])


@pytest.fixture(autouse=True)
def no_old_actors(shared_ray):
    """Or a kill might hit one that an earlier run stopped."""
    until(lambda: not any(map(actors, ACTORS)))


def kill(*kinds, how=psutil.Process.kill):
    def act():
        for kind in kinds:
            how(until(lambda kind=kind: actors(kind))[-1])

    return act


class Saboteur(Watcher):
    """Acts once at each cue: a generation that all have reached, a stage's name, "tuned", or a condition."""

    def __init__(self, cues):
        self.cues, self.said = dict(cues), []

    def say(self, message):
        self.said.append(message)

    def stage(self, name):
        self.cues.pop(name, lambda: None)()

    def tuned(self, rounds, total, score):
        self.stage(f"tuned {rounds}")

    def progress(self, state):
        for cue in list(self.cues):
            if cue(state) if callable(cue) else isinstance(cue, int) and min(state.reached) >= cue:
                self.cues.pop(cue)()

    def run(self, job, changes):
        self.folder = job.folder()
        run = islands.run(job.source, job.changes | changes, out=self.folder, watcher=self)
        assert not self.cues
        return run


def test_an_address_must_be_that_of_the_ray_in_use(gp):
    address, small = (
        ray.get_runtime_context().gcs_address,
        gp.changes | {"generations": 1, "islands.count": 1},
    )
    with pytest.raises(islands.InputError, match=f"already connected to the Ray at {address}"):
        islands.run(gp.source, small, out=gp.folder(), address="127.0.0.1:9")
    assert islands.run(gp.source, small, out=gp.folder(), address=address).summary["status"] == "finished"


def test_what_cannot_fit_in_the_cluster_is_refused(gp, monkeypatch):
    monkeypatch.setattr(capacity, "ACTOR_BYTES", 1e13)
    with pytest.raises(islands.InputError, match=r"20,000\.\d GB of memory, and the cluster has"):
        islands.run(gp.source, gp.changes, out=gp.folder(), address="auto")


def test_one_evaluator_gives_the_inline_digest(gp):
    """GNP has one evaluator where its actors hang."""
    assert gp.agrees(gp.run({"evaluators.count": 1}, inline=False))


@pytest.mark.parametrize(("job", "count"), [("gp", 1), ("gnp", 2)], indirect=["job"])
def test_islands_that_play_short_generations_themselves_give_the_inline_digest(job, count):
    run = job.run({"islands.count": count}, inline=False)
    assert job.agrees(run, {"islands.count": count})
    assert 0 < run.summary["seconds"]["scoring"] < 2 * run.summary["seconds"]["evolve"]


def test_kills_at_every_stage_change_nothing(job, monkeypatch):
    monkeypatch.setattr(tuning_stage, "CALL_SECONDS", 0)  # a round for each call
    cues = {4: kill("evaluator"), 9: kill("island"), 15: kill("pool"), "testing random": kill("evaluator")}
    if job.name == "gnp":
        cues |= {"tuned 5": kill("pool"), "tuned 12": kill("evaluator")}
    saboteur = Saboteur(cues)
    assert job.agrees(saboteur.run(job, {"evaluators.count": 3}))
    assert any(message.startswith("Island") for message in saboteur.said)
    assert any("rule pool was lost" in message for message in saboteur.said)


def test_losing_all_evaluators_at_once_is_one_failure(gnp, monkeypatch):
    monkeypatch.setattr(retry, "CRASHES", 2)  # the driver's own retry policy, in the closing tests
    saboteur = Saboteur({"testing random": lambda: [actor.kill() for actor in actors("evaluator")]})
    assert gnp.agrees(saboteur.run(gnp, {"evaluators.count": 2}))


def test_a_free_run_survives_kills_and_its_replay_has_its_digest(job):
    uneven = {"migration.mode": "async", "migration.mailbox": 1, "evaluators.count": 1}
    uneven |= {"islands.overrides": {1: {"migration.interval": 1}}}
    run = Saboteur({6: kill("evaluator", "island", "pool")}).run(job, uneven)
    assert run.summary["status"] == "finished"
    assert len(run.history) == len(run.history.group_by(["island", "generation"]).aggregate([])) == 48
    replayed = islands.replay(run.folder, job.folder(), inline=True)
    assert replayed.summary["digest"] == run.summary["digest"]
    assert replayed.migrations.equals(run.migrations)


def test_hung_actors_time_out(gnp):
    stopped = []

    def stop(actor):
        stopped.append(actor)
        actor.suspend()

    saboteur = Saboteur({6: kill("evaluator", "island", "pool", how=stop)})
    assert gnp.agrees(saboteur.run(gnp, {"evaluators.count": 1, "timeout": 1}))
    assert "The rule pool hung; restoring it." in saboteur.said
    until(lambda: not living(stopped))


def test_a_slow_island_holds_up_nobody_and_its_mailbox_is_bounded(gnp, tmp_path):
    search_in(gnp.changes["code_folder"])
    (flag := tmp_path / "hold").touch()
    slow = resolve("troubles:held_up_by", {})(str(flag))
    changes = {"migration.mode": "async", "migration.mailbox": 2, "evaluators.count": 0}
    changes |= {"islands.overrides": {1: {"variation": slow}}}
    run = Saboteur({(lambda state: state.reached == [24, 1]): flag.unlink}).run(gnp, changes)
    fates = {row["sent"]: row["fate"] for row in run.migrations.to_pylist() if row["target"] == 1}
    assert [sent for sent, fate in fates.items() if fate == "joined"][-2:] == [20, 23]
    assert list(fates.values()).count("overflowed") >= 4
    replayed = islands.replay(run.folder, gnp.folder(), objects=[slow], inline=True)
    assert replayed.summary["digest"] == run.summary["digest"]


def test_uneven_islands_stop_on_a_budget_as_they_do_inline(gnp):
    changes = {"islands.count": 3, "migration.mailbox": 1, "migration.topology": "complete"}
    changes |= {"islands.overrides": {1: {"migration.interval": 1}, 2: {"islands.population": 10}}}
    changes |= {"stop.agent_steps": 1_500_000}
    run = gnp.run(changes | {"evaluators.count": 0}, inline=False)
    assert run.summary["stopped_by"] == "agent_steps"
    assert "overflowed" not in run.migrations["fate"].to_pylist()
    assert gnp.agrees(run, changes)


def test_an_error_in_an_environment_stops_the_run_and_leaves_it_resumable(gnp, tmp_path):
    flag = tmp_path / "broken"
    changes = {"problem": {"name": "troubles:Brittle", "arguments": {"flag": str(flag)}}}
    changes |= {"evaluators.count": 1, "rules.tuning.enabled": False, "rules.matching": False}
    changes |= {"generations": 12, "islands.population": 8}
    saboteur = Saboteur({3: flag.touch})
    with pytest.raises(islands.RunError, match=r"(?s)the coin rolled away.*islands resume") as raised:
        saboteur.run(gnp, changes)
    assert "troubles.py" in str(raised.value)
    summary = islands.load(saboteur.folder).summary
    assert summary["status"] == "failed"
    assert summary["generations"] >= 3
    flag.unlink()
    assert gnp.agrees(islands.resume(saboteur.folder, inline=True), changes)


@pytest.mark.parametrize(
    ("policy", "message"),
    [("failing", "(?s)troubles.py.*KeyError: 'no such gene'"), ("crashing", "died 2 times")],
)
def test_a_policy_that_always_fails_is_not_tried_for_ever(gnp, monkeypatch, policy, message):
    monkeypatch.setattr(retry, "CRASHES", 2)
    changes = {"variation": f"troubles:{policy}", "islands.count": 1, "evaluators.count": 0}
    with pytest.raises(islands.RunError, match=message):
        gnp.run(changes | {"rules.enabled": False, "rules.tuning.enabled": False}, inline=False)
