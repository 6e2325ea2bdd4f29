"""Plays one test episode before a witness, in the world and with the luck that it has in a run's tests."""

from contextlib import closing
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment
from islands.evaluators.rng import Stream, keys, uniform
from islands.playback.witness import Turn, Witness, follow
from islands.views.policies.base import Agent
from islands.views.view import View


def episode_key(run_seed: int, number: int) -> int:
    """As `common_episodes` makes it."""
    return int(keys(run_seed, Stream.TEST, number)[0])


class EpisodeRng:
    """The random stream that the agents of an episode share."""

    def __init__(self, key: int) -> None:
        self.keys = keys(np.array([key], np.uint64), Stream.CONTROLLER)
        self._islands_rng_state = self.keys[0] | np.uint64(1)

    def random(self) -> float:
        return float(uniform(self))


def by_policy(environment: Environment, view: View, key: int, witness: Witness) -> None:
    """With the program that `export` writes. It needs no compiling, and it does not learn."""
    program, luck = view.program(), EpisodeRng(key)
    agents = [Agent(program, luck) for _ in range(environment.agents)]

    def decide(turn: Turn) -> Any:
        agent, observation = agents[turn.agent], [*turn.judgments, *turn.measurements]
        if turn.candidates:
            return agent.choose(observation, turn.candidates)
        return agent.act(observation, turn.allowed)

    follow(environment, key, witness, decide)


def by_controller(environment: Environment, controller: Controller, key: int, witness: Witness) -> bool:
    """With the compiled controller, in the one episode loop. False if the program overflowed."""
    from islands.playback.arenas import watched_arena

    batch = Batch(controller, np.array([key], np.uint64), EpisodeRng(key).keys[None], Stream.TEST.stage)
    with closing(witness):
        return not watched_arena(environment, witness).play(batch).faulty.any()
