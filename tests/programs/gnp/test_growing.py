from collections import Counter
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import islands
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.rng import keys, uniform
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.uncompiled import UncompiledArena
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Parcel, Snapshot
from islands.programs.genomes import content, join
from islands.programs.gnp.growing import pruning, variation
from islands.programs.gnp.growing.course import Course
from islands.programs.gnp.growing.genome import EPISODE
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.programs.gnp.growing.settings import GrowthSettings
from islands.rules.keys import Codec
from islands.rules.table import GOOD, SOURCE
from islands.settings.load import load_settings
from islands.views.policies.base import Agent, Seen
from islands.views.view import Past


class Echo(islands.Environment):
    """The right answer is the sign that is shown, or was a step ago. Two lamps tell nothing."""

    judgments = {"lamp": ("off", "on"), "sign": ("a", "b", "c"), "other": ("off", "on")}
    actions, agents = ("a", "b", "c"), 2

    def __init__(self, steps=20, pay=1.0, delayed=False, late=False):
        self.steps, self.pay, self.delayed, self.late = steps, pay, delayed, late
        self.signs, self.wanted, self.turns, self.right = np.zeros(2, np.int64), 0, 0, 0

    def observe(self, agent, judgments, measurements):
        sign = self.randint(3)
        judgments[0], judgments[1], judgments[2] = self.randint(2), sign, self.randint(2)
        self.wanted = self.signs[agent] if self.delayed else sign
        self.signs[agent] = sign

    def act(self, agent, action):
        self.turns += 1
        self.right += action == self.wanted
        if self.late:
            return self.pay * self.right if self.turns == 2 * self.steps else 0.0
        return self.pay * (action == self.wanted)


SPACES = Spaces.of(Echo())
GRAPHS = GrowingGraphs(GrowthSettings(nodes=24), SPACES)
LAMP, SIGN, OTHER, A, B, C = range(6)
SIGHTS = [Seen(results, ()) for results in product(range(2), range(3), range(2))]


def tangled(count, seed):
    """Graphs with judgments, loops and rivals."""
    genomes = GRAPHS.random(count, rng := np.random.default_rng(seed))
    for graph in map(GRAPHS.graph, genomes):
        variation.scaffold(graph, 3, rng)
        variation.guess(graph, 2, rng)
        graph.use[:] = 1
    GRAPHS.check(genomes)
    return genomes


def written(*nodes):
    """From each node's function and its links' targets."""
    genomes, targets = np.zeros(1, GRAPHS.dtype), [to for _, *links in nodes for to in links]
    genomes["nodes"], genomes["function"][0, : len(nodes)] = len(nodes), [node[0] for node in nodes]
    graph = GRAPHS.graph(genomes[0])
    graph.fix(np.arange(len(targets)), targets)
    graph.use[:] = 1
    return genomes, graph


def lesson(arena, genomes, episodes=32, first=0):
    genomes, worlds = join([genomes]), keys(5, np.arange(episodes))
    genomes["rate"] = 0.2
    luck = keys(worlds, first + np.arange(len(genomes))[:, None])
    return arena.play(Batch(GRAPHS.controller(genomes, "training"), worlds, luck)).result


def island_on(world, generations, **changes):
    given = {"representation": "growing-gnp", "generations": generations, "problem.name": "echo:Echo"}
    given |= {"islands.count": 1, "rules.enabled": False, "growth": {"nodes": 24, "episodes": 128}}
    plan = make_plan(load_settings(given, changes), {"echo:Echo": world})
    return Island(plan.configs[0], 0, LocalEvaluators(plan.problem.environment, plan.spaces), Snapshot())


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("-2 -1 0 1 3 4 5 x 7 8 9 10", "-2 to 1, 3, 4, 5, x, 7 to 10"),
        ("01 2 3 4 1.5 9 8 7 6", "01, 2, 3, 4, 1.5, 9, 8, 7, 6"),
    ],
)
def test_whole_numbers_in_a_row_are_named_by_their_ends(names, text):
    graphs = GrowingGraphs(GrowthSettings(), replace(SPACES, own={"count": names.split()}))
    view = graphs.view(graphs.random(1, np.random.default_rng(0)))
    assert view.results_named(0, range(len(names.split()))) == text


def test_a_genomes_content_is_its_fields_and_not_their_padding():
    genomes, _ = written((A, 1), (SIGN, 0, 2, 2), (B, 1))
    twin = np.full(genomes.itemsize, 255, np.uint8).view(genomes.dtype)
    for name in genomes.dtype.names:
        twin[name] = genomes[name]
    assert twin.tobytes() != genomes.tobytes() and content(twin) == content(genomes)
    twin["lessons"] += 1
    assert content(twin) != content(genomes)


