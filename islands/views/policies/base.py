"""What every exported policy has: reading an observation, and one agent's memory."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Seen(NamedTuple):
    results: tuple[int, ...]  # of the environment's judgments, then of the cuts
    measurements: tuple[float, ...]


class Program:
    """An evolved controller. It never changes: what an agent remembers is passed in and out."""

    start: Any = None  # an agent's memory before its first step

    def __init__(
        self,
        judgments: Sequence[tuple[str, Sequence[str]]],
        measurements: Sequence[str],
        cuts: Sequence[tuple[int, float]],
        actions: Sequence[str],
        default_action: int,
    ) -> None:
        self.judgments, self.measurements, self.cuts = judgments, measurements, cuts
        self.actions, self.default_action = actions, default_action
        self.names = [*(name for name, _ in judgments), *measurements]

    def read(self, observation: Any) -> Seen:
        if isinstance(observation, Mapping):
            if missing := [name for name in self.names if name not in observation]:
                raise ValueError(f"the observation has no {missing[0]!r}")
            observation = [observation[name] for name in self.names]
        values = list(observation) if hasattr(observation, "__iter__") else [observation]
        if len(values) != len(self.names):
            raise ValueError(f"an observation has {len(self.names)} values, not {len(values)}: {self.names}")
        results = []
        for (name, labels), value in zip(self.judgments, values, strict=False):
            if isinstance(value, str) and value in labels:
                value = labels.index(value)
            if value not in range(len(labels)):
                raise ValueError(f"{name!r} is {value!r}, not 0 to {len(labels) - 1} or one of {labels}")
            results.append(int(value))
        measured = tuple(map(float, values[len(results) :]))
        return Seen((*results, *(int(measured[which] > value) for which, value in self.cuts)), measured)

    def choose(self, seen: Seen) -> int:
        """The action of a controller that has no memory and draws nothing."""
        raise NotImplementedError

    def step(self, seen: Seen, memory: Any, rng: Any) -> tuple[int, Any]:
        """The action, and the memory after it."""
        return self.choose(seen), memory

    def chances(self, seen: Seen, memory: Any) -> list[float]:
        """Each action's chance. This serves a controller that draws nothing."""
        chosen, _ = self.step(seen, memory, None)
        return [float(action == chosen) for action in range(len(self.actions))]


class Agent:
    """One agent in one episode."""

    def __init__(self, program: Program, seed: Any = None) -> None:
        """`seed` is a number, or a generator: anything with a method `random`."""
        self.program, self.memory = program, program.start
        self.rng = seed if hasattr(seed, "random") else random.Random(seed)

    def act(self, observation: Any) -> int:
        """The number of the action to take."""
        action, self.memory = self.program.step(self.program.read(observation), self.memory, self.rng)
        return action

    def probabilities(self, observation: Any) -> list[float]:
        """Each action's chance, if `act` were called now. It changes nothing."""
        return self.program.chances(self.program.read(observation), self.memory)
