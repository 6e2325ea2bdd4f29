"""What every kind of program, search and problem must do."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from probe import Probe
from samples import BASE, KINDS, METHODS, TASKS, run

import islands
from islands.cluster.executor import InlineExecutor
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.rng import Stream, common_episodes
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.playback.players import EpisodeRng
from islands.results.held_out import HeldOut
from islands.settings.load import load_settings

pytestmark = pytest.mark.slow

FRONT = {"objectives": ["<b>hits", "rests"], "archive.interval": 2}
CASES = (
    {f"program {name}": one | FRONT | {"selection.method": "nsga2"} for name, one in KINDS.items()}
    | {f"search {name}": {"representation": "score-tree"} | one for name, one in METHODS.items()}
    | {f"problem {name}": one for name, one in TASKS.items()}
)
FORMATS = ("python", "dot", "csv", "latex")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return cache(lambda case: run(tmp_path_factory.mktemp("run"), CASES[case]))


@pytest.mark.parametrize("length", [{"generations": 30}, {"generations": None, "stop.agent_steps": 200_000}])
def test_auto_repeats_resumes_and_replays(length, tmp_path):
    given = BASE | {"migration": {"mode": "lagged"}, "islands": {}} | length
    del given["rules"]
    whole = islands.run(given, out=tmp_path / "whole", inline=True)
    assert len({one["representation"] for one in whole.settings.islands.overrides.values()}) == 3
    if length["generations"]:
        part = islands.run(given, {"generations": 26}, out=tmp_path / "part", inline=True)
        assert islands.resume(part, length, inline=True).summary["digest"] == whole.summary["digest"]
    assert islands.replay(whole, tmp_path / "again", inline=True).summary["digest"] == whole.summary["digest"]


@pytest.mark.parametrize("case", CASES)
def test_it_resumes_replays_and_evaluates_to_the_same(finished, case, tmp_path):
    whole = finished(case)
    assert whole.summary["status"] == "finished" and "joined" in whole.migrations["fate"].to_pylist()
    part = run(tmp_path / "part", CASES[case], {"generations": 3})
    assert part.summary["digest"] != whole.summary["digest"]
    resumed = islands.resume(part, {"generations": BASE["generations"]}, inline=True)
    replayed = islands.replay(whole, tmp_path / "again", inline=True)
    assert resumed.summary["digest"] == replayed.summary["digest"] == whole.summary["digest"]
    assert islands.evaluate(whole, "champion")["test"]["champion"] == whole.summary["test"]["champion"]


@pytest.mark.parametrize("name", KINDS)
def test_a_population_starts_another_run_and_its_front_plays(finished, name, tmp_path):
    donor = finished(case := f"program {name}")
    assert islands.evaluate(donor, "front-0")["test"]["front-0"]["episodes"] == 6
    fresh, heir = (
        run(tmp_path / str(at), CASES[case], {"generations": 1, "start.population": start})
        for at, start in enumerate((None, str(donor.folder)))
    )
    assert heir.summary["digest"] != fresh.summary["digest"]


def test_reading_runs_imports_no_users_code(finished):
    script = f"""
import sys, islands
for folder in {[str(finished(case).folder) for case in CASES]}:
    run = islands.load(folder)
    for name in ["champion", *(f"front-{{at}}" for at in range(min(2, len(run.front))))]:
        assert islands.show(run, name).count("\\n") > 1
        assert all(islands.export(run, name, format) for format in {FORMATS})
    assert "champion" in islands.report(folder).read_text()
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"probe", "variants", "own_primitive", "own_representation", "own_search", "numba"} & {
        *modules
    }


@pytest.mark.parametrize("name", KINDS)
def test_variation_repeats_and_keeps_programs_valid(name):
    kind = make_plan(load_settings(BASE, KINDS[name])).configs[0].representation

    def lineage(seed):
        genomes = kind.random(9, rng := np.random.default_rng(seed))
        for _ in range(5):
            genomes = kind.checked("breed", kind.breed(genomes, rng), 9)
            assert kind.sizes(genomes).shape == (9,)
            yield kind.genes(genomes).tolist()

    first = list(lineage(0))
    assert first == list(lineage(0)) != list(lineage(1)) and first[0] != first[-1]


def trace_of(world_key, policy):
    world = Probe()
    world._islands_start(world_key)
    while (agent := world.turn()) >= 0:
        judgments, measurements = [0, 0], [0, 0]
        world.observe(agent, judgments, measurements)
        world.act(agent, policy[agent].act([*map(int, judgments), *map(float, measurements)]))
    return world.trace


@pytest.mark.parametrize("name", KINDS)
def test_exported_policies_decide_as_the_compiled_controller(name):
    plan, rng = make_plan(load_settings(BASE, KINDS[name])), np.random.default_rng(0)
    config = plan.configs[0]
    genomes = config.representation.breed(config.representation.random(40, rng), rng)
    if "q" in genomes.dtype.names:
        genomes["q"] = rng.integers(3, size=genomes["q"].shape)  # with ties
    compiled = HeldOut(plan, InlineExecutor()).play(config.controller(genomes, "frozen"), 40, Stream.TEST, 1)
    (world,), _ = common_episodes(plan.settings.seed, Stream.TEST, 1, 1)
    traces = []
    for at in range(40):
        source, luck = config.representation.view(genomes[at : at + 1]).python(), EpisodeRng(world)
        assert ("import numpy" in source) == ("It needs numpy" in source) == (name == "Network")
        exec(source, space := {})
        traces.append(trace_of(world, [space["Policy"](luck), space["Policy"](luck)]))
    assert traces == compiled[:, 0, 2].tolist() and len(set(traces)) > 12


@pytest.mark.parametrize("name", METHODS)
def test_a_search_improves_and_a_snapshot_stays_as_it_was_taken(name):
    plan = make_plan(load_settings(BASE, CASES[f"search {name}"] | {"training.fresh": False}))
    evaluators = LocalEvaluators(plan.problem.environment, plan.spaces)
    island = Island(plan.configs[0], 0, evaluators, Snapshot())
    early, late = island.advance(3, {}, True), island.advance(25, {}, True)
    assert late.history["mean"][-5:].mean() > early.history["mean"][0] + 3
    again = Island(plan.configs[0], 0, evaluators, early.snapshot).advance(25, {}, True)
    assert again.history["mean"].tolist() == late.history["mean"].tolist()
    assert len(late.snapshot.population.genomes) == plan.settings.islands.population


def test_islands_of_ones_own_kinds_stand_beside_ours(tmp_path):
    ours = {"representation": "score-tree", "selection.method": "elitist"}
    changes = {"islands.count": 4, "islands.overrides": {1: ours, 2: {"program.step": 1}, 3: ours}}
    result = run(tmp_path, KINDS["own_representation"], METHODS["racing"], changes)
    moves = {(row["source"], row["target"]) for row in result.migrations.to_pylist()}
    assert moves == {(0, 2), (2, 0), (1, 3), (3, 1)}
    assert json.loads((tmp_path / "settings.json").read_text())["program"] == {"step": 0.1}
