"""The tile-world as a PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pydantic import ValidationError

from islands.evaluators.errors import InputError
from islands.problems.tileworld.playable import TileWorld
from islands.problems.tileworld.settings import TileWorldSettings


class TileWorldEnv(AECEnv):
    """Agents act in turn, and a drop rewards the one that pushed. `keys` are those under `problem`."""

    metadata: dict[str, Any] = {
        "name": "tileworld_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, render_mode: str | None = None, **keys: Any) -> None:
        super().__init__()
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode = {render_mode}: it must be ansi or human")
        self.render_mode, self._rng = render_mode, np.random.default_rng()
        try:
            self._world: Any = TileWorldSettings(**keys).build({}).environment
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{''.join(map(str, first['loc']))}: {first['msg']}") from None
        self.possible_agents = [f"agent_{number}" for number in range(self._world.agents)]
        results = [len(names) for names in self._world.judgments.values()]
        self.observation_spaces = {name: spaces.MultiDiscrete(results) for name in self.possible_agents}
        self.action_spaces: dict[str, Any] = {
            name: spaces.Discrete(len(self._world.actions)) for name in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._game = TileWorld(self._world, self._rng.integers(2**64, dtype=np.uint64))
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos: dict[str, Any] = {name: {} for name in self.agents}
        self._skip_agent_selection = None
        self.agent_selection = self.possible_agents[self._world.turn()]

    def observe(self, agent: str) -> np.ndarray:
        return np.array(self._game.observe(self.possible_agents.index(agent)), np.int64)

    def step(self, action: Any) -> None:
        name = self.agent_selection
        if self.terminations[name] or self.truncations[name]:
            self._was_dead_step(action)
            return
        agent = self.possible_agents.index(name)
        reward = self._game.act(agent, action)
        self._clear_rewards()
        self._cumulative_rewards[name], self.rewards[name] = 0.0, float(reward)
        self._accumulate_rewards()
        self.terminations[name] = bool(self._world.fallen[agent])
        if (following := self._world.turn()) < 0:
            self.truncations = {other: not self.terminations[other] for other in self.agents}
        else:
            self.agent_selection = self.possible_agents[following]
        self._deads_step_first()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        if self.render_mode == "human":
            print(self._game.to_text())
        return self._game.to_text() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""
