"""Finds the size of a rule's inputs and output, so that data in any units is fitted equally well."""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.errors import RunError
from islands.evaluators.function.arena import FunctionArena
from islands.evaluators.sampling import Recording, episode_key, scale_of
from islands.evaluators.spaces import Spaces

LARGEST = 1e15
_DISTANCES = [10 ** (half / 2) for half in range(-30, 30)]


def scaled_spaces(environment: Any, traces: list[Recording]) -> Spaces:
    """An output is scaled only where it is alone, has no two bounds, and training draws nothing."""
    spaces, inputs = Spaces.of(environment), np.concatenate([trace.turns[:, 2:] for trace in traces])
    spaces = replace(spaces, scales=list(map(scale_of, inputs.T)))
    if len(spaces.outputs) == 1 and None in spaces.outputs[0] and 0 in environment._islands_alike:
        with suppress(RunError, ArithmeticError):  # no constant is best
            return replace(spaces, output_scales=[_output_scale(FunctionArena(environment))])
    return spaces


def _output_scale(arena: FunctionArena) -> tuple[float, float]:
    """(centre, unit), from the best constant rule, and how far from it an error doubles."""
    from scipy.optimize import minimize_scalar

    rule, key, (_, low, high, _) = RandomActions(arena.spaces), episode_key(0), arena.spaces.outputs[0]
    sign = 1 if next(iter(arena.environment.objectives.values())) == "min" else -1

    def cost(constant: float) -> float:
        if not abs(constant) < LARGEST:
            raise OverflowError
        allowed = np.clip(constant, low, high)
        rule.ranges[0] = allowed, 0, 0
        value = sign * arena.play(Batch(rule, key, key[None])).objectives[0, 0, 0]
        return value + abs(constant - allowed) if math.isfinite(value) else math.inf

    with np.errstate(all="ignore"):
        found = minimize_scalar(cost, options={"maxiter": 60, "xtol": 1e-6})
    if not (found.success and math.isfinite(found.fun)):
        raise FloatingPointError
    best, spread = float(found.x), 0.0
    if found.fun > 1e-9 * abs(cost(best * 1.1)):  # else 0 is not the perfect score
        at = bisect_left(_DISTANCES, 2 * found.fun, key=lambda distance: cost(best + distance))
        spread = _DISTANCES[at] / 2 if at < len(_DISTANCES) else 0.0
    if 0 < 5 * spread < abs(best):
        unit = scale_of(np.array([spread]))
        return round(best, -round(math.log10(unit))), unit
    return 0.0, scale_of(np.array([max(abs(best), spread)]))
