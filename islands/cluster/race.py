"""Deals a budget out to the islands in legs, and stops the entrants that fall behind.

An entrant is the islands that have the same settings. All that is decided is in `state.legs`, which a
resumed run goes on from and a replay follows.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from islands.cluster.executor import POOL
from islands.cluster.state import State
from islands.evolution.pacing import LEG, LEGS, Leg
from islands.evolution.plan import Plan

#: After this many legs the better half go on, and after this many only the best (successive halving).
HALVING, FINAL = 6, 11


def field_size(entrants: int, legs_done: int) -> int:
    """How many entrants run on."""
    if legs_done < HALVING:
        return entrants
    return min(entrants, max(2, math.ceil(entrants / 2))) if legs_done < FINAL else 1


def winners_progress(entrants: int, legs_done: int) -> float:
    """The share of all its steps that the winner has had."""
    shares = [1 / field_size(entrants, leg) for leg in range(LEGS)]
    return sum(shares[:legs_done]) / sum(shares)


class Race:
    def __init__(self, plan: Plan, state: State, say: Callable[[str], None]) -> None:
        self._plan, self._state, self._say = plan, state, say
        is_race = plan.settings.islands.race and len(plan.goal.names) == 1  # a front has no leader
        self._entrant = plan.entrants if is_race else [""] * len(plan.configs)
        self._began = 0, 0.0  # the run's steps and seconds at the start of the last leg
        self._speed = state.agent_steps / state.seconds if state.seconds else 0.0
        self.legs: dict[int, Leg] = self._current() if plan.is_paced else {}  # by island

    def has_room(self, island: int) -> bool:
        tally = self._state.tallies[island]
        return island in self.legs and self.legs[island].has_room(tally.steps, tally.last)

    def is_stopped(self, island: int) -> bool:
        return bool(self.legs) and island not in self.legs

    def next_leg(self) -> bool:
        """Once no island has room. False if the budget is spent."""
        state = self._state
        self.note_scores()
        if state.script is None and (planned := self._planned()).size:
            state.legs = np.concatenate([state.legs[state.legs["island"] != POOL], planned])
            state.tuning = None  # its legs have just been dropped
        if not state.in_leg(state.leg + 1).size:
            return False
        state.leg += 1
        self.legs = self._current()
        return True

    def note_scores(self) -> None:
        state = self._state
        for at in np.flatnonzero((state.legs["leg"] == state.leg) & (state.legs["island"] != POOL)):
            if leader := state.leaders[state.legs["island"][at]]:
                state.legs["score"][at] = leader.means[self._plan.configs[0].score_at]

    def spent(self) -> dict[str, float]:
        """The share of each of evolution's budgets, with what islands have been allowed as good as spent."""
        return self._plan.budgets[0].shares(self._promised(), self._state.seconds)

    def tuning_legs(self, steps: Callable[[], int]) -> Iterator[Leg]:
        """The legs of the tuning of rules, those behind it included. `steps` tells its steps so far."""
        state, speed = self._state, self._speed
        budget = self._plan.budgets[1].part(min(1, max(self.spent().values())))  # less, after an early end
        past = state.legs[state.legs["island"] == POOL]
        leg, number = Leg(0, 0, 0.0, 0.0), len(past)
        for leg in map(Leg.of, past):
            yield leg
        seconds = leg.progress_to * (budget.seconds or 0)
        while state.script is None:
            promised = max(leg.steps_to, before := steps())
            if (done := (budget.legs_done(promised, seconds) + 1) / LEGS) > 1:
                return
            until = promised + 1 + budget.allowance(done, promised, seconds, speed)
            leg, began = Leg(promised, until, leg.progress_to, max(done, leg.progress_to)), time.monotonic()
            state.legs = np.concatenate([state.legs, np.array([(number, POOL, *leg, done, np.nan)], LEG)])
            yield leg
            took, number = time.monotonic() - began, number + 1
            seconds, speed = seconds + took, (steps() - before) / took or speed

    def _current(self) -> dict[int, Leg]:
        return {int(row["island"]): Leg.of(row) for row in self._state.in_leg(self._state.leg)}

    def _promised(self) -> int:
        ends = {island: leg.steps_to for island, leg in self.legs.items()}
        return sum(max(tally.steps, ends.get(island, 0)) for island, tally in enumerate(self._state.tallies))

    def _planned(self) -> np.ndarray:
        state, budget, entrants = self._state, self._plan.budgets[0], len(set(self._entrant))
        legs_done = budget.legs_done(self._promised(), state.seconds)
        if legs_done >= LEGS:
            return np.zeros(0, LEG)
        self.legs = {
            island: self.legs.get(island, Leg(0, 0, 0.0, 0.0)) for island in self._running(legs_done)
        }
        steps, seconds = state.agent_steps, state.seconds
        if steps > self._began[0]:
            self._speed = (steps - self._began[0]) / (seconds - self._began[1])
        self._began, done = (steps, seconds), (legs_done + 1) / LEGS
        allowance = budget.allowance(done, self._promised(), seconds, self._speed)
        sizes = Counter(self._entrant[island] for island in self.legs)
        start, end = (winners_progress(entrants, legs) for legs in (legs_done, legs_done + 1))
        judged, rows = field_size(entrants, legs_done + 1) < len(sizes), []
        for island, before in self.legs.items():
            promised = max(before.steps_to, state.tallies[island].steps)
            until = promised + (share := -(-allowance // (len(sizes) * sizes[self._entrant[island]])))
            steps, last, _ = state.tallies[island]
            if judged and last <= share * (LEGS - legs_done) // 2:
                # Its check follows a generation. With no room for one, it would be judged by an old program.
                until = max(until, steps + last)
            # Only a larger budget takes progress back.
            since = before.progress_to if before.progress_to <= end else start
            rows.append((state.leg + 1, island, promised, until, since, end, judged, done, np.nan))
        return np.array(rows, LEG)

    def _running(self, legs_done: int) -> list[int]:
        """The islands of the entrants that lead. Of equals, the one that entered first."""
        islands, leaders = list(self.legs or range(len(self._entrant))), self._state.leaders
        if not all(leaders[island] for island in islands):
            return islands
        means = np.array([leader.means for island in islands if (leader := leaders[island])])
        order = sorted(zip(self._plan.configs[0].standings(means), islands, strict=True))
        ranking = list(dict.fromkeys(self._entrant[island] for _, island in order))
        staying = ranking[: field_size(len(set(self._entrant)), legs_done)]
        if behind := ranking[len(staying) :]:
            self._say(f"The budget moves to {' and '.join(staying)}, from {' and '.join(behind)}.")
        return [island for island in islands if self._entrant[island] in staying]
