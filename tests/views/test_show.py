import re
import subprocess
import sys

import numpy as np
import pytest

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.programs.decision_tree.trees import DecisionTrees
from islands.programs.decision_tree.view import DecisionView
from islands.programs.gnp.graphs import Graphs
from islands.programs.gnp.settings import GnpSettings
from islands.programs.gnp.view import GraphView
from islands.programs.score_tree import algebra
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.programs.score_tree.view import ScoreView
from islands.programs.trees.genome import Node
from islands.programs.trees.settings import TreeSettings
from islands.results.catalogue import view_of
from islands.results.viewing import export, show
from islands.views import layout
from islands.views.policies.base import Agent

SPACES = Spaces({"light": ["red", "amber", "green"]}, ["x", "y"], [(0, 0.0), (0, 1.0)], ["stop", "go"], 0, 1)


def test_a_graph_is_shown_without_unreachable_nodes():
    graphs = Graphs(GnpSettings(judgment_nodes=2, processing_nodes=2, subnodes=1), SPACES)
    genomes = np.zeros(1, graphs.dtype)
    genomes["function"][0, :, 0] = [0, 1, 3, 4]
    genomes["link"][0, :, 0] = [[2, 2, 3], [0, 0, 0], [0, 1, 1], [0, 1, 1]]  # an action follows only link 0
    assert [" ".join(line.split()) for line in GraphView(graphs, genomes).lines(None)] == [
        "node 0 ask light red, amber -> 2; green -> 3",
        "node 2 do stop -> 0",
        "node 3 do go -> 0",
    ]


def test_a_formula_is_simplified():
    trees = ScoreTrees(TreeSettings(), SPACES)
    ADD, SUB, MUL, IF = map(trees.names.index, ("ADD", "SUB", "MUL", "IF"))

    def node(function, *children):
        return Node(function, "", 0.0, children)

    def leaf(weight, input=None):
        return Node(CONSTANT if input is None else FIRST_INPUT + input, "", weight, ())

    settled = node(IF, node(SUB, leaf(1), leaf(2)), leaf(9, 1), node(MUL, leaf(2, 0), leaf(3, 0)))
    cancelled = node(SUB, node(ADD, leaf(2, 1), leaf(1, 0)), node(MUL, leaf(4), leaf(0.5, 1)))
    formula = algebra.simplify(trees, node(SUB, node(ADD, leaf(-1), settled), cancelled))
    assert algebra.plain(["x", "y"]).write(formula) == "6 * x**2 - x - 1"


def test_random_formulas_keep_their_value():
    trees, rng = ScoreTrees(TreeSettings(initial_depth=5), SPACES), np.random.default_rng(0)
    exact = algebra.plain(["x", "y", "red", "amber", "green"])._replace(number=repr)
    for genome in trees.random(150, rng):
        view = ScoreView(trees, np.array([genome]))
        program, text = view.program(), exact.write(view.sums["score"])
        assert layout.draw(view.diagram(None)).shapes
        for light in range(3):
            x, y = rng.normal(size=2).tolist()
            names = {"x": x, "y": y, "red": light == 0, "amber": light == 1, "green": light == 2}
            assert eval(text, names) == pytest.approx(
                program.values(program.read([light, x, y]))[0], abs=1e-9
            )


def test_random_decision_trees_keep_their_actions_and_ask_nothing_twice():
    trees, rng = DecisionTrees(TreeSettings(initial_depth=5), SPACES), np.random.default_rng(0)
    for genome in trees.random(150, rng):
        view = DecisionView(trees, np.array([genome]))
        agent, ahead = Agent(view.program()), []
        for light, x in rng.integers(3, size=(60, 2)).tolist():
            node = ahead.pop() if ahead else trees.nested(genome)
            while node.children:
                if node.name.startswith("THEN"):
                    node, ahead = node.children[0], [*ahead, *node.children[:0:-1]]
                else:
                    node = node.children[[light, int(x > 0), int(x > 1)][node.function]]
            assert SPACES.actions[agent.act([light, x, 0])] == node.name
        for rule in view.table(None)["rule"].to_pylist():
            assert rule.count("light is") <= 1 and not ("x > 1" in rule and "x <= 0" in rule)


