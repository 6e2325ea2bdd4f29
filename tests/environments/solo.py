"""A Gymnasium environment as a PettingZoo one with a single agent."""

import pytest

pettingzoo = pytest.importorskip("pettingzoo")


class Solo(pettingzoo.ParallelEnv):
    metadata, render_mode, possible_agents = {}, None, ["one"]

    def __init__(self, game):
        self.game, self.close = game, game.close

    def observation_space(self, agent):
        return self.game.observation_space

    def action_space(self, agent):
        return self.game.action_space

    def reset(self, seed=None, options=None):
        self.agents = ["one"]
        return [{"one": value} for value in self.game.reset(seed=seed)]

    def step(self, actions):
        results = self.game.step(actions["one"])
        self.agents = [] if results[2] else ["one"]
        return [{"one": value} for value in results]
