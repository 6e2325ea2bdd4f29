"""Evolves on a PettingZoo environment. Its agents form one team, and all run the same program."""

from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

from islands.evaluators.errors import InputError
from islands.problems.gymnasium.adapter import Adapter


class FromPettingZoo(Adapter):
    """Subclass it and define `make`, which returns a new AEC or parallel environment."""

    def _islands_examine(self, sample: Any) -> tuple[Any, Any]:
        self._islands_names = names = list(sample.possible_agents)
        both = [(sample.observation_space(name), sample.action_space(name)) for name in names]
        if any(pair != both[0] for pair in both):
            raise InputError("all its agents must have the same observation space and action space")
        self.agents = len(names)
        return both[0]

    def _islands_prepared(self, made: Any) -> Any:
        return parallel_to_aec(made) if isinstance(made, ParallelEnv) else made

    def _islands_first(self, inner: Any) -> tuple[Any, Any]:
        inner.reset(seed=1)
        return inner.observe(inner.agent_selection), inner.infos[inner.agent_selection]

    def reset(self) -> None:
        self._islands_begin()

    def turn(self) -> int:
        inner = self._islands_inner
        while inner.agents:
            name = inner.agent_selection
            if not (inner.terminations[name] or inner.truncations[name]):
                self.done = False
                return self._islands_names.index(name) if self._islands_left else self._islands_end(False)
            self.done = bool(inner.terminations[name])
            inner.step(None)
        return self._islands_end(True)

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        inner, name = self._islands_inner, self._islands_names[agent]
        self._islands_observation, self._islands_info = inner.observe(name), inner.infos[name]
        self._islands_translation.write(self._islands_observation, judgments, measurements)

    def act(self, agent: int, action: int) -> float:
        """The reward is that of the whole team."""
        inner = self._islands_inner
        inner.step(self._islands_move(action))
        self._islands_left -= 1
        return sum(inner.rewards.values())
