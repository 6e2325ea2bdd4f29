"""Plays one tile-world test episode by the world's own rules, and records what changes at each step."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.evaluators.rng import Stream, common_episodes, uniform
from islands.problems.tileworld.maps import AGENT
from islands.problems.tileworld.world import World
from islands.views.page import Block, Widget
from islands.views.policies.base import Agent
from islands.views.view import View

MAX_SIDE = 128
MAX_TURNS = 3000
#: Uncompiled, a turn looks at every tile and hole. Turns times tiles stay below this.
MAX_LOOKS = 64_000


class EpisodeRng:
    """The random stream that the agents shared when the run tested them."""

    def __init__(self, key: Any) -> None:
        self._islands_rng_state = key | np.uint64(1)

    def random(self) -> float:
        return float(uniform(self))


def blocks(world: World, run: Any, evolved: dict[str, View]) -> Iterator[Block]:
    tests = run.summary["test"]
    # The champion that still learns needs rewards, which no exported policy gets.
    exportable = [name for name, view in evolved.items() if name != "champion" and view.runtime]
    tested = [name for name in exportable if tests.get(name, {}).get("mean") is not None]
    if not tested:
        return
    if not (steps := steps_to_play(world)):
        yield "This world is too large to be played on the page."
        return
    name = max(tested, key=lambda name: tests[name]["mean"])
    text = f"The first test world, played by {name}: the best of the controllers that can be exported."
    yield text + f" These are the first {steps:,} of {world.steps:,} steps." * (steps < world.steps)
    yield Widget("problems/tileworld/episode", record(world, evolved[name], run.settings.seed, steps))


def steps_to_play(world: World) -> int:
    """0 where the world is too large to show."""
    turns = min(MAX_TURNS, MAX_LOOKS // world.tiles.shape[1])
    return min(world.steps, turns // world.agents) if max(world.width, world.height) <= MAX_SIDE else 0


def record(world: World, view: View, seed: int, steps: int) -> dict[str, Any]:
    """Test episode 0. A frame has the cells that changed, each agent's place and turn, and the score."""
    worlds, rng_keys = common_episodes(seed, Stream.TEST, 1, 1)
    program, rng = view.program(), EpisodeRng(rng_keys[0, 0])
    agents = [Agent(program, rng) for _ in range(world.agents)]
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
