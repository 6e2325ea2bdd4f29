"""A registered Gymnasium task whose training episodes are played in EnvPool."""

import math
import warnings
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from islands.evaluators.environment import most_turns
from islands.evaluators.errors import InputError
from islands.problems.gymnasium import from_gymnasium

_ADVICE = "; leave out `engine: envpool`"


class Gymnasium(from_gymnasium.Gymnasium):
    """Refuses a task that EnvPool cannot play as Gymnasium does."""

    def __init__(self, name: str, arguments: dict[str, Any], steps: int | None = None) -> None:
        import envpool

        super().__init__(name, arguments, steps)
        if self.spec.id not in envpool.list_all_envs():
            raise InputError(f"EnvPool does not have this task (see envpool.list_all_envs()){_ADVICE}")
        # A task's own keys follow those that all pools have.
        keys = envpool.make_spec(self.spec.id).config._fields
        known = keys[keys.index("max_episode_steps") :]
        if unknown := [key for key in arguments if key not in known]:
            raise InputError(
                f"EnvPool has no argument {unknown[0]!r} for it, only {', '.join(known)}{_ADVICE}"
            )
        pool, translation = self._islands_pool([0]), self._islands_translation
        shape = pool.observation_space.shape
        if shape is None or math.prod(shape) != sum(field[2] for field in translation.fields):
            raise InputError(
                f"EnvPool's observations are not one array of the numbers that are sensed{_ADVICE}"
            )
        if not _are_alike(pool.action_space, self._islands_action_space):
            raise InputError(f"EnvPool's actions are {pool.action_space}, unlike Gymnasium's{_ADVICE}")
        if self._islands_masks:
            raise InputError(f"its action masks cannot be read from EnvPool{_ADVICE}")
        self._islands_notes.append("training is played in EnvPool, and validation and tests in Gymnasium")

    def _islands_examine(self, sample: Any) -> tuple[Any, Any]:
        self._islands_action_space = sample.action_space
        return super()._islands_examine(sample)

    def _islands_pool(self, seeds: list[int]) -> Any:
        """An environment for each seed. One thread works while the caller waits, so one core serves."""
        import envpool

        # The arena ends episodes: not every task obeys this limit, and it hides an end on the last step.
        arguments = self.arguments | {"max_episode_steps": most_turns(self) + 1, "num_threads": 1}
        pool = envpool.make_gymnasium(self.spec.id, num_envs=len(seeds), seed=seeds, **arguments)
        with warnings.catch_warnings(action="ignore"):  # it makes them now, with a warning about precision
            _ = pool.observation_space, pool.action_space
        return pool

    def _islands_arena(self, spaces: Any) -> Any:
        from islands.problems.gymnasium.pool_arena import PoolArena

        return PoolArena(self, spaces)


def _are_alike(pooled: Any, own: Any) -> bool:
    """EnvPool's MuJoCo tasks take the same actions as Gymnasium's, in double precision."""
    if isinstance(pooled, Box) and isinstance(own, Box) and pooled.low.dtype.kind == own.low.dtype.kind:
        return pooled.shape == own.shape and np.allclose([pooled.low, pooled.high], [own.low, own.high])
    return bool(pooled == own)
