"""The searches `racing` and `memetic`, and their parts, on costs that are worked out in plain Python."""

import numpy as np
import pytest

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Output, Spaces
from islands.programs.decision_tree.trees import DecisionTrees
from islands.programs.score_tree.growth import Grower, tunable
from islands.programs.score_tree.trees import CONSTANT, FIRST_INPUT, ScoreTrees
from islands.programs.trees.branches import genomes_of, program_of
from islands.programs.trees.settings import TreeSettings
from islands.search.cma import Gaussian
from islands.search.memetic import Memetic
from islands.search.population import Population
from islands.search.racing import Racing
from islands.search.rounds import Referee, Results
from islands.search.search import Candidates, Scored, SearchConfig, as_plain_data
from islands.search.selection import SelectionSettings, picker
from islands.search.simplifying import Simplifier

X = np.random.default_rng(0).uniform(-1, 1, (3, 40))
OPERATORS = {
    **{"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "MIN": np.minimum, "MAX": np.maximum},
    "DIV": lambda a, b: np.where(b != 0, a / np.where(b != 0, b, 1), 1),
    "IF": lambda test, yes, no: np.where(test > 0, yes, no),
}


def score_trees(actions=(), **settings):
    outputs = [] if actions else [Output("y", None, None, False)]
    spaces = Spaces({}, ["a", "b", "c"], [], list(actions), 0, 1, outputs=outputs)
    return ScoreTrees(TreeSettings(**{"max_nodes": 25, "max_depth": 12} | settings), spaces)


def value(kind, node):
    if node.children:
        return OPERATORS[kind.names[node.function]](*(value(kind, child) for child in node.children))
    return node.value * (np.ones(40) if node.function == CONSTANT else X[node.function - FIRST_INPUT])


def errors(kind, truth, noise=0.0):
    """Costs [program, episode] of the last tree's distance from `truth`."""
    rng = np.random.default_rng(1)

    def costs(genomes, episodes):
        values = np.array([value(kind, program_of(kind, genomes[at:])[-1]) for at in range(len(genomes))])
        exact = np.sqrt(((values - truth) ** 2).mean(axis=1, keepdims=True))
        return exact + noise * rng.normal(size=(len(genomes), episodes))

    return costs


def scored(candidates, costs, rank=lambda population: np.argsort(population.costs[:, 0], kind="stable")):
    each = costs(candidates.genomes, len(candidates.episodes))[..., None]
    population = Population(candidates.genomes, each.mean(axis=1), np.zeros(len(each)))
    order = rank(population)
    return Scored(population.take(order), each[order], order)


def played(playing, costs):
    try:
        candidates = next(playing)
        while True:
            candidates = playing.send(scored(candidates, costs))
    except StopIteration as end:
        return end.value


def search_of(search, kind, **arguments):
    selection = SelectionSettings(elites=1)
    return search(SearchConfig(8, 2, selection, picker("tournament", 3, {}), kind.breed, kind), **arguments)


def evolve(search, costs, generations, state):
    """Yields each generation's rounds, and its population."""
    rng, kind, population = np.random.default_rng(0), search.config.representation, None
    for generation in range(generations):
        state["progress"], rounds = (generation + 1) / generations, []
        while not (rounds and rounds[-1].final):
            rounds.append(
                search.ask(population, state, rng)
                if generation
                else Candidates(kind.random(8, rng), range(2))
            )
            kind.check(rounds[-1].genomes)
            search.tell(results := scored(rounds[-1], costs, search.rank), state)
        state.update(as_plain_data(state, search))
        yield rounds, (population := results.population.take(slice(8)))


def test_cma_solves_a_turned_ellipsoid_of_condition_a_million():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(8, 8)))[0] * np.logspace(0, 3, 8)
    gaussian = Gaussian.around(np.zeros(8), np.ones(8))
    for _ in range(400):
        normals = rng.normal(size=(12, 8))
        costs = (((gaussian.points(normals) - 3) @ axes) ** 2).sum(axis=1)
        gaussian = gaussian.updated(normals, costs)
    assert gaussian.mean == pytest.approx(3, abs=1e-4)


def test_cma_does_not_prefer_the_first_of_tied_samples():
    rng = np.random.default_rng(0)
    normals, ranks, order = rng.normal(size=(9, 3)), np.array([0, 1, 1, 1, 0, 2, 2, 1, 0]), rng.permutation(9)
    start = Gaussian.around(np.zeros(3), np.ones(3))
    for one, other in zip(
        start.updated(normals, ranks), start.updated(normals[order], ranks[order]), strict=True
    ):
        assert one == pytest.approx(other)


@pytest.mark.parametrize("limits", [{}, {"max_nodes": 9}, {"max_depth": 2}, {"operators": ["ADD", "MIN"]}])
def test_growth_changes_no_value_and_keeps_the_limits(limits):
    kind, rng, grew = score_trees(**limits), np.random.default_rng(0), 0
    for genome in kind.random(60, rng)[:, None]:
        [before] = program_of(kind, genome)
        grown = genomes_of(kind, [Grower(kind, rng).grown([before], 3)])
        kind.check(grown)
        assert {node.function for node in program_of(kind, grown)[0] if node.children} <= {
            *kind.breeder.inner
        }
        assert value(kind, program_of(kind, grown)[0]) == pytest.approx(value(kind, before))
        assert genomes_of(kind, [[before]]).tobytes() == genome.tobytes()
        grew += kind.sizes(grown)[0] > before.size
    assert grew > 20


