"""Environments whose decision is not simply one of some actions."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Output, names_in

MAX_OUTPUTS, MAX_FEATURE_VALUES = 256, 10_000_000


class ContinuousEnvironment(Environment):
    """`act` is given an array with a number for each of `outputs`: of integers, if all are whole."""

    #: Each output's name, with (low, high) for a real number, or a `range` for a whole one.
    outputs: Mapping[str, Sequence[float]] = {}

    def _islands_decision(self) -> dict[str, Any]:
        return {"outputs": outputs_from(self.outputs)}


class ChoiceEnvironment(Environment):
    """The program scores each candidate, and `act` is given the position of the first with the highest."""

    #: The names of the numbers that describe a candidate.
    features: Sequence[str] = ()
    most_candidates: int = 1000

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        """Write what holds for all the candidates, if anything does."""

    def candidates(self, agent: int, features: Any) -> int:
        """After `observe`: write a row of `features` for each candidate, and return how many there are."""
        raise NotImplementedError("it must define `candidates`")

    def _islands_offer(self, agent: int, lane: Any) -> None:
        lane.candidates = self.candidates(agent, lane.features)

    def _islands_decision(self) -> dict[str, Any]:
        features, most = names_in("features", self.features), self.most_candidates
        if not features:
            raise InputError("`features` must name what describes a candidate")
        if not (isinstance(most, Integral) and 1 <= int(most) * len(features) <= MAX_FEATURE_VALUES):
            raise InputError(f"`most_candidates` times the features must be 1 to {MAX_FEATURE_VALUES:,}")
        return {"features": features, "most_candidates": int(most)}


class MaskedEnvironment(Environment):
    """`act` is only ever given an action that `mask` allows."""

    def mask(self, agent: int, allowed: Any) -> None:
        """Write 0 for each action that is forbidden now. All start at 1. It follows `observe`."""
        raise NotImplementedError("it must define `mask`")

    def _islands_offer(self, agent: int, lane: Any) -> None:
        lane.allowed[:] = 1
        self.mask(agent, lane.allowed)

    def _islands_decision(self) -> dict[str, Any]:
        return {"masked": True}


def outputs_from(declared: Any) -> list[Output]:
    """An infinite bound is none."""
    if not (isinstance(declared, Mapping) and 1 <= len(declared) <= MAX_OUTPUTS):
        raise InputError(f"`outputs` must map 1 to {MAX_OUTPUTS} names to (low, high), or to a range")
    outputs = []
    for name, given in declared.items():
        whole = isinstance(given, range) and given.step == 1
        bounds = (given.start, given.stop - 1) if whole else given
        is_pair = not isinstance(bounds, range) and hasattr(bounds, "__len__") and len(bounds) == 2
        if not (is_pair and all(isinstance(one, Real) for one in bounds) and bounds[0] <= bounds[1]):
            raise InputError(f"`outputs`: {name!r} must be (low, high), or a range with a step of 1")
        low, high = (float(one) if math.isfinite(one) else None for one in bounds)
        outputs.append(Output(str(name), low, high, whole))
    return outputs
