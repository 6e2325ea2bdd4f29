"""The tile-world's time as a user's environment, against built in:  python benchmarks/user_world.py

One evolved GNP population plays the same episodes in each, and must get the same scores. Times are CPU time.
"""

import runpy
import time
from pathlib import Path

import numpy as np

from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.user.compile_check import check_compilation
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.evolution.scoring import training_episodes
from islands.problems.tileworld import maps, world
from islands.settings.load import load_settings

GENERATIONS, REPEATS = 100, 51


def main() -> None:
    plan = make_plan(load_settings("tileworld-paper", {"rules.enabled": False}))
    config, built_in = plan.configs[0], open_arena(plan.problem.environment, plan.spaces)
    island = Island(config, 0, built_in, Snapshot(0))
    island.advance(GENERATIONS, {}, save=False)
    genomes = island.population.genomes
    batch = Batch(
        config.representation.controller(genomes, "training"), *training_episodes(config, 0, 0, len(genomes))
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
            trial = check_compilation(environment, bounds_checks=checks)
            assert not trial.obstacle, trial.obstacle
            arenas[name + ("" if checks else ", bounds_checks: false")] = open_arena(
                trial.environment, plan.spaces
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
