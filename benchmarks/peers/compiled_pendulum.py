"""Gymnasium's Pendulum-v1 as a compiled environment, for contests in which only episodes count."""

import math
from typing import Any

import islands


class Pendulum(islands.ContinuousEnvironment):
    measurements = ("cos", "sin", "speed")
    outputs = {"torque": (-2.0, 2.0)}
    steps = 200

    def __init__(self) -> None:
        self.angle, self.speed = 0.0, 0.0

    def reset(self) -> None:
        self.angle, self.speed = (2 * self.random() - 1) * math.pi, 2 * self.random() - 1

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        measurements[0], measurements[1] = math.cos(self.angle), math.sin(self.angle)
        measurements[2] = self.speed

    def act(self, agent: int, action: Any) -> float:
        cost = self.angle**2 + 0.1 * self.speed**2 + 0.001 * action[0] ** 2
        self.speed = min(8.0, max(-8.0, self.speed + (15 * math.sin(self.angle) + 3 * action[0]) * 0.05))
        self.angle = (self.angle + self.speed * 0.05 + math.pi) % (2 * math.pi) - math.pi
        return -cost
