"""Says what was wrong with the numbers that a user's environment gave."""

from collections.abc import Iterator

import numpy as np

from islands.evaluators.environment import Environment, most_turns
from islands.evaluators.errors import RunError
from islands.evaluators.spaces import Spaces

HOPELESS = "To rank a hopeless episode last, count it in an objective that `constraint` names"


def endless(environment: Environment) -> RunError:
    name, turns = type(environment).__name__, most_turns(environment)
    if environment.steps is not None:
        return RunError(
            f"{name}: `turn` did not end an episode within `steps` times `agents`, {turns:,} turns"
        )
    return RunError(
        f"{name}: an episode had not ended after {turns:,} turns. Set `steps`, the most steps in an "
        "episode. For a run that was stored when a class without it had 100, add `steps = 100`"
    )


def out_of_range(spaces: Spaces, lane: np.void, key: int) -> Iterator[str]:
    """Of the last turn in this lane, which plays the episode `key`."""
    if lane["agent"] >= spaces.agents:
        yield f"`turn` gave agent {lane['agent']}, but `agents` is {spaces.agents}"
    for (name, results), result in zip(spaces.own.items(), lane["seen"], strict=False):
        if result not in range(len(results)):
            yield (
                f"`observe` gave the judgment {name!r} the result {result}, "
                f"but its results are 0 to {len(results) - 1}"
            )
    if not spaces.own and lane["seen"][0]:
        yield "`observe` wrote a result, but `judgments` names none"
    if spaces.masked and not lane["allowed"].any():
        yield f"`mask` allowed no action in episode {key}"
    if spaces.features:
        if not 1 <= (count := lane["candidates"]) <= spaces.most_candidates:
            yield f"`candidates` returned {count}, not 1 to `most_candidates` ({spaces.most_candidates:,})"
        for _, at in np.argwhere(np.isnan(lane["features"][:count])):
            yield f"the feature {spaces.features[at]!r} is NaN in episode {key}; it must be a number"
    for name, value in zip(spaces.measurements, lane["measurements"], strict=False):
        if np.isnan(value) and not lane["faulty"]:
            yield f"the measurement {name!r} is NaN in episode {key}; it must be a number"


def require_finite(environment: Environment, results: np.ndarray, worlds: np.ndarray) -> None:
    """What follows from a faulty program's actions is not the environment's fault."""
    values = np.dstack([results["objectives"], results["total"]])
    for individual, episode, at in np.argwhere(~np.isfinite(values) & ~results["faulty"][..., None])[:1]:
        names = [
            *(f"the objective {name!r}" for name in environment.objectives),
            "the sum of `act`'s rewards",
        ]
        key = np.broadcast_to(worlds, results.shape)[individual, episode]
        spelt = "NaN" if np.isnan(value := values[individual, episode, at]) else f"infinite ({value})"
        raise RunError(
            f"{type(environment).__name__}: {names[at]} is {spelt} in "
            f"episode {key}, after {results['turns'][individual, episode]:,} turns. {HOPELESS}"
        )
