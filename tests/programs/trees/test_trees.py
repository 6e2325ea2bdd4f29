from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.duplicates import Duplicates
from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.programs.decision_tree.trees import DecisionTrees
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.settings import TreeSettings
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import SOURCE

STILL = {"crossover_rate": 0, "mutation_rate": 0, "subtree_mutation_rate": 0, "jitter_rate": 0}


class Probe(Environment):
    """One decision. The objectives are the action, and what it was made on."""

    judgments = {"light": ["red", "amber", "green"]}
    measurements = ("x", "huge")
    cuts = {"x": [0.5]}
    actions = ("a", "b", "c")
    steps = 1
    objectives = {"action": "max", "light": "max", "x": "max"}

    def __init__(self):
        self.light, self.x = 0, 0.0

    def reset(self):
        self.light, self.x = self.randint(3), 4 * self.random() - 1

    def observe(self, agent, judgments, measurements):
        judgments[0], measurements[0], measurements[1] = self.light, self.x, 1e200

    def act(self, agent, action):
        return float(action)

    def outcome(self, objectives):
        objectives[1], objectives[2] = self.light, self.x


SPACES, ARENA, WORLDS = Spaces.of(Probe()), Arena(Probe()), keys(np.arange(21))


def play(controller, count):
    return ARENA.play(Batch(controller, WORLDS, np.tile(WORLDS, (count, 1))))


def genomes_of(trees, *shapes):
    """A shape is (name, child, ...), or (name, value) for a leaf."""

    def flat(shape):
        name, *rest = shape
        below = [node for child in rest if isinstance(child, tuple) for node in flat(child)]
        return [(trees.names.index(name), 1 + len(below), 0 if below or not rest else rest[0]), *below]

    genomes = np.zeros(len(shapes), trees.dtype)
    for genome, shape in zip(genomes, shapes, strict=True):
        for at, node in enumerate(flat(shape)):
            genome["function"][at], genome["size"][at], genome["value"][at] = node
    return genomes


def nodes(node):
    return [node, *(one for child in node.children for one in nodes(child))]


def depth(node):
    return max((1 + depth(child) for child in node.children), default=0)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([ScoreTrees, DecisionTrees]),
    st.integers(0, 6),
    st.sampled_from(["subtree", "compatible"]),
    st.sampled_from(["ramped", "full"]),
    st.integers(0, 999),
)
def test_limits_hold_after_every_operator(form, max_depth, crossover, initial, seed):
    limits = {"max_nodes": 15, "max_depth": max_depth, "crossover": crossover, "initial": initial}
    rng = np.random.default_rng(seed)
    genomes = form(TreeSettings(**limits), SPACES).random(9, rng)
    for rate in [*STILL] * 3:
        trees = form(TreeSettings(**limits, **STILL | {rate: 1}), SPACES)
        genomes = trees.breed(genomes, rng)
        trees.check(genomes)
        for genome, size in zip(genomes, trees.sizes(genomes), strict=True):
            root = trees.nested(genome)
            assert len(nodes(root)) == size <= 15
            assert depth(root) <= max_depth
            assert all(len(one.children) == trees.breeder.arities[one.function] for one in nodes(root))


@pytest.mark.parametrize("crossover", ["subtree", "compatible"])
def test_crossover_only_moves_nodes_between_mates(crossover):
    trees = ScoreTrees(TreeSettings(**STILL | {"crossover_rate": 1, "crossover": crossover}), SPACES)
    parents = trees.random(40, rng := np.random.default_rng(0))
    children = trees.breed(parents.copy(), rng)
    assert (children != parents).mean() > 0.9
    for pair in np.arange(40).reshape(-1, 2):
        before, now = (
            Counter((one.name, one.value) for genome in group[pair] for one in nodes(trees.nested(genome)))
            for group in (parents, children)
        )
        assert before == now


def test_compatible_crossover_pairs_the_subtrees_with_like_leaves():
    trees = ScoreTrees(TreeSettings(), SPACES)
    mother, father = genomes_of(
        trees,
        ("ADD", ("constant", 1), ("MUL", ("x", 1), ("huge", 1))),
        ("IF", ("x", 1), ("light = red", 1), ("SUB", ("huge", 1), ("x", 1))),
    )
    breeder = trees.breeder.prepared()
    assert breeder.compatibility(mother, 2, father, 1) == 2 / 3
    assert breeder.compatibility(mother, 0, father, 0) == 4 / 7
    assert breeder.most_compatible(mother, 0, father, 0) == (2, 3)


