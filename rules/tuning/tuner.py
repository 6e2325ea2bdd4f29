"""Learns the rules' strengths in rounds, then prunes them by what each contributes."""

import time
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.batches import Batch, Evaluators
from islands.evaluators.controller import Reward
from islands.evaluators.rng import Stream, keys
from islands.evaluators.spaces import Spaces
from islands.rules.tuning.controller import Learner
from islands.rules.tuning.rulebook import Contexts, Rulebook

BATCHES = 2  # fixed, so that the gradient is summed in one order however many evaluators there are
MOMENTUM, MEMORY = 0.8, 0.98  # Adam's
TRACE = 0.95
ENTROPY_BONUS = 0.003  # at first; it falls to 0
BASELINE_RATE = 0.01  # times the strengths' rate
CUT_EVERY = 5  # rounds


class Schedule(NamedTuple):
    seed: int
    rounds: int
    episodes: int
    rate: float
    discount: float
    size: int | None  # to prune down to
    pruning_rounds: int
    payment: Reward = Reward()


@dataclass(frozen=True)
class Tuner:
    """`progress` is plain data. The same progress always leads to the same next one."""

    schedule: Schedule
    spaces: Spaces
    progress: dict[str, Any]

    @classmethod
    def begin(cls, schedule: Schedule, spaces: Spaces, antecedents: np.ndarray, depth: int) -> "Tuner":
        contexts = Contexts.fitting(len(spaces.actions), depth)
        zeros = np.zeros((sum(contexts.sizes), len(antecedents), contexts.actions + 1), np.float32)
        arrays = {
            "weights": zeros,
            "momentum": zeros,
            "variance": zeros,
            "alive": zeros == 0,
            "unpruned": None,
        }
        counters = {"round": 0, "agent_steps": 0, "reward_scale": 0.0, "curve": []}
        return cls(
            schedule, spaces, {"antecedents": antecedents, "depth": contexts.depth, **arrays, **counters}
        )

    @property
    def total_rounds(self) -> int:
        return self.schedule.rounds + (self.schedule.pruning_rounds if self.schedule.size else 0)

    @property
    def done(self) -> bool:
        return self.progress["round"] >= self.total_rounds

    def books(self) -> dict[str, Rulebook]:
        weights, unpruned = self.progress["weights"], self.progress["unpruned"]
        named = (
            {"rules-tuned": weights}
            if unpruned is None
            else {"rules-tuned": unpruned, "rules-compact": weights}
        )
        return {name: self._book(np.ascontiguousarray(own[..., :-1])) for name, own in named.items()}

    def advanced(self, evaluators: Evaluators, seconds: float) -> "Tuner":
        tuner, deadline = replace(self, progress=dict(self.progress)), time.monotonic() + seconds
        while not tuner.done:
            tuner._prune()
            tuner._learn(evaluators)
            if time.monotonic() > deadline:
                break
        return tuner

    def _book(self, weights: np.ndarray) -> Rulebook:
        contexts = Contexts(len(self.spaces.actions), self.progress["depth"])
        return Rulebook(self.progress["antecedents"], contexts, weights)

    def _learn(self, evaluators: Evaluators) -> None:
        schedule, now = self.schedule, self.progress
        book = self._book(now["weights"])
        entropy_bonus = ENTROPY_BONUS * max(0.0, 1 - now["round"] / schedule.rounds)
        learner = Learner(
            self.spaces, book, schedule.discount, TRACE, now["reward_scale"] or 1.0, entropy_bonus
        )
        worlds = keys(schedule.seed, Stream.TUNING, now["round"], np.arange(schedule.episodes))
        parts = np.array_split(worlds, min(BATCHES, len(worlds)))
        scores = evaluators.play_all(
            Batch(learner.paid(schedule.payment), part, keys(part, Stream.CONTROLLER)[None]) for part in parts
        )
        gradient = book.contexts.gather(reduce(np.add, (score.result[0] for score in scores)))
        now["round"] += 1
        now["agent_steps"] += sum(int(score.turns.sum()) for score in scores)
        mean = np.concatenate([score.objectives[0, :, 0] for score in scores]).mean()
        now["curve"] = [*now["curve"], [int(now["alive"][..., :-1].sum()), float(mean)]]
        if not now[
            "reward_scale"
        ]:  # the first rewards only set the scale, so that one rate suits any problem
            now["reward_scale"] = max(score.result[1] for score in scores)
            return
        now["momentum"] = MOMENTUM * now["momentum"] + (1 - MOMENTUM) * gradient
        now["variance"] = MEMORY * now["variance"] + (1 - MEMORY) * gradient * gradient
        # Adding 1 keeps a rule that rarely fires from taking full steps on noise.
        step = now["momentum"] / (np.sqrt(now["variance"]) + 1)
        step[..., -1] *= BASELINE_RATE
        now["weights"] = (now["weights"] + self._rate() * step) * now["alive"]

    def _rate(self) -> float:
        """It falls to zero over the last third of each phase."""
        schedule, done = self.schedule, self.progress["round"] - 1
        if done < schedule.rounds:
            return schedule.rate * min(1, 3 * (1 - done / schedule.rounds))
        return schedule.rate * min(1, 4 * (1 - (done - schedule.rounds) / schedule.pruning_rounds))

    def _prune(self) -> None:
        """Cut a little at a time, so that the rules that stay can take over from those that go.

        Removing a rule costs about its strength squared, times the curvature there (LeCun, Denker and
        Solla, 1990), for which the gradient's variance stands in.
        """
        schedule, now = self.schedule, self.progress
        done = now["round"] - schedule.rounds
        if done < 0 or done % CUT_EVERY or not schedule.size:
            return
        if not done:
            now["unpruned"] = now["weights"]
        alive = now["alive"].copy()
        left, cuts = (
            int(alive[..., :-1].sum()),
            max(1, (schedule.pruning_rounds * 4 // 5 - done) // CUT_EVERY),
        )
        if left > schedule.size:
            # Early cuts are deep: most rules contribute almost nothing.
            keep = round(left * (schedule.size / left) ** (1 - (1 - 1 / cuts) ** 2))
            contribution = np.where(alive, now["weights"] ** 2 * now["variance"], -1)[..., :-1]
            kept = np.zeros(contribution.size, bool)
            kept[np.argsort(-contribution, axis=None, kind="stable")[:keep]] = True
            alive[..., :-1] = kept.reshape(contribution.shape)
            now["alive"], now["weights"] = alive, now["weights"] * alive
