"""Exported policies against the compiled controllers, and names that must stay text."""

import csv
import io
import json
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest
from probe import QUOTES, SCRIPT, TEX, Probe

import islands
from islands.evaluators.rng import Stream
from islands.evolution.scoring import common_episodes
from islands.results.catalogue import views
from islands.results.viewing import export
from islands.views.diagram import Arrow, Diagram, Vertex

RULES = ["rules", "rules-pruned", "rules-ranked", "rules-weakened", "rules-tuned", "rules-compact"]
KINDS = [("gnp", name) for name in ("champion", "rules-pruned", "rules-compact")]
KINDS += [("decision-tree", "champion"), ("score-tree", "champion")]

# It runs with nothing installed, and draws from a copy of the compiled controllers' random stream.
DRIVER = """
import json, runpy, sys

class Luck:
    def __init__(self, key):
        self.state = key | 1
    def random(self):
        self.state = self.state * 0xF1357AEA2E62A9C5 % 2**64
        return (self.state >> 32) / 2**32

Policy, played = runpy.run_path(sys.argv[1])["Policy"], []
for key, turns in json.load(sys.stdin):
    luck = Luck(key)
    agents = [Policy(luck), Policy(luck)]
    played.append([agents[agent].act(observation) for agent, observation in turns])
print(json.dumps(played))
"""


def play(key, actions):
    world, turns, actions = Probe(), [], iter(actions)
    world._islands_start(key)
    while (agent := world.turn()) >= 0:
        judgments, measurements = [0, 0], [0, 0]
        world.observe(agent, judgments, measurements)
        turns.append((agent, [*map(int, judgments), *map(float, measurements)]))
        world.act(agent, next(actions, 0))
    return turns, world.trace


def assert_same_actions(run, name, file, compiled=None):
    export(run, name, out=file)
    worlds, own_keys = common_episodes(run.settings.seed, Stream.TEST, run.settings.test.episodes, 1)
    episodes = [
        (int(rng_keys), play(world, [])[0]) for world, rng_keys in zip(worlds, own_keys[0], strict=True)
    ]
    command = [sys.executable, "-I", "-S", "-c", DRIVER, file]
    played = json.loads(subprocess.check_output(command, input=json.dumps(episodes), text=True))
    traces = [play(world, actions)[1] for world, actions in zip(worlds, played, strict=True)]
    test = islands.evaluate(run.folder, compiled or name)["test"][compiled or name]
    assert sum(traces) == round(test["objectives"]["trace"] * len(traces))
    return {action for actions in played for action in actions}


@pytest.mark.parametrize("name", ["champion", "champion-frozen", *RULES])
def test_graphs_and_rules_act_as_compiled(probe_run, name, tmp_path):
    compiled = "champion-frozen" if name == "champion" else name
    assert len(assert_same_actions(probe_run("gnp"), name, tmp_path / "policy.py", compiled)) > 1


@pytest.mark.parametrize("representation", ["decision-tree", "score-tree"])
def test_trees_and_fronts_act_as_compiled(probe_run, representation, tmp_path):
    run = probe_run(representation)
    assert "front-1" in views(run)
    taken = [assert_same_actions(run, name, tmp_path / "policy.py") for name in ("champion", "front-1")]
    assert len(taken[0]) > 1


def load(run, name):
    space = {}
    exec(export(run, name), space)
    return space["Policy"]


@pytest.mark.parametrize("name", ["champion", "rules-compact"])
def test_probabilities_are_those_of_acting(probe_run, name):
    policy, rng, draws = load(probe_run("gnp"), name)(1), random.Random(0), 3000
    for _ in range(6):
        observation, memory = [rng.randrange(3), 0, rng.random(), rng.random() - 0.5], policy.memory
        chances, counts = policy.probabilities(observation), Counter()
        for _ in range(draws):
            policy.memory = memory
            counts[policy.act(observation)] += 1
        assert sum(chances) == pytest.approx(1)
        for action, chance in enumerate(chances):
            assert abs(counts[action] - draws * chance) <= 1 + 4 * (draws * chance * abs(1 - chance)) ** 0.5