def test_mutation_follows_equations_1_and_2_and_keeps_arity():
    trees = ScoreTrees(TreeSettings(**STILL | {"mutation_rate": 1}), SPACES)
    parents = trees.random(200, rng := np.random.default_rng(0))
    children, leaves = trees.breed(parents.copy(), rng), parents["size"] == 1
    value, momentum = parents["value"][leaves], parents["momentum"][leaves]
    assert 0 <= value.min() < value.max() <= 1
    np.testing.assert_allclose(abs(momentum), value / 3, rtol=1e-6)
    assert 0.4 < (momentum > 0).mean() < 0.6
    factor = children["momentum"][leaves] / momentum
    assert 0.9 <= factor.min() < 0.91 and 1.09 < factor.max() <= 1.1
    np.testing.assert_allclose(children["value"][leaves], value + children["momentum"][leaves], rtol=1e-6)
    binary = (parents["size"] > 1) & (parents["function"] != trees.names.index("IF"))
    np.testing.assert_array_equal(children["function"] != parents["function"], binary)
    np.testing.assert_array_equal(children["size"], parents["size"])


def test_values_stay_finite():
    trees = ScoreTrees(TreeSettings(mutation_rate=1, jitter_rate=1, subtree_mutation_rate=0), SPACES)
    genomes = genomes_of(trees, *[("x", 3e38)] * 20)
    genomes["momentum"][:, 0] = 3e38
    assert np.isfinite(trees.breed(genomes, np.random.default_rng(0))["value"]).all()


def test_operators_that_are_left_out_never_appear():
    trees, rng = (
        ScoreTrees(TreeSettings(operators=["SUB", "MUL"], mutation_rate=0.5), SPACES),
        np.random.default_rng(0),
    )
    genomes = trees.breed(trees.random(100, rng), rng)
    assert {trees.names[one] for one in genomes["function"][genomes["size"] > 1]} == {"SUB", "MUL"}


def test_a_score_picks_an_action_by_bands_and_reads_judgments():
    trees = ScoreTrees(TreeSettings(threshold=0.25), SPACES)
    genomes = genomes_of(trees, ("x", 0.5), ("IF", ("light = amber", 1), ("constant", 9), ("x", -1)))
    (first, light, x), (second, *_) = play(trees.controller(genomes, "testing"), 2).objectives.transpose(
        0, 2, 1
    )
    np.testing.assert_array_equal(first, np.digitize(x / 2, [0.25, 1.25]))
    np.testing.assert_array_equal(second, np.where(light == 1, 2, -x > 0.25))


def test_overflow_is_a_fault_unless_its_branch_is_not_taken():
    trees, one = ScoreTrees(TreeSettings(), SPACES), ("constant", 1)
    overflow = ("MUL", ("huge", 1), ("huge", 1))
    shapes = [overflow, ("SUB", overflow, overflow), ("IF", overflow, one, one), ("IF", one, one, overflow)]
    faulty = play(trees.controller(genomes_of(trees, *shapes), "testing"), 4).faulty
    assert faulty.mean(axis=1).tolist() == [1, 1, 1, 0]


def test_twins_are_those_that_answer_alike_and_never_overflow():
    spaces = Spaces({}, ["x", "huge"], [], ["a", "b", "c"], 0, 1)
    trees, xs = ScoreTrees(TreeSettings(), spaces), np.linspace(-1, 0, 99)
    overflow = ("MUL", ("huge", 1), ("huge", 1))
    shapes = [("x", 1), ("constant", 0), ("x", 4), ("constant", -1), overflow, overflow, ("x", 2), ("x", 3)]
    observations = np.column_stack([[*xs, 0.4], np.full(100, 1e200)])  # only the last tells them apart
    like = Duplicates(observations, spaces).find(trees.controller(genomes_of(trees, *shapes), "testing"), 8)
    assert like.tolist() == [0, 1, 2, 1, 4, 5, 0, 2]


def test_a_decision_tree_acts_as_read_and_its_paths_are_its_rules():
    trees = DecisionTrees(TreeSettings(sequences=False), SPACES)
    genomes, expected = trees.random(15, np.random.default_rng(0)), set()
    sources = np.zeros(15, SOURCE)
    sources["turns"] = len(WORLDS)
    scores = play(trees.tracer(genomes, sources), 15)
    np.testing.assert_array_equal(
        scores.objectives, play(trees.controller(genomes, "testing"), 15).objectives
    )
    for genome, episodes in zip(genomes, scores.objectives, strict=True):
        for action, light, x in episodes:
            node, asked = trees.nested(genome), [ABSENT, ABSENT]
            while node.children:
                asked[node.function] = int((light, x > 0.5)[node.function])
                node = node.children[asked[node.function]]
            assert node.name == SPACES.actions[int(action)]
            expected |= {(*asked, action)} if max(asked) > ABSENT else set()
    assert set(map(tuple, np.column_stack(Codec(SPACES).decode(scores.result["key"])))) == expected


class Relay(Environment):
    """Two agents see lights that follow a script. The objectives are their actions, as digits."""

    judgments = Probe.judgments
    actions, agents, steps = Probe.actions, 2, 20
    objectives = {"first": "max", "second": "max"}

    def __init__(self):
        self.script, self.digits = np.random.default_rng(0).integers(3, size=(2, 21)), np.zeros(2)
        self.taken = np.zeros(2, int)

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.script[agent, self.taken[agent]]

    def act(self, agent, action):
        self.digits[agent] = 3 * self.digits[agent] + action
        self.taken[agent] += 1
        return 0.0

    def outcome(self, objectives):
        objectives[0], objectives[1] = self.digits[0], self.digits[1]


