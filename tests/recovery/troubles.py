"""Users' code that misbehaves. Files in a folder tell it when, since it runs in other processes."""

import os
import time
from pathlib import Path

import islands


class Brittle(islands.Environment):
    judgments = {"coin": ("heads", "tails")}
    actions = ("heads", "tails")
    steps = 4
    compiles = False

    def __init__(self, flag):
        self.flag, self.coin = flag, 0

    def reset(self):
        if Path(self.flag).exists():
            raise ValueError("the coin rolled away")

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.coin = self.randint(2)

    def act(self, agent, action):
        return float(action == self.coin)


class Stuck(Brittle):
    """Once it is told to, it never returns from a step: in Python, or in compiled code."""

    def __init__(self, flag, where):
        self.flag, self.where, self.coin = flag, where, 0

    def reset(self):
        if Path(self.flag).exists():
            import numba

            compiled = numba.njit("int64(int64)", nogil=self.where == "compiled")(spin)
            Path(self.flag + ".stuck").touch()
            (spin if self.where == "python" else compiled)(1)


def spin(number):
    while number:
        number = number * 3 % 7
    return number


def failing(parents, rng, representation):
    raise KeyError("no such gene")


def crashing(parents, rng, representation):
    os._exit(1)


def copying(parents, rng, representation):
    return parents.copy()


def held_up_by(flag):
    def slow(parents, rng, representation):
        while Path(flag).exists():
            time.sleep(0.02)
        return representation.breed(parents, rng)

    return slow