def test_a_read_only_genome_can_be_measured_checked_and_played():
    genomes, _ = written((A, 1), (SIGN, 0, 2, 2), (B, 1))
    genomes.flags.writeable = False
    GRAPHS.check(genomes)
    assert GRAPHS.sizes(genomes).tolist() == [3] and GRAPHS.controller(genomes, "testing").links == 5


def test_a_graph_is_shown_and_explained_as_it_is():
    genomes, graph = written((A, 1), (SIGN, 0, 2, 2), (B, 1), (C, 0))
    graph.target[3, 1], graph.chance[3, :2] = 0, (0.7, 0.3)
    view = GRAPHS.view(genomes)
    assert [" ".join(line.split()) for line in view.lines(None)] == [
        "node 0 do a -> 1",
        "node 1 ask sign a -> 0; b -> 2; c -> 2 (70%) or 0 (30%)",
        "node 2 do b -> 1",
    ]
    assert GRAPHS.sizes(genomes).tolist() == [3]
    assert view.explain(Seen((0, 2, 0), ()), Past(), None)[1:] == [
        "node 1: sign is c",
        "node 2: do b, and go on at node 2",
        "Rule: if sign is c then b",
        "Chances: b 70.0%, a 30.0%",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_splits_and_clones_change_no_choice(seed):
    genomes, rng = tangled(1, seed), np.random.default_rng(seed)
    roomy = GrowingGraphs(GrowthSettings(nodes=24, visits=32), SPACES)

    def choices():
        program = roomy.view(genomes).program()
        return [chance for seen in SIGHTS for chance in program.chances(seen, 0)]

    before, graph, count = choices(), GRAPHS.graph(genomes[0]), genomes["nodes"][0]
    graph.split(rng.integers(len(graph.use)), SIGN, 1)
    graph.split(0, LAMP, 1)
    graph.clone(graph.first[-1], 0)
    graph.sweep()
    assert genomes["nodes"][0] > count - 4 and choices() == pytest.approx(before, abs=1e-6)


def test_a_judgment_with_many_results_is_asked_from_the_start():
    wide = replace(SPACES, own=SPACES.own | {"place": list("abcdefghij")})
    graphs, rng = GrowingGraphs(GrowthSettings(credit="near"), wide), np.random.default_rng(0)
    Course(graph := graphs.graph(graphs.random(1, rng)[0]), 0, False, rng).before_lesson(0.2)
    assert graph.function[3:].tolist() == [3] and graph.target[:3, 0].tolist() == [3] * 3
    assert np.allclose(graph.chance[3:, :3], np.full((10, 3), 1 / 3))


def test_tidying_bypasses_judgments_that_decide_nothing():
    genomes, graph = written((A, 1), (LAMP, 2, 2), (OTHER, 3, 3), (SIGN, 0, 4, 4), (B, 1))
    pruning.tidy(graph, 0.01)
    assert GRAPHS.view(genomes).lines(None) == GRAPHS.view(written((A, 1), (SIGN, 0, 2, 2), (B, 1))[0]).lines(
        None
    )


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [
        ("target", (0, 0), 3),
        ("function", 1, 6),
        ("function", 0, LAMP),
        ("nodes", (), 25),
        ("chance", (2, 0), 0.5),
    ],
)
def test_a_damaged_graph_is_refused(field, place, value):
    genomes, _ = written((A, 1), (SIGN, 0, 2, 2), (B, 1))
    GRAPHS.check(genomes)
    genomes[field][(0, *np.atleast_1d(place).astype(int))] = value
    with pytest.raises(ValueError):
        GRAPHS.check(genomes)


@pytest.mark.parametrize("keys", [{"representation": "gnp"}, {"variation": "copy:copy"}])
def test_the_search_refuses_what_it_would_ignore(keys):
    given = {"problem.name": "tileworld", "representation": "growing-gnp", "selection.method": "growth"}
    with pytest.raises(islands.InputError, match=r"selection\.method: growth"):
        make_plan(load_settings(given, keys))


