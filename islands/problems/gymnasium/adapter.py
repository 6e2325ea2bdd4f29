"""What the Gymnasium and PettingZoo adapters share."""

import json
import pickle
import random
from contextlib import closing, suppress
from typing import Any

import numpy as np

from islands.evaluators.environment import ENDLESS_TURNS, Environment, most_turns
from islands.evaluators.errors import InputError, RunError
from islands.evaluators.user.execution import global_generators_kept
from islands.problems.gymnasium.simulator import Simulator
from islands.problems.gymnasium.spaces import Observations, described_actions, outputs_in
from islands.programs.numeric.decoders import MAX_SCORES
from islands.views.policies.translation import Translation, mask_in


class Adapter(Environment):
    """Each copy makes its own inner environment when first reset, and keeps it. That one never travels."""

    reusable = True
    compiles = False
    _islands_id = ""  # tells apart the environments of one class
    _islands_sole = False  # does it allow only one instance at a time?
    _islands_simulator: Any = None
    _islands_observation: Any = None  # with `_islands_info`, of the agent whose turn it is
    _islands_info: Any = None
    _islands_drawn = False  # set in the process that draws its frames
    _islands_former_steps = 1000  # the default when older runs were stored

    def __init__(self, steps: int | None = None) -> None:
        with global_generators_kept(), closing(Simulator(self.make, self._islands_name())) as sample:
            self._islands_take_spaces(*self._islands_examine(sample.inner))
            observation, info = self._islands_first(self._islands_prepared(sample.inner))
            self._islands_masks = mask_in(observation, (info or {}).get("action_mask")) is not None
            self._islands_draws = "rgb_array" in getattr(sample.inner, "metadata", {}).get("render_modes", ())
            before = _global_generators()
            self._islands_prepared(sample.inner).reset(seed=0)
            shares = _global_generators() != before
            self._islands_sole = not self._islands_allows_another(sample.inner)
        self.steps = self.steps if steps is None else steps
        # Episodes of one that is not reusable are played one at a time. Its copies are reused all the same.
        self._islands_reusable = self.reusable
        self.reusable &= not (shares or self._islands_sole)
        if self._islands_sole:
            self._islands_notes.append(
                "a second instance of the environment could not be started, so each episode opens and "
                "closes its own, one at a time on each machine"
            )

    def make(self) -> Any:
        """A new inner environment."""
        raise NotImplementedError("a subclass must define `make`")

    def _islands_examine(self, sample: Any) -> tuple[Any, Any]:
        """Learn what is needed from what `make` gave, and return its observation and action spaces."""
        raise NotImplementedError

    def _islands_prepared(self, made: Any) -> Any:
        """What `make` gave, in the form that is played."""
        raise NotImplementedError

    def _islands_first(self, inner: Any) -> tuple[Any, Any]:
        """Start an episode, and return its first observation and info."""
        raise NotImplementedError

    def _islands_name(self) -> str:
        return f"{type(self).__qualname__} {self._islands_id}"

    def _islands_allows_another(self, first: Any) -> bool:
        with suppress(Exception), closing(self.make()) as second:
            self._islands_prepared(second).reset(seed=0)
            return second.unwrapped is not first.unwrapped
        return False

    def _islands_take_spaces(self, observation_space: Any, action_space: Any) -> None:
        """A subclass may give its own names to the actions and measurements."""
        observations = Observations(observation_space)
        described = {"fields": observations.fields} | described_actions(action_space)
        self._islands_spaces = json.loads(json.dumps(described))  # as a stored run has it: no enums
        self._islands_translation = translation = Translation(**self._islands_spaces)
        self._islands_notes = [f"left out of the observations: {why}" for why in observations.left_out]
        self._islands_outputs = outputs = outputs_in(action_space)
        self._islands_unbounded = any(None in output for output in outputs)
        self._islands_moves = [
            np.array(translation.values(action), translation.dtype).reshape(translation.shape)[()]
            for action in range(0 if outputs else translation.actions)
        ]
        self.judgments = observations.judgments
        for key, names in (
            ("measurements", observations.measurements),
            ("actions", [output.name for output in outputs] or list(map(str, self._islands_moves))),
        ):
            given = getattr(self, key)
            if not hasattr(given, "__len__") or len(given) not in (0, len(names)):
                raise InputError(f"`{key}` must have {len(names)} names")
            setattr(self, key, given if len(given) else names)

    def _islands_decision(self) -> dict[str, Any]:
        if outputs := self._islands_outputs:
            return {
                "outputs": [
                    one._replace(name=str(name)) for one, name in zip(outputs, self.actions, strict=True)
                ]
            }
        return {"masked": self._islands_masks and len(self.actions) <= MAX_SCORES}

    def _islands_mask(self) -> Any:
        info = self._islands_info
        return mask_in(self._islands_observation, info.get("action_mask") if info else None)

    def _islands_offer(self, agent: int, lane: Any) -> None:
        mask = self._islands_mask()
        lane.allowed[:] = 1 if mask is None else self._islands_translation.allowed(mask)

    def _islands_begin(self) -> Any:
        """Reset the inner environment, which is made if none is open, and return what that gives."""
        if self._islands_simulator is None or not self._islands_simulator.close.alive:
            sole = self._islands_name() if self._islands_sole else None
            self._islands_simulator = Simulator(self.make, sole)
            self._islands_inner = self._islands_prepared(self._islands_simulator.inner)
        self._islands_left, self.reusable = most_turns(self), self._islands_reusable
        # Many simulators take a seed of only 31 bits.
        return self._islands_inner.reset(seed=int(self._islands_rng_state) >> 33)

    def _islands_move(self, action: Any) -> Any:
        """What `step` takes. An array is a copy, which the environment may edit."""
        translation = self._islands_translation
        if translation.bounds:
            numbers = translation.values(action.tolist()) if self._islands_unbounded else action
            return np.array(numbers, translation.dtype).reshape(translation.shape)
        move = self._islands_moves[self._islands_taken(action)]
        return move.copy() if translation.shape else move

    def _islands_taken(self, action: Any) -> Any:
        """The action that is carried out, which is another where this one is forbidden."""
        mask = None if self._islands_outputs else self._islands_mask()
        return action if mask is None else self._islands_translation.legal(action, mask)

    def _islands_render(self) -> Any:
        self._islands_inner.unwrapped.render_mode = "rgb_array"
        return self._islands_inner.render()

    def _islands_end(self, by_itself: bool) -> int:
        """What `turn` returns when the episode is over."""
        if self._islands_sole:
            self._islands_simulator.close()
        if not by_itself and self.steps is None:
            raise RunError(
                f"an episode had not ended after {ENDLESS_TURNS:,} turns. Set `steps`, the most steps "
                "in an episode: `problem.steps` for a registered environment, or else in the class"
            )
        return -1


def _global_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))
