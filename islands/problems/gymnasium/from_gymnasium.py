"""Evolves on a Gymnasium environment."""

from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from islands.problems.gymnasium.adapter import Adapter


class FromGymnasium(Adapter):
    """Subclass it and define `make`, which returns a new Gymnasium environment."""

    def _islands_examine(self, sample: Any) -> tuple[Any, Any]:
        layer, space = sample, sample.observation_space
        while isinstance(layer, gymnasium.Wrapper):
            if isinstance(layer, TimeLimit):
                self.steps = min(layer._max_episode_steps, self.steps or layer._max_episode_steps)
            layer = layer.env
        self._islands_is_vector = isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1
        # Most steps then need not look for a mask in the observation, nor copy an action.
        is_single = isinstance(sample.action_space, gymnasium.spaces.Discrete)
        self._islands_is_plain = is_single and not isinstance(space, gymnasium.spaces.Dict)
        return space, sample.action_space

    def _islands_prepared(self, made: Any) -> Any:
        # The outermost of these do nothing that `turn` does not, and each costs a call in every step.
        while type(made) in (TimeLimit, OrderEnforcing, PassiveEnvChecker):
            made = made.env
        return made

    def _islands_first(self, inner: Any) -> tuple[Any, Any]:
        return inner.reset(seed=1)

    def reset(self) -> None:
        self._islands_observation, self._islands_info = self._islands_begin()
        self._islands_step, self._islands_ended = self._islands_inner.step, False

    def turn(self) -> int:
        return 0 if self._islands_left else self._islands_end(self._islands_ended)

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        if self._islands_is_vector:
            measurements[...] = self._islands_observation
        else:
            self._islands_translation.write(self._islands_observation, judgments, measurements)

    def act(self, agent: int, action: int) -> float:
        mask = self._islands_info.get("action_mask") if self._islands_info else None
        if mask is None and self._islands_is_plain:
            move = self._islands_moves[action]
        else:
            move = self._islands_move(action)
        self._islands_observation, reward, terminated, truncated, self._islands_info = self._islands_step(
            move
        )
        if terminated or truncated:
            self.done, self._islands_left, self._islands_ended = bool(terminated), 0, True
        else:
            self._islands_left -= 1
        return reward


class Gymnasium(FromGymnasium):
    """A registered environment. Its recipe travels with it, so workers need not have it registered."""

    def __init__(self, name: str, arguments: dict[str, Any], steps: int | None = None) -> None:
        self._islands_id, self.arguments = name, arguments
        self.spec: Any = None
        super().__init__(steps)

    def make(self) -> Any:
        if self.spec:
            drawn: Any = {"render_mode": "rgb_array"} if self._islands_drawn else {}
            return gymnasium.make(self.spec, **self.arguments | drawn | {"disable_env_checker": True})
        first: Any = gymnasium.make(self._islands_id, **self.arguments)
        spec: Any = gymnasium.spec(first.unwrapped.spec.id)
        creator = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
        self.spec = replace(spec, entry_point=creator)
        return first
