import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands import TileWorld
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.problems.tileworld import maps
from islands.problems.tileworld.world import World
from islands.programs.gnp.graphs import Graphs
from islands.programs.gnp.settings import GnpSettings
from islands.rules.keys import Codec
from islands.rules.table import GOOD, SOURCE

JF, MF, TL = 0, 8, 9


def default_world():
    return World(maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3, steps=100)


SPACES = Spaces.of(default_world())


def walk(genome, worlds, visits=5, alpha=0.9, gamma=0.9):
    """Greedy GNP-Sarsa as methods are written, one node at a time. Returns scores, Q and the rules fired."""
    q, scores, fired = genome["q"].copy(), [], []
    alpha, gamma = np.float32(alpha), np.float32(gamma)
    for key in worlds:
        world, score = TileWorld(default_world(), key), 0
        agents = [{"node": genome["start"], "last": None, "reward": 0, "asked": {}} for _ in range(3)]
        for number, agent in list(enumerate(agents)) * 100:
            seen = world.observe(number)
            for _ in range(visits):
                choice = agent["node"], q[agent["node"]].argmax()
                if agent["last"]:
                    q[agent["last"]] += alpha * (agent["reward"] + gamma * q[choice] - q[agent["last"]])
                function = int(genome["function"][choice])
                agent.update(
                    last=choice, reward=0, node=genome["link"][choice][seen[function] if function < 8 else 0]
                )
                if function < 8:
                    agent["asked"][function] = seen[function]
                    continue
                agent["reward"] = world.act(number, function - 8)
                score += agent["reward"]
                if agent["asked"]:
                    fired.append((*(agent["asked"].get(j, -1) for j in range(8)), function - 8))
                agent["asked"] = {}
                break
        scores.append(score)
    return scores, q, fired


def test_sarsa_on_a_worked_example():
    graphs = Graphs(GnpSettings(epsilon=0, alpha=0.5, gamma=0.8), SPACES)
    genomes = np.zeros(1, graphs.dtype)
    genomes["function"][0, 0], genomes["link"][0, 0] = JF, 1
    genomes["function"][0, 1], genomes["link"][0, 1] = (TL, MF), 0
    genomes["q"][0, :2] = [[0.2, 0.1], [0.0, 0.4]]
    world = World(maps.parse_map(">TO."), steps=2, respawn=False)
    scores = Arena(world).play(Batch(graphs.controller(genomes, "training"), keys(0), keys(0)[None]))
    # Step 1: judge, then push and earn 1.   Q[0] = 0.2 + 0.5 * (0 + 0.8 * 0.4 - 0.2)     = 0.26
    # Step 2: judge.                         Q[1] = 0.4 + 0.5 * (1 + 0.8 * 0.26 - 0.4)    = 0.804
    #         then move.                     Q[0] = 0.26 + 0.5 * (0 + 0.8 * 0.804 - 0.26) = 0.4516
    assert scores.result[0, :2] == pytest.approx(np.array([[0.4516, 0.1], [0.0, 0.804]]))
    assert scores.objectives[0, 0, 0] == 1


@pytest.mark.parametrize("judgment_time", [1, 2])
def test_scores_q_values_and_rules_are_those_of_a_plain_walk(judgment_time):
    graphs = Graphs(GnpSettings(epsilon=0, judgment_time=judgment_time), SPACES)
    rng, arena, worlds = np.random.default_rng(1), Arena(default_world()), keys(5, np.arange(2))
    genomes = graphs.random(30, rng)
    genomes["q"] = rng.random(genomes["q"].shape)
    scores = arena.play(Batch(graphs.controller(genomes, "training"), worlds, keys(0, np.ones((30, 2), int))))
    chosen = np.argsort(-scores.objectives[..., 0].sum(axis=1))[:3]
    walks = [walk(genomes[at], worlds, visits={1: 5, 2: 3}[judgment_time]) for at in chosen]
    assert scores.objectives[chosen, :, 0].tolist() == [dropped for dropped, _, _ in walks]
    assert scores.objectives[chosen].sum() > 0
    assert np.array_equal(scores.result[chosen], [q for _, q, _ in walks])

    sources = np.array([(GOOD, fitness, 0, 600) for fitness in (3.0, 2.0, 1.0)], SOURCE)
    rules = arena.play(
        Batch(graphs.tracer(genomes[chosen], sources), worlds, keys(0, np.ones((3, 2), int)))
    ).result
    found = map(tuple, np.column_stack(Codec(SPACES).decode(rules["key"])).tolist())
    counted = zip(rules["count"][:, GOOD], rules["fitness"][:, GOOD], rules["fired"], strict=True)
    expected = {}
    for fitness, (_, _, fired) in zip((3.0, 2.0, 1.0), walks, strict=True):
        for rule in set(fired):
            count, best, times = expected.get(rule, (0, 0, 0))
            expected[rule] = count + 1, max(best, fitness), times + fired.count(rule)
    assert dict(zip(found, counted, strict=True)) == expected


