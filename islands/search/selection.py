"""Who breeds, who leaves and who is replaced. A user's own policy has the same form as these."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pydantic import Field, JsonValue

from islands.evaluators.errors import RunError
from islands.plugins.resolver import Objects, resolve
from islands.plugins.section import IMPORT_PATH, Section

#: From the population's costs [individual, objective], sorted best first, to `count` positions.
Picker = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


class SelectionSettings(Section):
    method: str = "elitist"
    arguments: dict[str, JsonValue] = {}
    parents: str = Field("tournament", pattern=f"^(tournament|random|{IMPORT_PATH})$")
    tournament: int = Field(7, ge=1, le=1000)
    elites: int = Field(5, ge=0)


def best(costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.arange(count)


def worst(costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.arange(len(costs) - count, len(costs))


def at_random(costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(costs), count, replace=count > len(costs))


def tournament(size: int, costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(len(costs), size=(size, count)).min(axis=0)


def picker(name: str, tournament_size: int, objects: Objects) -> Picker:
    built_in: dict[str, Picker] = {"best": best, "worst": worst, "random": at_random}
    if name == "tournament":
        return partial(tournament, tournament_size)
    return built_in.get(name) or partial(_checked, name, resolve(name, objects))


def _checked(
    name: str, policy: Picker, costs: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    picked = np.asarray(policy(costs.copy(), count, rng))
    valid = picked.shape == (count,) and picked.dtype.kind in "iu"
    if count and not (valid and picked.min() >= 0 and picked.max() < len(costs)):
        raise RunError(f"{name} must return {count} whole numbers from 0 to {len(costs) - 1}")
    return picked.astype(np.int64)
