"""Works out what learners must be paid, so that they pursue the objective that selection does."""

from typing import Any

import numpy as np

from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.controller import Reward
from islands.evaluators.environment import Environment, usual_turns
from islands.evaluators.rng import Stream, keys
from islands.evaluators.spaces import Spaces

EPISODES, FEWEST_EPISODES, TURNS = 100, 16, 20_000


class _Tally(RandomActions):
    """Individual 1 acts as individual 0 does, but starts each episode with a reward of 1."""

    reads_judgments = False

    def __init__(self, spaces: Spaces, episodes: int) -> None:
        super().__init__(spaces)
        self.totals, self.ended = np.zeros(2 * episodes), np.zeros(1, np.int64)

    def begin(self, lane: Any) -> None:
        lane.total = lane.individual

    def end(self, lane: Any) -> None:
        self.totals[self.ended[0]] = lane.total
        self.ended[0] += 1


def reward_for(environment: Environment, objective: str) -> Reward:
    """Negating the objective and turning its direction, in `act` or in `outcome`, changes no payment."""
    names = list(environment.objectives)
    if environment._islands_execution is None:  # a built-in problem's rewards are made for its learners
        return Reward()
    at = names.index(objective) if objective in names else 0
    sign = 1.0 if environment.objectives[names[at]] == "max" else -1.0
    if type(environment).outcome is Environment.outcome:
        return Reward(sign)
    totals, objectives = _sample(environment)
    # How each objective moves with the total reward, where it is computed from that.
    moves = np.sign(objectives[1] - objectives[0])
    slopes = moves.max(axis=0) + moves.min(axis=0)
    if slopes[at]:
        return Reward(sign * float(np.sign(slopes[at])))
    values = sign * objectives[0, :, at]
    if np.ptp(totals) and np.ptp(values):
        correlation = np.corrcoef(totals, values)[0, 1]
        if abs(correlation) > 3 / len(totals) ** 0.5:  # three standard errors
            return Reward(float(np.sign(correlation)))
    is_shaping = totals.any() and not slopes.any()  # rewards that count for no objective are hints
    return Reward() if is_shaping else Reward(0.0, sign, at)


def _sample(environment: Environment) -> tuple[np.ndarray, np.ndarray]:
    """Random play's total rewards [episode], and its objectives [head start, episode, objective]."""
    from islands.evaluators.user.uncompiled import UncompiledArena

    count = int(np.clip(TURNS // usual_turns(environment), FEWEST_EPISODES, EPISODES))
    tally, worlds = _Tally(Spaces.of(environment), count), keys(2, Stream.SAMPLING, np.arange(count))
    batch = Batch(tally, worlds, np.tile(keys(worlds, Stream.CONTROLLER), (2, 1)))
    objectives = UncompiledArena(environment).play(batch).objectives
    return tally.totals[:count], objectives
