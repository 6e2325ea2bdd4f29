"""What every exported policy has: reading an observation, and one agent's memory."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from islands.evaluators.masks import next_allowed


class Seen(NamedTuple):
    results: tuple[int, ...]  # of the environment's judgments, then of the cuts
    measurements: tuple[float, ...]
    allowed: Sequence[Any] = ()  # by action, where there is a mask
    candidates: Sequence[Sequence[float]] = ()


def _in_order(what: str, given: Any, names: Sequence[str]) -> list[Any]:
    if isinstance(given, Mapping):
        if missing := [name for name in names if name not in given]:
            raise ValueError(f"the {what} has no {missing[0]!r}")
        return [given[name] for name in names]
    values = list(given) if hasattr(given, "__iter__") else [] if given is None else [given]
    if len(values) != len(names):
        article = "an" if what == "observation" else "a"
        raise ValueError(f"{article} {what} has {len(names)} values, not {len(values)}: {list(names)}")
    return values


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
        features: Sequence[str] = (),
    ) -> None:
        self.judgments, self.measurements, self.cuts = judgments, measurements, cuts
        self.actions, self.default_action, self.features = actions, default_action, features
        self.names = [*(name for name, _ in judgments), *measurements]

    def read(self, observation: Any) -> Seen:
        values = _in_order("observation", observation, self.names)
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

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The number of the action to take, or the numbers. `mask` has 0 for each forbidden action."""
        if self.program.features:
            raise TypeError("this policy picks among candidates: call choose(observation, candidates)")
        seen = self.program.read(observation)._replace(allowed=() if mask is None else list(mask))
        if seen.allowed and len(seen.allowed) != len(self.program.actions):
            raise ValueError(f"a mask has {len(self.program.actions)} values, not {len(seen.allowed)}")
        action, self.memory = self.program.step(seen, self.memory, self.rng)
        return next_allowed(action, seen.allowed) if seen.allowed else action

    def choose(self, observation: Any, candidates: Any) -> int:
        """The position of the candidate to take."""
        rows = [[*map(float, _in_order("candidate", one, self.program.features))] for one in candidates]
        if not rows:
            raise ValueError("there must be a candidate")
        return self.program.choose(self.program.read(observation)._replace(candidates=rows))

    def probabilities(self, observation: Any) -> list[float]:
        """Each action's chance, if `act` were called now. It changes nothing."""
        return self.program.chances(self.program.read(observation), self.memory)