def test_a_sequence_goes_on_where_each_agent_stopped():
    def run(node, lights, taken):  # as Koza's interpreter does
        if node.name.startswith("THEN"):
            for child in node.children:
                run(child, lights, taken)
        elif node.children:
            run(node.children[lights[min(len(taken), 20)]], lights, taken)
        else:
            taken.append(str(Probe.actions.index(node.name)))

    relay = Relay()
    trees = DecisionTrees(TreeSettings(initial_depth=4), Spaces.of(relay))
    genomes = trees.random(60, np.random.default_rng(0))
    scores = Arena(relay).play(
        Batch(trees.controller(genomes, "testing"), WORLDS[:1], keys(np.zeros((60, 1))))
    )
    assert {"THEN2", "THEN3"} <= {trees.nested(genome).name for genome in genomes}
    for genome, digits in zip(genomes, scores.objectives[:, 0], strict=True):
        for lights, ours in zip(relay.script, digits, strict=True):
            taken = []
            while len(taken) < 20:
                run(trees.nested(genome), lights, taken)
            assert ours == int("".join(taken[:20]), 3)


@pytest.mark.parametrize(
    ("field", "slot", "value"),
    [
        *[
            ("size", 0, 0),
            ("size", 0, 200),
            ("size", 0, 6),
            ("size", 1, 2),
            ("size", 1, 60000),
            ("size", 2, 0),
        ],
        *[("function", 0, 3), ("function", 2, 0), ("function", 2, 99), ("value", 2, np.inf), ("value", 9, 1)],
    ],
)
def test_a_damaged_genome_is_refused(field, slot, value):
    trees = ScoreTrees(TreeSettings(), SPACES)
    genomes = genomes_of(trees, ("ADD", ("MUL", ("x", 1), ("x", 1)), ("x", 1)))
    trees.check(genomes)
    genomes[field][0, slot] = value
    with pytest.raises(ValueError):
        trees.check(genomes)


def test_a_tree_past_the_depth_limit_is_refused():
    trees = ScoreTrees(TreeSettings(max_depth=1), SPACES)
    with pytest.raises(ValueError, match="deeper"):
        trees.check(genomes_of(trees, ("ADD", ("x", 1), ("MUL", ("x", 1), ("x", 1)))))


def test_a_decision_tree_needs_judgments():
    with pytest.raises(InputError, match="needs judgments"):
        DecisionTrees(TreeSettings(), Spaces({}, ["x"], [], ["a", "b"], 0, 1))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 6),
    st.sampled_from([None, ["MUL"], ["SUB", "DIV", "NEG"], ["ADD", "DIV", "IF", "SIN"]]),
    st.integers(0, 999),
)
def test_edits_keep_to_the_limits_and_the_operators(max_depth, operators, seed):
    given = TreeSettings(max_nodes=15, max_depth=max_depth, operators=operators, edit_rate=1)
    trees, rng = ScoreTrees(given, SPACES), np.random.default_rng(seed)
    genomes = trees.random(9, rng)
    for _ in range(20):
        trees.check(genomes := trees.breed(genomes, rng))
        assert {*genomes["function"][genomes["size"] > 1]} <= {*trees.breeder.inner}


def test_blending_mixes_like_weights_and_exchanges_unlike_subtrees():
    trees = ScoreTrees(TreeSettings(), SPACES)
    mother, father = ("ADD", ("x", 2), ("huge", 1)), ("ADD", ("x", 4), ("MUL", ("x", 5), ("x", 6)))
    breeder, sizes = trees.breeder.prepared(), set()
    for _ in range(20):
        pair = genomes_of(trees, mother, father)
        breeder.blend(*pair)
        trees.check(pair)
        weights, others = zip(*(trees.nested(one).children for one in pair), strict=True)
        assert all(2 < one.value < 4 for one in weights)
        assert sum(one.value for one in weights) == pytest.approx(6)
        assert {*others} == {trees.nested(one).children[1] for one in genomes_of(trees, mother, father)}
        sizes.add(int(trees.sizes(pair)[0]))
    assert sizes == {3, 5}


def test_an_edit_is_one_small_change():
    trees = ScoreTrees(TreeSettings(operators=["ADD", "MUL"], edit_rate=1), SPACES)
    parent = ("ADD", ("x", 2), ("constant", 3))
    children = trees.breed(genomes_of(trees, *[parent] * 400), np.random.default_rng(0))
    # An operand alone; new weights or a new leaf; a new term; a new factor.
    assert {*trees.sizes(children)} == {1, 3, 5, 7}
    for child in map(trees.nested, children):
        values = [one.value for one in nodes(child) if not one.children]
        assert values != [2, 3]
        if len(values) > 2:
            assert {2, 3} <= {*values}
        if len(values) == 4:
            (factor,) = [one.children[1] for one in nodes(child) if one.name == "MUL"]
            assert (factor.name, *factor.children[0][1:3]) == ("ADD", "constant", 1)
