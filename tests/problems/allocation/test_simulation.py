import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.problems.allocation.outcomes import Outcomes
from islands.problems.allocation.simulation import (
    ACCEPT,
    ATTRIBUTES,
    NEVER,
    PASSING,
    REJECT,
    Allocation,
    Rules,
)
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.settings import TreeSettings
from islands.search.nsga2 import by_front_and_crowding
from islands.search.population import Goal, by_first_objective

quick = settings(derandomize=True, deadline=None, max_examples=100)


def simulation(rows, **rules):
    """From rows of (data set, model, error, ticks)."""
    dataset, model, error, ticks = map(np.array, zip(*rows, strict=True))
    outcomes = Outcomes.of((dataset.max() + 1, model.max() + 1), dataset, model, error, ticks)
    rules = {"workers": range(model.max() + 1), "attributes": ATTRIBUTES} | rules
    return Allocation(Rules(**rules), outcomes, outcomes)


def play(world, policy, key=1):
    """Runs the class as plain Python. `policy` gets the worker and the attributes by name."""
    world._islands_start(key)
    seen, objectives = np.zeros(len(world.measurements)), np.zeros(len(world.objectives))
    while (worker := world.turn()) >= 0:
        world.observe(worker, None, seen)
        objectives[0] += world.act(worker, policy(worker, dict(zip(world.measurements, seen, strict=True))))
    world.outcome(objectives)
    return dict(zip(world.objectives, objectives, strict=True))


def when_idle(worker, seen):
    return int(not seen["busy"])


@st.composite
def worlds(draw):
    row = st.tuples(st.integers(0, 2), st.integers(0, 2), st.floats(0, 1, width=16), st.integers(1, 12))
    rows = draw(st.lists(row, min_size=1, max_size=12))
    models = sorted({row[1] for row in rows})
    return simulation(
        rows,
        workers=models + draw(st.lists(st.sampled_from(models), max_size=2)),
        tasks=draw(st.integers(1, 6)),
        own_memory=draw(st.booleans()),
        log_time=draw(st.booleans()),
        buffer=draw(st.integers(0, 2)),
    )


def whereabouts(world):
    waiting = [world.queue[(world.head + at) % world.tasks] for at in range(world.waiting)]
    held = [
        task for row, count in zip(world.backlog, world.backlog_count, strict=True) for task in row[:count]
    ]
    return [*waiting, *held, *world.current[world.finish != NEVER]]


@quick
@given(worlds(), st.sampled_from([0, 0.02, 0.3, 0.9, 1]), st.integers(0, 2**32))
def test_every_simulation_ends_and_no_task_is_lost_or_solved_twice(world, eagerness, key):
    rng, charged, offers, charge = np.random.default_rng(key), [], [], world.charge
    world.charge = lambda task, *result: (charged.append(task), charge(task, *result))

    def policy(worker, seen):
        offers.append(worker)
        assert len(offers) <= world.steps * world.agents
        assert sorted([*whereabouts(world), *charged]) == list(range(world.tasks))
        assert world.rows.counts[world.dataset[world.offered], world.model[worker]]
        assert np.isfinite(list(seen.values())).all()
        return int(rng.random() < eagerness)

    result = play(world, policy, key)
    assert sorted(charged) == list(range(world.tasks))
    assert world.solved.sum() + result["unsolved"] == world.tasks
    assert not (world.buffer and result["discards"])
    assert eagerness or result["unsolved"] == world.tasks


@quick
@given(worlds(), st.integers(0, 5), st.integers(0, 2**32))
def test_leaving_tasks_unsolved_never_ranks_above_solving_them(world, allowed, key):
    permits = iter(range(min(allowed, world.tasks - 1)))
    shirker = play(world, lambda worker, seen: int(not seen["busy"] and next(permits, None) is not None), key)
    solver = play(world, when_idle, key)
    assert solver["unsolved"] == 0 < shirker["unsolved"]
    means = np.array([list(shirker.values()), list(solver.values())])
    for names in (("error",), ("time",), ("combined",), ("makespan",), ("error", "log_time")):
        ranked = Goal(names, world.objectives, world.constraint).population(np.arange(2), means)
        assert by_first_objective(ranked)[0] == by_front_and_crowding(ranked)[0] == 1


def test_a_worked_example_with_a_discard():
    # Task 0 starts at 0 and is discarded at 2 for task 1, which ends at 7. Task 0 then takes 7 to 12.
    actions, log = iter([ACCEPT, REJECT, ACCEPT, *[REJECT] * 4, ACCEPT]), []
    world = simulation([(0, 0, 0.25, 5)], tasks=2)
    result = play(world, lambda worker, seen: (log.append(seen), next(actions))[1])
    assert (result["error"], result["time"], result["makespan"], result["discards"]) == (0.25, 6, 12, 1)
    assert result["log_time"] == pytest.approx((math.log(5) + math.log(7)) / 2 + 1)
    assert result["combined"] == pytest.approx(0.25 / 0.25 + 5 / 6)
    names = ("solvedTasks", "expSolSteps", "stepsSolved", "currentSuit", "percentSSol", "ticksToEnd", "busy")
    assert [log[2][name] for name in names] == [0, 5, 2, 1, 0.4, 3, 1]
    assert [log[7][name] for name in names] == [1, 5, 0, 0, 0, 0, 0]


