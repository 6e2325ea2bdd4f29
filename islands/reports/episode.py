"""Plays one tile-world test episode by the world's own rules, and records what changes at each step."""

from typing import Any

import numpy as np

from evaluators.rng import Stream, uniform
from evaluators.tileworld.maps import AGENT
from evaluators.tileworld.world import World
from islands.evolution.scoring import common_episodes
from islands.problems.tileworld import TileWorldSettings
from islands.runs.stored import Run
from islands.views.policies.base import Agent
from islands.views.view import View

MAX_SIDE = 128
MAX_TURNS = 3000
#: Uncompiled, a turn looks at every tile and hole. Turns times tiles stay below this.
MAX_LOOKS = 64_000


class Luck:
    """The random stream that the agents shared when the run tested them."""

    def __init__(self, key: Any) -> None:
        self._islands_rng_state = key | np.uint64(1)

    def random(self) -> float:
        return float(uniform(self))


def stored_world(run: Run) -> World | None:
    """The run's tile-world, from the folder's copy of its map. Other problems give None."""
    problem = run.settings.problem
    if not isinstance(problem, TileWorldSettings):
        return None
    if problem.map:
        problem = problem.from_copy("map", str(run.folder / "inputs" / "map.txt"))
    world = problem.build({}).environment
    assert isinstance(world, World)
    return world


def steps_to_play(world: World) -> int:
    """0 where the world is too large to show."""
    turns = min(MAX_TURNS, MAX_LOOKS // world.tiles.shape[1])
    return min(world.steps, turns // world.agents) if max(world.width, world.height) <= MAX_SIDE else 0


def record(world: World, view: View, seed: int, steps: int) -> dict[str, Any]:
    """Test episode 0. A frame has the cells that changed, each agent's place and turn, and the score."""
    worlds, lucks = common_episodes(seed, Stream.TEST, 1, 1)
    program, luck = view.program(), Luck(lucks[0, 0])
    agents = [Agent(program, luck) for _ in range(world.agents)]
    world._islands_start(worlds[0])
    cells = world.grid.reshape(world.height + 2, -1)[1:-1, 1 : world.width + 1]
    shown, score, frames = np.zeros(cells.size, np.uint8), 0.0, []
    turns: dict[int, list[int]] = {}
    agent = world.turn()
    while True:
        ground = np.where(cells == AGENT, 0, cells).ravel()
        changed, shown = np.flatnonzero(ground != shown), ground
        places = [
            None if fallen else [(cell & world.column_mask) - 1, (cell >> world.shift) - 1, heading]
            for cell, heading, fallen in zip(
                world.cell.tolist(), world.heading.tolist(), world.fallen, strict=True
            )
        ]
        changes = np.column_stack([changed, ground[changed]]).tolist()
        frames.append({"cells": changes, "agents": places, "turns": turns, "score": score})
        if agent < 0 or len(frames) > steps:
            break
        turns = {}
        while agent > max(turns, default=-1):  # agents move in order, so a lower one begins the next step
            observation = [0] * len(world.judgments)
            world.observe(agent, observation, ())
            observation = list(map(int, observation))
            action = agents[agent].act(observation)
            score += world.act(agent, action)
            turns[agent] = [action, *observation]
            agent = world.turn()
    names = {"judgments": list(world.judgments.items()), "actions": world.actions}
    return {"width": world.width, "height": world.height, "frames": frames} | names