def test_epsilon_is_the_share_of_random_choices():
    graphs = Graphs(GnpSettings(epsilon=0.2, alpha=0), SPACES)
    genomes = np.zeros(1, graphs.dtype)
    genomes["function"][0, 0] = TL, MF  # only exploring, and then half the time, takes sub-node 1
    worlds = keys(1, np.arange(20_000))
    world = World(maps.parse_map(">TO."), steps=1, respawn=False)
    scores = Arena(world).play(Batch(graphs.controller(genomes, "frozen"), worlds, worlds[None]))
    assert scores.objectives[..., 0].mean() == pytest.approx(0.1, abs=0.007)


def test_a_score_does_not_depend_on_the_rest_of_the_batch():
    graphs, arena, worlds = Graphs(GnpSettings(), SPACES), Arena(default_world()), keys(2, np.arange(3))
    genomes, rng_keys = (
        graphs.random(60, np.random.default_rng(0)),
        keys(np.arange(60)[:, None], np.arange(3)),
    )
    for mode in ("training", "testing"):
        whole = arena.play(Batch(graphs.controller(genomes, mode), worlds, rng_keys))
        part = arena.play(Batch(graphs.controller(genomes[31:50], mode), worlds, rng_keys[31:50]))
        assert np.array_equal(whole.objectives[31:50], part.objectives)


def test_a_new_graph_has_five_nodes_for_each_function():
    genome = Graphs(GnpSettings(), SPACES).random(1, np.random.default_rng(0))[0]
    assert [np.bincount(layer).tolist() for layer in genome["function"].T] == [[5] * 12] * 2


def test_the_papers_295_children_are_120_by_crossover_and_175_by_mutation():
    graphs, rng = Graphs(GnpSettings(crossover_rate=1, mutation_rate=0), SPACES), np.random.default_rng(0)
    parents = graphs.random(295, rng)
    children = graphs.breed(parents.copy(), rng)
    assert (children != parents).sum() == 120
    assert np.array_equal(children[:120], np.concatenate([parents[60:120], parents[:60]]))


def test_mutation_redraws_at_its_rate():
    graphs, rng = Graphs(GnpSettings(crossover_share=0), SPACES), np.random.default_rng(0)
    parents = graphs.random(2000, rng)
    children = graphs.breed(parents.copy(), rng)
    assert (children["link"] != parents["link"]).mean() == pytest.approx(0.01 * 59 / 60, rel=0.03)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.integers(1, 300),
    st.integers(1, 9),
    st.integers(1, 3),
    st.floats(0, 1),
    st.integers(1, 7),
)
def test_variation_keeps_graphs_whole_and_sizes_count_what_can_be_reached(
    seed, judges, actors, subnodes, rate, count
):
    options = {"subnodes": subnodes, "mutation_rate": rate, "crossover_rate": rate}
    graphs = Graphs(GnpSettings(judgment_nodes=judges, processing_nodes=actors, **options), SPACES)
    rng = np.random.default_rng(seed)
    children = graphs.breed(graphs.random(count, rng), rng)
    graphs.check(children)
    assert (children["function"][:, :judges] < 8).all() and (children["function"][:, judges:] >= 8).all()
    genome, reached, waiting = children[0], set(), [children[0]["start"]]
    while waiting:
        if (node := waiting.pop()) not in reached:
            reached.add(node)
            waiting += genome["link"][node, :, : 5 if node < judges else 1].ravel().tolist()
    assert graphs.sizes(children)[0] == len(reached)
