import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import islands
from islands.evaluators.batches import Batch
from islands.evaluators.controller import Obedient
from islands.evaluators.sampling import quantile_cuts, record
from islands.evaluators.user.compile_check import check_compilation
from islands.evaluators.user.guarded import GuardedArena

SMALL = {
    "representation": "gnp",
    "generations": 4,
    "islands": {"count": 2, "population": 12},
    "migration.interval": 2,
    "training.episodes": 2,
    "validation.episodes": 3,
    "test.episodes": 5,
    "rules": {"matching": False},
    "report": False,
}
SOURCE = """
import islands
from own_prize import prize

class Guess(islands.Environment):
    measurements = ("number",)
    actions = ("low", "high")
    steps = 20

    def __init__(self, scale=1.0):
        self.scale = scale

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.number = self.random() * self.scale

    def act(self, agent, action):
        return prize(action == (self.number > 0.5))
"""


class Guess(islands.Environment):
    measurements = ("number",)
    actions = ("low", "high")
    steps = 20

    def __init__(self, scale=1.0):
        self.scale = scale

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.number = self.random() * self.scale

    def act(self, agent, action):
        return action == (self.number > 0.5)


def run(folder, changes=None, environment=Guess):
    return islands.run(SMALL, changes, environment=environment, out=folder, inline=True)


@pytest.mark.slow
def test_uncompiled_gives_the_same_run_and_says_so(tmp_path):
    auto = {"representation": "auto"}
    compiled, plain = (
        run(tmp_path / str(on), auto | {"problem.compile": on}).summary for on in (True, False)
    )
    assert (compiled["digest"], compiled["test"]) == (plain["digest"], plain["test"])
    assert compiled["pool"]["good"] > 0
    assert compiled["notes"] == []
    assert "uncompiled" in plain["notes"][0]


def test_a_class_may_use_the_names_of_hooks_that_it_does_not_use(tmp_path):
    class Namesake(Guess):
        situation = situations = 3

        def catch_up(self):
            return self.situation - 3

        def act(self, agent, action):
            return self.catch_up() + Guess.act(self, agent, action)

    changes = {"representation": "score-tree"}
    ours, plain = run(tmp_path / "a", changes, Namesake).summary, run(tmp_path / "b", changes).summary
    assert (ours["digest"], ours["notes"]) == (plain["digest"], [])


def test_cuts_are_quantiles_and_are_kept_with_the_run(tmp_path):
    run(tmp_path / "a", {"problem.cuts": 3})
    cuts = [value for _, value in json.loads((tmp_path / "a/run.json").read_text())["senses"]["cuts"]]
    assert cuts == pytest.approx([0.25, 0.5, 0.75], abs=0.03)
    same = islands.evaluate(tmp_path / "a", "champion", {"problem.cuts": 9}, objects=[Guess])
    assert same["test"]["champion"] == islands.load(tmp_path / "a").summary["test"]["champion"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0.0, 1.0, 1 / 3]), min_size=2), st.integers(1, 9))
def test_each_cut_splits_the_values_in_its_own_way(values, count):
    above = [sum(value > cut for value in values) for cut in quantile_cuts(np.array(values), count)]
    assert 1 <= len(above) == len(set(above)) <= count
    assert len(set(values)) == 1 or all(0 < number < len(values) for number in above)


def test_an_object_is_never_replaced_by_a_default_one(tmp_path):
    run(tmp_path / "a", environment=Guess(2.0))
    with pytest.raises(islands.InputError, match="given from Python"):
        islands.resume(tmp_path / "a", {"generations": 5}, inline=True)
    resumed = islands.resume(tmp_path / "a", {"generations": 5}, objects=[Guess(2.0)], inline=True)
    assert resumed.summary["generations"] == 5


def test_only_an_environment_is_called(tmp_path):
    problem = {"name": "os:mkdir", "arguments": {"path": str(tmp_path / "made")}}
    with pytest.raises(islands.InputError, match="neither a subclass"):
        islands.run({"problem": problem}, out=tmp_path / "a", inline=True)
    assert not list(tmp_path.iterdir())


def test_own_policies_are_used_and_checked(tmp_path):
    calls = set()

    def parents(costs, count, rng):
        calls.add("parents")
        return rng.integers(3, size=count)

    def leaving(costs, count, rng):
        calls.add("leaving")
        return range(count)

    def replaced(costs, count, rng):
        calls.add("replaced")
        return len(costs) - 1 - np.arange(count)

    def vary(genomes, rng, representation):
        calls.add("vary")
        return representation.breed(genomes, rng)

    def broken(genomes, rng, representation):
        genomes["link"] = 200
        return genomes

    policies = {"selection.parents": parents, "migration.emigrants": leaving, "migration.replace": replaced}
    run(tmp_path / "a", policies | {"variation": vary})
    assert calls == {"parents", "leaving", "replaced", "vary"}
    with pytest.raises(islands.RunError, match="cannot run"):
        run(tmp_path / "b", {"variation": broken})
    with pytest.raises(islands.RunError, match="whole numbers from 0 to 11"):
        run(tmp_path / "c", {"selection.parents": lambda costs, count, rng: [12] * count})


@pytest.mark.slow
def test_a_module_beside_the_settings_reaches_ray_workers_and_edits_are_seen(tmp_path):
    def command(*words):
        done = subprocess.run(
            [sys.executable, "-B", "-m", "islands", *words], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (folder := tmp_path / "project").mkdir()
    (folder / "own_guess.py").write_text(SOURCE)
    (folder / "own_prize.py").write_text("def prize(right):\n    return right * 1.0\n")
    keys = {
        "problem.name": "own_guess:Guess",
        "islands": {"count": 1, "population": 12},
        "rules": {"enabled": False},
    }
    (folder / "run.yaml").write_text(json.dumps(SMALL | keys))
    command("run", "project/run.yaml", "--out", "out")
    before = islands.load(tmp_path / "out").summary["test"]["champion"]["mean"]
    (folder / "own_prize.py").write_text("def prize(right):\n    return right * 2.0\n")
    assert json.loads(command("evaluate", "out", "--json"))["test"]["champion"]["mean"] == 2 * before > 0


def test_a_result_that_observe_leaves_alone_stays_as_it_was():
    class Counter(islands.Environment):
        judgments = {"count": tuple("abcd"), "odd": ("no", "yes")}
        actions, steps = ("one", "other"), 6

        def observe(self, agent, judgments, measurements):
            judgments[1] = self._islands_steps_taken % 2
            if judgments[1]:
                judgments[0] += 1

        def act(self, agent, action):
            return 0

    environment = check_compilation(Counter()).environment
    trace = record(GuardedArena(environment).play_compiled, environment, 0)
    assert trace.turns[:, 2].tolist() == [1, 1, 2, 2, 3, 3]


def test_a_cut_is_not_taken_for_a_result_out_of_range():
    class Cut(Guess):
        cuts = {"number": [0.5]}

    arena, keys = (
        GuardedArena(check_compilation(Cut()).environment),
        np.arange(1, 7, dtype=np.uint64).reshape(2, 3),
    )
    assert (arena.play_compiled(Batch(Obedient(), keys, keys)).objectives == 20).all()
