"""The tile-world's time as a user's environment, against built in:  python benchmarks/user_world.py

One evolved GNP population plays the same episodes in each, and must get the same scores. Times are CPU time.
"""

import runpy
import time
from pathlib import Path

import numpy as np

from evaluators.arena import open_arena
from evaluators.batches import Batch
from evaluators.rehearsal import rehearse
from evaluators.tileworld import maps, world
from islands.evolution.island import Island
from islands.evolution.records import Snapshot
from islands.evolution.scoring import training_episodes
from islands.runs.plan import make_plan
from islands.settings.load import load_settings

GENERATIONS, REPEATS = 100, 51


def main() -> None:
    plan = make_plan(load_settings("tileworld-paper", {"rules.enabled": False}))
    recipe, built_in = plan.recipes[0], open_arena(plan.problem.environment, plan.senses)
    island = Island(recipe, 0, built_in, Snapshot(0))
    island.advance(GENERATIONS, {}, save=False)
    genomes = island.members.genomes
    batch = Batch(
        recipe.representation.controller(genomes, "training"), *training_episodes(recipe, 0, 0, len(genomes))
    )

    same_code = runpy.run_path(world.__file__, run_name="users_world")["World"]
    plain = runpy.run_path(str(Path(__file__).parents[1] / "examples/tileworld.py"))["TileWorld"]
    own = {
        "the built-in's code as a user's": same_code(
            maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3
        ),
        "examples/tileworld.py": plain(maps.DEFAULT_LAYOUT.split()),
    }
    arenas = {"built in": built_in}
    for name, environment in own.items():
        for checks in (True, False):
            rehearsal = rehearse(environment, bounds_checks=checks)
            assert not rehearsal.obstacle, rehearsal.obstacle
            arenas[name + ("" if checks else ", bounds_checks: false")] = open_arena(
                rehearsal.environment, plan.senses
            )

    expected, seconds = built_in.play(batch), {name: [] for name in arenas}
    for _ in range(REPEATS):
        for name, arena in arenas.items():
            started = time.process_time()
            scores = arena.play(batch)
            seconds[name].append(time.process_time() - started)
            assert np.array_equal(scores.objectives[..., 0], expected.objectives[..., 0]), name
    for name, took in seconds.items():
        each = np.median(took) / expected.turns.sum() * 1e9
        ratio = np.median(np.divide(took, seconds["built in"]))  # of neighbours in time, as the pace drifts
        print(f"{name:56}{each:7.1f} ns an agent-step {ratio:6.2f}x")


if __name__ == "__main__":
    main()
