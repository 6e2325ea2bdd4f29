"""The peers' environments follow the rules of ours, so the contests are of equal work."""

from random import Random

import numpy as np
import pytest

import islands
from benchmarks.peers.contests import plain_table
from benchmarks.peers.plain_allocation import simulate
from benchmarks.peers.plain_tileworld import PlainTileWorld
from examples.ant import Ant
from islands.evaluators.batches import Batch
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.rng import Stream, generator
from islands.evolution.plan import make_plan
from islands.evolution.scoring import common_episodes, play
from islands.plugins.resolver import set_aside
from islands.problems.tileworld.maps import DEFAULT_LAYOUT
from islands.programs.genomes import join, take
from islands.settings.load import load_settings

pytestmark = pytest.mark.slow


def arena_of(plan):
    return LocalEvaluators(plan.problem.environment, plan.spaces)


def test_deaps_allocation_agrees_with_ours_in_the_mean():
    pytest.importorskip("deap")
    from deap import gp

    from benchmarks.peers.deap_side import SCORES

    plan, episodes = make_plan(load_settings("allocation", {"tree.operators": None})), 60
    trees, table = plan.configs[0].representation, plain_table(plan.problem.environment)
    many = trees.random(300, generator(1))
    tried = play(
        plan.configs[0], arena_of(plan), many, "testing", *common_episodes(1, Stream.SAMPLING, 1, 300)
    )
    genomes = join([many[:4], take(many, np.argsort(tried.population.violation)[:8])])  # few solve every task
    names = {"ADD": "add", "SUB": "sub", "MUL": "mul", "IF": "if_positive"}

    def text(node):
        if node.children:
            return f"{names[node.name]}({', '.join(map(text, node.children))})"
        if node.name == "constant":
            return repr(node.value)
        return f"mul({node.value!r}, ARG{plan.spaces.measurements.index(node.name)})"

    batch = Batch(trees.controller(genomes, "testing"), *common_episodes(0, Stream.SAMPLING, episodes, 12))
    [scores] = arena_of(plan).play_all([batch])
    columns = [list(plan.goal.directions).index(name) for name in ("error", "log_time", "unsolved")]
    ours = np.dstack([scores.objectives[..., columns], scores.turns])
    assert ours[..., 2].mean(axis=1).min() < 1 < ours[..., 2].mean(axis=1).max()  # some solve all, some not
    for genome, own in zip(genomes, ours, strict=True):
        score = gp.compile(text(trees.nested(genome)), SCORES)
        theirs = np.array([simulate(table, score, seed) for seed in range(episodes)])
        error = np.sqrt((own.var(axis=0) + theirs.var(axis=0)) / episodes)
        assert (abs(own.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error + 1e-9).all()


def test_deaps_ant_eats_what_ours_does(tmp_path):
    pytest.importorskip("deap")
    from benchmarks.peers.deap_side import PlainAnt

    trail = tmp_path / "trail.txt"
    trail.write_text("S##..#\n#.#.##\n.###..\n##..#.\n#.#..#")
    settings, objects = set_aside({"problem.name": Ant(trail), "representation": "decision-tree"})
    plan = make_plan(load_settings(settings), objects)
    trees, theirs = plan.configs[0].representation, PlainAnt(trail.read_text().split())
    genomes = trees.random(60, generator(0))

    def text(node):  # our first child is for "no"
        if node.name.startswith("THEN"):
            return f"prog{len(node.children)}({', '.join(map(text, node.children))})"
        return f"if_food_ahead({', '.join(map(text, node.children[::-1]))})" if node.children else node.name

    played = play(
        plan.configs[0], arena_of(plan), genomes, "testing", *common_episodes(0, Stream.SAMPLING, 1, 60)
    )
    ours = [
        ((-cost,), turns) for cost, turns in zip(played.population.costs[:, 0], played.turns, strict=True)
    ]
    assert [theirs.run(text(trees.nested(genome))) for genome in genomes] == ours
    assert len(set(ours)) > 2


def test_fracnetics_tile_world_moves_as_ours_does():
    world, rng, drops = PlainTileWorld(DEFAULT_LAYOUT), Random(0), 0

    def text():
        symbols = [(".#TO" + "^>v<"[world.heading])[kind] for kind in world.grid]
        return "\n".join("".join(symbols[first : first + 22]) for first in range(0, len(symbols), 22))

    for seed in range(12):
        observation, _ = world.reset(seed)
        ours = islands.TileWorld.from_text(text())
        for _ in range(150):
            assert tuple(observation) == ours.observe(0)
            action = rng.choices(range(4), [8, 1, 1, 1])[0]
            observation, reward, *_ = world.step(action)
            assert reward == ours.act(0, action)
            if reward:  # each respawns by its own stream
                ours, drops = islands.TileWorld.from_text(text()), drops + 1
            assert (world.grid.count(2), world.grid.count(3)) == (30, 30)
    assert drops