def test_one_factor_of_a_product_and_a_lone_test_are_not_tuned():
    kind = score_trees()
    # In prefix order: IF, a, MUL, b, c, 2.
    assert tunable(kind, kind.parsed(["b * c if a > 0 else 2"])).tolist() == [3, 5]


def test_a_gap_is_in_standard_errors_of_paired_differences():
    from scipy.stats import ttest_rel

    costs = np.random.default_rng(0).normal(size=(3, 12))
    gaps = Results(costs, np.array([0, 0, 1.0])).behind(0)
    assert gaps.tolist() == pytest.approx([0, ttest_rel(costs[1], costs[0]).statistic, np.inf])


def test_a_race_drops_the_plainly_worse_early_and_tells_close_ones_apart():
    rng, referee = np.random.default_rng(0), Referee(8, {"progress": 1.0})
    means = np.array([(0.5,), (9.0,), (0.0,)], [("mean", float)])
    left, results = played(referee.race(means), lambda g, count: rng.normal(g["mean"], 1, (count, len(g))).T)
    assert left.tolist() == [2]
    assert referee.spent <= 2 * results.costs.shape[1] + 4 * referee.usual + 6


def test_simplifying_cuts_what_does_nothing_and_keeps_the_best_of_each_size():
    kind, state = score_trees(), {"noise": 0}
    padded = kind.parsed(["max(a + 0.25 * c * 0, -9) + (b * c if 5 > 0 else a)"])
    playing = Simplifier(kind).simplified(padded, state, np.random.default_rng(0), Referee(2, state))
    simple = played(playing, errors(kind, X[0] + X[1] * X[2]))
    assert kind.view(simple).formula() == "a + b * c"
    assert [kind.view(one).formula() for one in state["sizes"][:, None]] == ["a + b * c", "a"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("padding", [0, 50])
def test_an_oversize_tree_never_loses_both_of_two_terms_that_stand_in_for_each_other(seed, padding):
    kind, state = score_trees(max_nodes=120, max_depth=64), {"noise": 0}

    def costs(genomes, count):
        kept = [set(kind.view(one).formula()) for one in genomes[:, None]]
        return np.array(
            [[10 * ("a" not in one) + 2 * ("b" not in one) + ("c" not in one)] * count for one in kept], float
        )

    tree, rng = kind.parsed(["(a + b) + (a + c)" + " + c" * padding]), np.random.default_rng(seed)
    simple = played(Simplifier(kind).simplified(tree, state, rng, Referee(2, state), room=117), costs)
    assert kind.sizes(simple)[0] <= 3 and (padding or set(kind.view(simple).formula()) >= {"a", "b"})


def test_racing_plays_no_child_twice_and_no_episode_twice():
    spaces = Spaces({"j": ["no", "yes"]}, [], [], ["left", "right"], 0, 1)
    kind, rng = DecisionTrees(TreeSettings(max_nodes=9), spaces), np.random.default_rng(0)
    parents = set()
    for rounds, population in evolve(
        search_of(Racing, kind), lambda genomes, count: rng.normal(size=(len(genomes), count)), 12, {}
    ):
        children = [one.tobytes() for one in rounds[0].genomes]
        episodes = [number for one in rounds for number in one.episodes]
        assert not parents or (len({*children}) == len(children) and parents.isdisjoint(children))
        assert len({*episodes}) == len(episodes)
        parents = {one.tobytes() for one in population.genomes}


def test_one_episode_serves_until_noise_shows():
    kind = score_trees()
    steady, noisy, seen = errors(kind, X[0]), errors(kind, X[0], 0.1), []
    for rounds, _ in evolve(search_of(Racing, kind), lambda *a: (noisy if seen[3:] else steady)(*a), 6, {}):
        seen.append(len(rounds[-1].episodes))
    assert seen == [2, 1, 1, 1, 2, 2]


@pytest.mark.parametrize(("noise", "bound"), [(0, 1e-4), (0.05, 0.1)])
def test_memetic_finds_a_formula_and_its_constants(noise, bound):
    kind, truth, state = score_trees(), 2.5 * X[0] * X[1] - 1.3 * X[2] + 4, {}
    search = search_of(Memetic, kind, tuning=0.9)
    *_, (_, population) = evolve(search, errors(kind, truth, noise), 80, state)
    assert errors(kind, truth)(search.finalists(population, state), 1).min() < bound


def test_the_scores_of_all_actions_share_the_limit_of_size():
    kind, state = score_trees("xyz", decoder="scores", max_nodes=9, initial_depth=1), {}
    search, tuned = search_of(Memetic, kind, tuning=0.9), 0
    for rounds, population in list(evolve(search, errors(kind, X.sum(axis=0)), 30, state))[1:]:
        assert kind.sizes(population.genomes).max() <= 9
        tuned = max(tuned, *(kind.sizes(one.genomes).max() for one in rounds))
    assert kind.sizes(search.finalists(population, state)).max() <= 9 < tuned


@pytest.mark.parametrize("limits", [{"operators": ["MUL"]}, {"max_depth": 0}])
def test_memetic_runs_within_any_limits(limits):
    kind = score_trees(**limits)
    *_, (_, population) = evolve(search_of(Memetic, kind, tuning=0.9), errors(kind, 3 * X[1]), 20, {})
    assert population.costs[0, 0] < 0.05


def test_memetic_names_what_it_cannot_take():
    spaces = Spaces({"j": ["no", "yes"]}, [], [], ["left", "right"], 0, 1)
    with pytest.raises(InputError, match="needs score trees"):
        search_of(Memetic, DecisionTrees(TreeSettings(), spaces))
    with pytest.raises(InputError, match="`tuning` must be"):
        search_of(Memetic, score_trees(), tuning=1)