@pytest.mark.slow
def test_the_traced_rules_are_those_that_the_exported_policy_follows():
    genomes, world, key, fired = tangled(1, 3), Echo(), keys(1), Counter()
    program, rng = GRAPHS.view(genomes).program(), SimpleNamespace(_islands_rng_state=key[0] | 1)
    rng.random = lambda: uniform(rng)
    agents, asked, follow = [Agent(program, rng), Agent(program, rng)], [{}, {}], program.link

    def link(node, seen):
        if (function := program.nodes[node][0]) < A:
            asked[agent][function] = seen.results[function]
        return follow(node, seen)

    program.link = link
    world._islands_start(key[0])
    while (agent := world.turn()) >= 0:
        world.observe(agent, seen := [0, 0, 0], ())
        world.act(agent, action := agents[agent].act(seen))
        if asked[agent] and program.nodes[agents[agent].memory][0] >= A:
            fired[(*(asked[agent].get(at, -1) for at in range(3)), action)] += 1
            asked[agent] = {}
    sources = np.zeros(1, SOURCE)
    sources["pool"], sources["turns"] = GOOD, 40
    rules = Arena(Echo()).play(Batch(GRAPHS.tracer(genomes, sources), key, key[None])).result
    found = np.column_stack(Codec(SPACES).decode(rules["key"])).tolist()
    assert set(map(tuple, found)) == set(fired) and len(fired) > 5


@pytest.mark.slow
def test_a_lesson_is_the_same_alone_in_company_and_uncompiled():
    genomes, world = tangled(3, 0), Echo(steps=600)  # longer than the buffers
    genomes["use"], genomes["credit"] = 0, (0, 1, EPISODE)
    pruning.put_on_trial(GRAPHS.graph(genomes[0]), 2, 0, np.random.default_rng(0))
    together = lesson(Arena(world), genomes)
    alone = join([lesson(Arena(world), genomes[at : at + 1], first=at) for at in range(3)])
    in_python = lesson(UncompiledArena(island_on(world, 1).evaluators.environment), genomes)
    assert all((one["chance"] != old["chance"]).any() for one, old in zip(together, genomes, strict=True))
    for name in GRAPHS.dtype.names:
        assert np.array_equal(together[name], alone[name]) and np.array_equal(together[name], in_python[name])


@pytest.mark.slow
@pytest.mark.parametrize("pay", [2.0**-40, 1.0, 2.0**40])
def test_a_lesson_proposes_the_judgment_that_pays_at_any_scale(pay):
    genomes = GRAPHS.random(1, np.random.default_rng(0))
    learned, usual = (lesson(Arena(Echo(pay=one)), genomes, 128)[0] for one in (pay, 1.0))
    assert learned["split_judgment"][learned["split_gain"] > 0].tolist() == [SIGN] * 3
    assert np.array_equal(learned["chance"], usual["chance"])


@pytest.mark.slow
def test_trials_prune_the_judgment_that_does_not_pay():
    """Both judgments change the next node as often, so only the measured loss tells them apart."""
    genomes, graph = written((A, 1), (SIGN, 0, 2, 3), (B, 1), (LAMP, 4, 5), (C, 1), (C, 1))
    graph.heir[[1, 3]] = 1, 5
    graph.offer(np.array([0, 3, 4, 7, 8]), [0, 4, 0, 0, 0], 0.25)
    graph = GRAPHS.graph(lesson(Arena(Echo()), genomes, 512)[0])
    assert graph.loss[1] > 10 * abs(graph.loss[3]) > 0
    pruning.prune(graph, 1)
    assert sorted(graph.function) == [SIGN, A, B, C]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "share"), [(Echo(), 0.98), (Echo(delayed=True), 0.55), (Echo(steps=200, late=True), 0.98)]
)
def test_it_finds_the_sign_remembers_it_and_needs_pay_only_at_the_end(world, share):
    """Without memory, a third of the delayed answers would be right."""
    island = island_on(world, 100)
    history = island.advance(100, {}, False).history
    assert history["best"][-1] > share * 2 * world.steps > history["best"][0]
    smaller = island.search.finalists(island.population, island.state)
    GRAPHS.check(smaller)
    sizes = set(GRAPHS.sizes(smaller))
    assert min(sizes) <= 4 and (len(sizes) >= 3 or not world.delayed)  # only memory needs more nodes


@pytest.mark.slow
def test_only_a_migrant_that_is_ahead_becomes_a_pupil():
    ahead, alone, behind = (island_on(Echo(), 100, **{"growth.credit": "near"}) for _ in range(3))
    for island, generations in ((ahead, 15), (alone, 16), (behind, 1)):
        island.advance(generations, {}, False)
    early, late = (Parcel(0, 1, join([one.population.genomes[:1]]), np.zeros(1)) for one in (behind, ahead))
    ahead.live_a_generation([early])
    behind.live_a_generation([late])
    assert late.genomes["lessons"][0] in behind.state["pupils"]["lessons"] and late.genomes["lessons"][0] > 10
    assert np.array_equal(ahead.state["pupils"], alone.state["pupils"])
