"""The search `planning`, against Gymnasium's own transition tables, brute force and worked examples."""

from collections import Counter
from functools import cache
from itertools import product

import gymnasium
import numpy as np
import pytest

import islands
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.uncompiled import UncompiledArena
from islands.evolution.plan import make_plan
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.programs.gnp.growing.settings import GrowthSettings
from islands.search.planning import explorer
from islands.search.planning import model as models
from islands.search.planning.explorer import ANY, Explorer
from islands.search.planning.fitting import Fitter
from islands.search.planning.ladder import Ladder
from islands.search.planning.model import Experience, Model
from islands.search.planning.search import _best_values
from islands.settings.load import load_settings
from islands.views.policies.base import Seen


class Lock(islands.Environment):
    """Twelve right keys in a row open it, which chance does once in 3**12 tries. Wrong ones pay a little."""

    judgments = {"lamp": ("off", "on"), "turned": tuple(map(str, range(12)))}
    actions, steps = ("a", "b", "c"), 30

    def __init__(self, consolation=0.01):
        self.turned, self.consolation = 0, consolation

    def observe(self, agent, judgments, measurements):
        judgments[0], judgments[1] = self.randint(2), self.turned

    def act(self, agent, action):
        is_right = action == self.turned // 4
        self.turned = self.turned + 1 if is_right else 0
        self.done = self.turned == 12
        return 100.0 if self.done else 0.0 if is_right else self.consolation


class Relay(islands.Environment):
    """Each of two agents has a counter, to which it adds its action. The fourth time at 2 ends it."""

    judgments, actions, agents, steps = {"count": ("0", "1", "2")}, ("rest", "add"), 2, 6

    def __init__(self):
        self.counts, self.tops = np.zeros(2, np.int64), 0

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.counts[agent]

    def act(self, agent, action):
        before = self.counts[agent]
        self.counts[agent] = (before + action) % 3
        self.tops += before == 2
        self.done = self.tops == 4
        return 10.0 * before + action


def sensing(*results, actions=3, measurements=()):
    judgments = {f"j{at}": list(map(str, range(count))) for at, count in enumerate(results)}
    names = {"judgments": judgments, "actions": list(map(str, range(actions))), "measurements": measurements}
    return type("Sensing", (Lock,), names | {"cuts": {name: [0] for name in measurements}})()


def model_of(name, steps, fall=-100):
    """From each of the task's equally likely outcomes, seen once."""
    task = gymnasium.make(name).unwrapped
    situations, actions = len(task.P), len(task.P[0])
    turns = [(situations * actions, start, 0) for start in np.flatnonzero(task.initial_state_distrib)]
    for situation, action in product(range(situations), range(actions)):
        for _, following, reward, ends in task.P[situation][action]:
            turns.append(
                (
                    action * situations + situation,
                    situations if ends else following,
                    fall if reward == -100 else reward,
                )
            )
    experience = Experience.of(*np.array(turns, int).T, situations, actions, steps)
    return task, Model(experience)


