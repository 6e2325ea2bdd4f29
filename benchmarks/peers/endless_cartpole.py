"""Gymnasium's CartPole, but the pole may fall. Every episode is as long, so both sides do equal work."""

import math

import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv

NAME = "EndlessCartPole-v0"


def make() -> CartPoleEnv:
    world = CartPoleEnv()
    world.x_threshold = world.theta_threshold_radians = math.inf
    return world


gymnasium.register(NAME, make, max_episode_steps=100)