def test_a_sequence_is_shown_as_steps():
    trees = DecisionTrees(TreeSettings(), SPACES)
    genomes = np.zeros(1, trees.dtype)
    genomes["function"][0, :7] = list(
        map(trees.names.index, ["THEN3", "stop", "x > 1", "go", "stop", "go", "light"])
    )
    genomes["size"][0, :6] = [6, 1, 3, 1, 1, 1]
    assert DecisionView(trees, genomes).lines(None) == [
        *("node 0:", "    always stop, and go on at node 1"),
        *("node 1:", "    if x <= 1: go, and go on at node 2", "    if x > 1: stop, and go on at node 2"),
        *("node 2:", "    always go"),
    ]


def test_the_rules_that_decided_add_up_to_the_policy(probe_run):
    run, observation = probe_run("gnp"), [1, 0, 0.6, 0.4]
    before = [[2, 0, 0.1, -1], observation]
    text = show(run, "rules-tuned", observation=observation, after=[2, 0], before=before, limit=0)
    sums = np.zeros(3)
    for action, strength in re.findall(r"^(?:if .* then|always) (\S+) +(\S+)$", text, re.MULTILINE):
        sums[run.spaces.actions.index(action)] += float(strength)
    program = view_of(run, "rules-tuned").program()
    seen, memory = program.read(observation), [program.read(one).results for one in before]
    assert np.exp(sums) / np.exp(sums).sum() == pytest.approx(
        program.chances(seen, [(memory[1], 0), (memory[0], 2)]), abs=2e-3
    )

    text = show(run, "rules", observation=observation, limit=0)
    winner = text.rpartition("Action: ")[2]
    average = re.search(rf"^{re.escape(winner)} +(\S+)", text, re.MULTILINE)[1]
    shares = [float(line.split()[-1]) for line in text.splitlines() if line.startswith("if ")]
    assert sum(shares) == pytest.approx(float(average), rel=2e-3)


@pytest.mark.parametrize("representation", ["gnp", "decision-tree", "score-tree"])
def test_an_observation_may_be_typed_in_several_ways(probe_run, representation):
    run = probe_run(representation)
    expected = show(run, observation=[1, 0, 0.6, -2])
    # The second judgment's first result is named "1".
    for typed in ("1,1,0.6,-2", " <script>, 1, .6, -2.0, ", "[1, 1, 0.6, -2]", "1  1 6e-1 -2"):
        assert show(run, observation=typed) == expected
    assert re.search("^(Action|Chances): ", expected, re.MULTILINE) and "\x1b" not in show(run)


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (show, {"controller": "champ"}, "no controller 'champ'; choose from: champion, "),
        (show, {"controller": "random"}, "is a baseline"),
        (show, {"observation": "0,0"}, "has 4 values, not 2"),
        (show, {"observation": "7,0,0,0"}, "is 7, not 0 to 2"),
        (show, {"observation": "0,0,0,many"}, "many"),
        (show, {"observation": "größe=1,width=2"}, "no 'width'"),
        (show, {"observation": "größe=1,größe=2"}, "twice"),
        (show, {"observation": "0,0,0,0", "node": 999}, "999"),
        (show, {"observation": "0,0,0,0", "after": "0"}, "--after means nothing to champion"),
        (show, {"controller": "rules-tuned", "after": "jump"}, "no action 'jump'"),
        (
            show,
            {"controller": "rules-tuned", "observation": "0,0,0,0", "before": ["0,0,0,0"]},
            "needs an action",
        ),
        (show, {"controller": "rules-tuned", "observation": "0,0,0,0", "before": ["0"]}, "--before: an"),
        (show, {"node": 0}, "--node needs --observation"),
        (show, {"limit": -1}, "--limit"),
        (export, {"format": "png"}, "--format"),
        (export, {"format": "python", "limit": 5}, "needs all its rules"),
        (export, {"format": "csv", "out": "."}, "cannot write"),
    ],
)
def test_bad_input_is_named(probe_run, call, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call(probe_run("gnp"), **options)


def test_the_commands_import_neither_the_users_code_nor_a_compiler(probe_run, tmp_path):
    folder, policy = str(probe_run("gnp").folder), str(tmp_path / "new" / "policy.py")
    commands = [["show", folder], ["export", folder, "--out", policy], ["report", folder]]
    script = f"""
import sys
from islands.cli.main import app
for command in {commands!r}:
    app(command, standalone_mode=False)
assert not {{"probe", "numba", "ray", "matplotlib"}} & set(sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "A GNP graph" in printed and policy in printed and "report.html" in printed