def test_the_best_chance_to_cross_the_frozen_lake_is_14_in_17():
    _, model = model_of("FrozenLake-v1", 1000)
    plan = model.values(2000).argmax(axis=0)
    assert model.worth(plan, model.visits(plan)) == pytest.approx(14 / 17, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_tables_worth_is_its_expected_return_within_the_time_limit(seed):
    task, model = model_of("CliffWalkingSlippery-v1", 25)
    table = np.random.default_rng(seed).integers(4, size=48)

    @cache
    def expected(situation, left):
        outcomes = task.P[situation][table[situation]] * bool(left)
        return sum(p * (pay + (not ends) * expected(to, left - 1)) for p, to, pay, ends in outcomes)

    assert model.worth(table, model.visits(table)) == pytest.approx(expected(36, 25))


def test_the_error_of_one_choice_is_that_of_a_mean():
    rewards = np.random.default_rng(0).normal(5, 2, 400)
    turns = np.r_[2, np.zeros(400, int)], np.r_[0, np.ones(400, int)], np.r_[0, rewards]
    model = Model(Experience.of(*turns, 1, 2, 1))
    assert model.error(model.values(1), np.ones(1)) == pytest.approx(rewards.std() / 20)


def test_a_plan_does_not_count_on_what_was_never_tried():
    model = Model(Experience.of(np.array([2, 1]), np.array([0, 1]), np.array([0, -3]), 1, 2, 5))
    assert model.values(5).argmax(axis=0) == [1] and model.novelty(5).argmax(axis=0) == [0]


def test_a_huge_penalty_elsewhere_does_not_cut_planning_short():
    """Action 0 leads down a row of five to a prize, action 1 costs dearly, and situation 5 is never met."""
    turns = np.r_[12, 0:5, 6], np.r_[0, 1:5, 6, 6], np.r_[[0] * 5, 1, -1e12]
    assert Model(Experience.of(*turns, 6, 2, 10)).values(10)[0, 0] == pytest.approx(0.9**4)


def test_far_from_a_reward_the_wrong_action_still_has_a_regret():
    """Action 0 leads along ten cells to a prize, and action 1 stays. Ties go to 0, so every plan is right."""
    turns = np.r_[0:21], np.r_[1:11, 0:10, 0], np.arange(21) == 9
    onward, staying = _best_values(Model(Experience.of(*turns, 10, 2, 20)))
    assert (onward > staying).all()


def test_past_the_limit_of_moves_those_of_new_choices_still_count(monkeypatch):
    monkeypatch.setattr(models, "MOST_MOVES", 1)
    first, more = (
        Experience.of(np.array(own), np.array(own), np.zeros(2), 2, 2, 1) for own in ([0, 0], [0, 1])
    )
    assert first.joined(more).counts.tolist() == [2, 1]


def test_experiences_join_as_if_they_were_one():
    rng = np.random.default_rng(0)
    turns = rng.integers(7, size=200), rng.integers(5, size=200), rng.integers(-4, 4, 200)
    parts = (np.s_[:], np.s_[:30], np.s_[30:])
    whole, first, second = (Experience.of(*(one[part] for one in turns), 3, 2, 9) for part in parts)
    assert all(map(np.array_equal, whole, first.joined(second)))


@pytest.mark.parametrize("seed", range(20))
def test_no_tree_costs_less_than_the_fitted_one(seed):
    rng = np.random.default_rng(seed)
    shape, depth, price = rng.integers(2, 4, 3), int(rng.integers(1, 4)), rng.random()
    losses = rng.random((*shape, 3)) ** 3

    def least(cells, depth):
        costs = [sum(losses[cell] for cell in cells).min()]
        for axis in range(3 * bool(depth)):
            parts = [[cell for cell in cells if cell[axis] == at] for at in range(shape[axis])]
            costs += [price + sum(least(part, depth - 1) for part in parts)] if all(parts) else []
        return min(costs)

    nodes, table = Fitter(losses, depth).diagram(price)

    def questions(node):
        return bool(nodes[node][1]) + sum(map(questions, nodes[node][1]))

    cost = losses.reshape(-1, 3)[np.arange(len(table)), table].sum() + price * questions(-1)
    assert cost == pytest.approx(least(list(np.ndindex(*shape)), depth))

    graphs = GrowingGraphs(GrowthSettings(visits=depth + 1), Spaces.of(sensing(*shape)))
    graphs.check(genomes := graphs.of_diagram(nodes))
    program, node, taken = graphs.view(genomes).program(), 0, []
    for cell in np.ndindex(*shape):
        action, node = program.step(Seen(cell, ()), node, rng)
        taken.append(action)
    assert taken == table.tolist()


def test_parity_is_found_though_no_single_question_pays_and_its_twins_are_merged():
    cells = np.indices((2,) * 6)
    wanted = cells[1] ^ cells[3] ^ cells[4]
    nodes, table = Fitter(np.stack([wanted, 1 - wanted], axis=-1).astype(float), 11).diagram(0.1)
    assert table.tolist() == wanted.ravel().tolist()
    assert len(nodes) == 2 + 1 + 2 + 2 and {function for function, links in nodes if links} == {1, 3, 4}


@pytest.mark.parametrize("fall", [-100, -(10**15)])
def test_the_ladder_ends_at_the_first_graph_that_is_as_good_as_the_plan(fall):
    """The way along the cliff goes up, right and down, so it takes one question and three actions."""
    task, model = model_of("CliffWalking-v1", 50, fall)
    graphs = GrowingGraphs(GrowthSettings(), Spaces.of(sensing(48, actions=4)))
    ladder, earned = Ladder(graphs, model, model.values(200)).genomes(), []
    for at in range(len(ladder)):
        program, situation, node, total = graphs.view(ladder[at : at + 1]).program(), 36, 0, 0
        for _ in range(50):
            action, node = program.step(Seen((situation,), ()), node, np.random.default_rng(0))
            [(_, situation, reward, ends)] = task.P[situation][action]
            total += reward
            if ends:
                break
        earned.append(total)
    assert earned == [-13, -50] and graphs.sizes(ladder).tolist() == [4, 1]


def test_the_ladder_keeps_to_the_limit_of_nodes():
    """Each of six actions is right for one result."""
    choices = np.r_[np.arange(36), [36] * 6]
    turns = choices, np.r_[[6] * 36, np.arange(6)], choices % 7 == 0
    model, spaces = Model(Experience.of(*turns, 6, 6, 1)), Spaces.of(sensing(6, actions=6))
    for most, sizes in ((8, [7, 1]), (6, [5, 1])):
        graphs = GrowingGraphs(GrowthSettings(nodes=most), spaces)
        assert graphs.sizes(Ladder(graphs, model, model.values(1)).genomes()).tolist() == sizes


def explored(arena, tables, episodes=40):
    worlds = keys(1, np.arange(episodes))
    controller = Explorer(np.array(tables), episodes, arena.spaces)
    return arena.play(Batch(controller, worlds, keys(worlds, np.arange(len(tables))[:, None])))


@pytest.mark.slow
def test_explorers_tally_each_agents_own_turns_compiled_or_not(monkeypatch):
    tables, settings = [[ANY] * 3, [1, 1, 0]], load_settings({"problem.name": "relay:Relay"})
    scores = explored(arena := Arena(Relay()), tables)
    known, pays = scores.result, np.array([0, 10, 20, 1, 11, 21, 0])
    assert known.tallies[:-1, 0].sum() == scores.turns.sum() and known.tallies[-1, 0] == 2 * 80
    assert np.array_equal(known.tallies[:, 1:], known.tallies[:, :1] * np.c_[pays, pays**2])
    assert known.tallies[:, 1].sum() == scores.objectives.sum() and known.steps == 6

    moves = Counter(dict(zip(map(divmod, known.moves, [4] * 99), known.counts, strict=False)))
    assert {move for move in moves if move[1] < 3} == {(0, 0), (1, 1), (2, 2), (3, 1), (4, 2), (5, 0), (6, 0)}
    ends = sum(count for (_, following), count in moves.items() if following == 3)
    assert 0 < ends < 2 * 80 and known.tallies[:, 0].sum() - moves.total() == 2 * 80 - ends

    in_python = UncompiledArena(make_plan(settings, {"relay:Relay": Relay()}).problem.environment)
    assert all(map(np.array_equal, known, explored(in_python, tables).result))
    monkeypatch.setattr(explorer, "MOST_TURNS", 80 * 5)
    assert explored(arena, tables).result.tallies[:, 0].sum() == 80 * 5


def methods(world, **given):
    settings = load_settings({"problem.name": "own:World", "problem.compile": False} | given)
    return [config.settings.selection.method for config in make_plan(settings, {"own:World": world}).configs]


@pytest.mark.parametrize(
    ("world", "enters"),
    [
        (sensing(2, 12), True),
        (sensing(64, 64), True),
        (sensing(2, 12, measurements=("x",)), False),
        (sensing(65, 64), False),
        (sensing(64, 64, actions=300), False),
    ],
)
def test_it_enters_the_race_where_judgments_make_few_situations(world, enters):
    assert ("planning" in methods(world)) == enters


def test_its_islands_are_no_part_of_the_others_ring_and_it_gets_its_own_settings_when_named():
    given = {"problem.name": "own:World", "problem.compile": False, "representation": "growing-gnp"}
    given |= {"growth.nodes": 40}
    plan = make_plan(load_settings(given | {"islands.count": 4}), {"own:World": Lock()})
    named = make_plan(load_settings(given | {"selection.method": "planning"}), {"own:World": Lock()})
    assert plan.destinations == [[2], [3], [0], [1]] and plan.configs[0].kind == plan.configs[1].kind
    assert named.settings.growth == plan.configs[1].settings.growth != plan.configs[0].settings.growth


def test_it_names_its_limits():
    with pytest.raises(islands.InputError, match="planning takes at most 4,096 situations"):
        methods(sensing(65, 64), **{"representation": "growing-gnp", "selection.method": "planning"})


@pytest.mark.slow
def test_it_opens_a_lock_that_chance_does_not_and_repeats_on_ray_and_when_extended(tmp_path):
    given = {"representation": "growing-gnp", "selection.method": "planning", "growth.episodes": 32}
    given |= {"islands.count": 1, "rules.enabled": False, "report": False, "generations": 40}
    run = islands.run(given, environment=Lock(), out=tmp_path / "inline", inline=True)
    champion, lines = run.summary["test"]["champion"], islands.show(run)
    assert champion["mean"] >= 100 and run.summary["test"]["random"]["mean"] < 1
    assert "0 to 3 -> " in lines and champion["size"] <= 6
    assert run.history["agent_steps"].to_numpy().min() >= 32 * 12  # the explorers' steps count

    short = islands.run(given, {"generations": 7}, environment=Lock(), out=tmp_path / "ray")
    extended = islands.resume(short, {"generations": 40}, objects=[Lock()])
    assert extended.summary["digest"] == run.summary["digest"]


@pytest.mark.slow
def test_a_penalty_past_single_precision_is_avoided(tmp_path):
    given = {"representation": "growing-gnp", "selection.method": "planning", "growth.episodes": 32}
    given |= {"islands.count": 1, "rules.enabled": False, "report": False, "generations": 40}
    run = islands.run(given, environment=Lock(-1e100), out=tmp_path, inline=True)
    assert run.summary["test"]["champion"]["mean"] == 100


@pytest.mark.slow
def test_given_only_a_budget_a_run_finds_the_shortest_way_along_the_cliff(tmp_path):
    task = {"name": "gymnasium", "id": "CliffWalking-v1", "steps": 50}
    given = {"problem": task, "representation": "growing-gnp", "stop.agent_steps": 200_000}
    run = islands.run(given, {"test.episodes": 2, "report": False}, out=tmp_path, inline=True)
    assert run.summary["test"]["champion"]["mean"] == -13