def test_an_observation_may_use_names_and_is_checked(probe_run):
    policy = load(probe_run("gnp"), "rules-tuned")()
    named = dict(zip([*Probe.judgments, *Probe.measurements], [QUOTES, "1", 0.3, -1], strict=True))
    assert policy.probabilities(named) == policy.probabilities([2, 0, 0.3, -1])
    assert policy.probabilities(named) != policy.probabilities([1, 1, 0.3, -1])
    for wrong in ([0, 0, 0], [3, 0, 0, 0], [-1, 0, 0, 0], [0.5, 0, 0, 0], {SCRIPT: 0}):
        with pytest.raises(ValueError):
            policy.act(wrong)


@pytest.mark.parametrize(("representation", "name"), KINDS)
def test_names_stay_text_in_python_csv_and_latex(probe_run, representation, name):
    run = probe_run(representation)
    program = load(run, name)().program
    assert (program.actions, program.names) == ([*Probe.actions], [*Probe.judgments, *Probe.measurements])

    rows = list(csv.reader(io.StringIO(export(run, name, "csv"))))
    assert len(rows) > 1 and len(set(map(len, rows))) == 1
    for cell in (cell for row in rows for cell in row):
        assert not cell.startswith((*"=+-@",)) or re.fullmatch(r"-[\d.e+-]+", cell)

    body = "\n".join(line for line in export(run, name, "latex").splitlines() if not line.startswith("%"))
    bare = re.sub(r"\\[\\{}%$#_&]|\$-\$", "", body)
    assert r"\textless{}script\textgreater{}" in body
    assert not re.search(r"\\input|[%$#_\x1b]|<script|&amp", bare) and bare.count("{") == bare.count("}")


def test_csv_has_every_rule_and_says_which_were_pruned(probe_run):
    run = probe_run("gnp")
    pool, c = run.summary["pool"], run.settings.rules.c[0]
    rows = list(csv.DictReader(io.StringIO(export(run, "rules-pruned", "csv"))))
    assert len(rows) == len({row["rule"] for row in rows}) == pool["good"]
    assert sum(bool(row["pruned"]) for row in rows) == pool["common"] > 0
    for row in rows:
        assert bool(row["pruned"]) == (row["bad"] != "0")
        assert float(row["strength"]) == pytest.approx(float(row["fitness"]) + c * int(row["good"]))  # Eq. 1
    rows = list(csv.DictReader(io.StringIO(export(run, "rules-compact", "csv"))))
    assert (sum(not row["pruned"] for row in rows), len(rows)) == (pool["compact"], pool["tuned"])
    assert {row["origin"].split()[0] for row in rows} == {"island", "not"}


def drawn_by_graphviz(dot):
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    picture = subprocess.check_output(["dot", "-Kneato", "-Tsvg"], input=dot.encode())
    return {text.text for text in ElementTree.fromstring(picture).iter("{http://www.w3.org/2000/svg}text")}


def test_names_stay_text_in_dot():
    names = [SCRIPT, QUOTES, TEX, "=1+1", r"\N {a|b} größe"]
    diagram = Diagram([Vertex(name, "leaf") for name in names], [Arrow(0, 1, f'"]; {QUOTES}')])
    assert drawn_by_graphviz(diagram.dot()) == {*names, f'"]; {QUOTES}'}


@pytest.mark.parametrize(("representation", "name"), KINDS)
def test_graphviz_reads_every_label_as_written(probe_run, representation, name):
    run = probe_run(representation)
    diagram = views(run)[name]().diagram(40)
    labels = {part.label for part in (*diagram.vertices, *diagram.arrows)} - {""}
    assert labels and drawn_by_graphviz(export(run, name, "dot")) == labels