def test_a_buffer_holds_tasks_and_turns_away_the_rest():
    result = play(simulation([(0, 0, 0.5, 5)], tasks=3, buffer=1), lambda worker, seen: ACCEPT)
    assert (result["time"], result["makespan"], result["discards"], result["unsolved"]) == (5, 15, 0, 0)


def test_own_memory_starts_empty_and_learns():
    log = []
    world = simulation([(0, 0, 0.25, 4)], tasks=2, own_memory=True, log_time=True)
    play(world, lambda worker, seen: (log.append(seen), when_idle(worker, seen))[1])
    assert (log[0]["offeredSuit"], log[0]["expSolSteps"]) == (0.5, 0)
    assert log[3]["stepsSolved"] == pytest.approx(math.log(3) + 1)
    assert (log[-1]["offeredSuit"], log[-1]["expSolSteps"]) == pytest.approx((0.75, math.log(4) + 1))


def test_shared_memory_shows_expectations_and_never_the_drawn_row():
    rows = [(0, 0, 0.0, 10), (0, 0, 0.2, 30), (0, 1, 0.2, 2), (0, 2, 0.5, 8)]
    log = {}
    play(
        simulation(rows, tasks=9),
        lambda worker, seen: (log.update({int(worker): seen}), when_idle(worker, seen))[1],
    )
    shown = [
        [log[worker][name] for worker in range(3)] for name in ("offeredSuit", "expSolSteps", "offeredSpeed")
    ]
    np.testing.assert_allclose(shown, [[1, 0.75, 0], [20, 2, 8], [0, 1, 2 / 3]])


def test_the_slowest_worker_has_offers_enough_to_solve_everything():
    world = simulation([(0, 0, 0.1, 1), (0, 1, 0.1, 1), (0, 2, 0.1, 200)], tasks=5)
    for key in range(1, 10):
        assert play(world, lambda worker, seen: int(worker == 2 and not seen["busy"]), key)["unsolved"] == 0


def value_of(node, seen):
    """A direct reading of a score tree."""
    if not node.children:
        return node.value * seen.get(node.name, 1.0)
    a, b, *c = (value_of(child, seen) for child in node.children)
    return (b if a > 0 else c[0]) if c else {"ADD": a + b, "SUB": a - b, "MUL": a * b}[node.name]


def test_compiled_trees_in_the_compiled_simulation_agree_with_plain_python():
    rng = np.random.default_rng(0)
    rows = [(at % 3, at // 3 % 3, rng.random(), rng.integers(1, 20)) for at in range(40)]
    world = simulation(rows, tasks=5, own_memory=True, log_time=True)
    trees = ScoreTrees(TreeSettings(), Spaces.of(world))
    genomes, worlds = trees.random(20, rng), keys(np.arange(3))
    scores = Arena(world, checked=True).play(
        Batch(trees.controller(genomes, "testing"), worlds, np.tile(worlds, (20, 1)))
    )
    assert len(np.unique(scores.objectives[:, 0, 1])) > 5
    for genome, compiled in zip(genomes, scores.objectives, strict=True):
        root = trees.nested(genome)
        plain = [play(world, lambda _, seen, root=root: int(value_of(root, seen) > 0), key) for key in worlds]
        np.testing.assert_allclose(compiled, [list(one.values()) for one in plain], atol=1e-9)


@pytest.mark.parametrize("rules", [{}, {"buffer": 2, "offers": 150}])
def test_known_answers_change_no_score(rules, monkeypatch):
    rng = np.random.default_rng(0)
    rows = [(d, m, rng.random(), rng.integers(1, 40)) for d, m, _ in np.ndindex(4, 3, 2) if (d, m) != (1, 2)]
    stateless = [name for name in ATTRIBUTES if name not in PASSING]
    world = simulation(rows, attributes=stateless, workers=[0, 1, 2, 0], tasks=9, **rules)
    trees, worlds = ScoreTrees(TreeSettings(), Spaces.of(world)), keys(np.arange(11))
    genomes = trees.random(200, rng)
    genomes["value"] *= rng.choice([-1, 1], genomes["value"].shape)
    batch = Batch(trees.controller(genomes, "testing"), worlds, np.tile(worlds, (200, 1)))
    assert world._islands_situations
    known = Arena(world).play(batch)
    monkeypatch.setattr(batch.controller, "stateless", False)
    asked = Arena(world).play(batch)
    assert len(np.unique(asked.objectives[:, 0], axis=0)) > 20
    np.testing.assert_array_equal(known.objectives, asked.objectives)
    np.testing.assert_array_equal(known.turns, asked.turns)


@quick
@given(worlds(), st.sets(st.sampled_from(ATTRIBUTES), min_size=1, max_size=3), st.randoms())
def test_one_situation_has_one_observation(world, attributes, rng):
    world, met = Allocation(replace(world.rules, attributes=attributes), world.rows, world.training), {}

    def policy(worker, seen):
        if world._islands_situations:
            assert world._islands_situation(worker) < world._islands_situations
            assert met.setdefault(world._islands_situation(worker), seen) == seen
        return rng.randrange(2)

    for key in (1, 7):
        play(world, policy, key)
