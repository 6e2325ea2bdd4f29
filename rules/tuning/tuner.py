"""Learns the rules' strengths in rounds, grows their antecedents meanwhile, and then prunes them."""

import time
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from islands.evaluators.batches import Batch, Evaluators
from islands.evaluators.controller import Reward
from islands.evaluators.rng import Stream, keys
from islands.rules.tuning.antecedents import distinct
from islands.rules.tuning.growth import MOST_VOTES, children
from islands.rules.tuning.learner import Learner, Lesson, vote_dtype
from islands.rules.tuning.memory import Memory
from islands.rules.tuning.rulebook import Rulebook
from islands.rules.tuning.worth import best_rules, centred, contributions

BATCHES = 2  # fixed, so that the gradient is summed in one order however many evaluators there are
MOMENTUM, MEMORY = 0.8, 0.98  # Adam's
TRACE = 0.95
ENTROPY_BONUS = 0.002  # at first; it falls to 0
BASELINE_RATE = 0.02  # times the strengths' rate
#: Votes take time to count. Where a growth has more than enough, one costs up to so many mean stakes.
ENOUGH_VOTES, DEAREST = 50_000, 8
VOTE_BYTES = 16 << 20  # checkpoints hold the votes since the last growth
GROWING, GROWTHS = 0.8, 40  # antecedents grow in this share of the learning, at least so many times
NEWCOMERS = 0.04  # the most at one time, as a share of the limit
LEAST_GAIN = 15.0
CUTTING = 0.7  # the share of the pruning in which rules are cut
#: The entries of `progress` with a row for each antecedent. Those of floats end with the baseline's column.
_ROWS = ("antecedents", "roots", "born", "weights", "momentum", "variance")


class Leg(Protocol):
    """A stretch of the tuning. Methods take what has been spent, and what a round takes."""

    def has_room(self, steps: int, last: int) -> bool: ...

    def progress(self, steps: int, last: int) -> float: ...


class Schedule(NamedTuple):
    seed: int
    episodes: int
    rate: float
    discount: float
    limit: int | None  # of antecedents; None where they do not grow
    size: int | None  # to prune down to
    learning: float  # the progress at which pruning begins
    in_rounds: bool  # do legs count rounds, or agent-steps?
    payment: Reward = Reward()


@dataclass(frozen=True)
class Tuner:
    """`progress` is plain data. The same progress always leads to the same next one."""

    schedule: Schedule
    memory: Memory
    progress: dict[str, Any]

    @classmethod
    def begin(cls, schedule: Schedule, book: Rulebook) -> "Tuner":
        """The book's first antecedent is the one that always holds."""
        weights = np.pad(book.strengths, ((0, 0), (0, 1)))
        arrays = {"antecedents": book.antecedents, "roots": book.roots, "born": np.full(len(weights), -1)}
        arrays |= {"weights": weights, "momentum": 0 * weights, "variance": 0 * weights}
        growth = {"votes": [], "price": 0.0, "growths": 0, "grown_at": 0.0}
        counters = {"round": 0, "done": 0.0, "agent_steps": 0, "longest": 0, "reward_scale": 0.0, "curve": []}
        return cls(schedule, book.memory, {**arrays, **growth, **counters, "unpruned": None, "alive": None})

    def check(self) -> None:
        """Raise ValueError where `progress` would lead compiled code outside its arrays."""
        now, actions = self.progress, len(self.memory.spaces.actions)
        self.memory.check(now["antecedents"])
        shape = len(now["antecedents"]), actions + 1
        fits = {len(now[name]) for name in _ROWS} == {shape[0]} and now["weights"].shape == shape
        if not (fits and 0 < shape[0] < 1 << 16):
            raise ValueError("it tunes other rules")
        for votes in now["votes"]:
            if votes.dtype != vote_dtype(self.memory.blank):
                raise ValueError("it tunes other rules")
            self.memory.check(votes["facts"])
            if (np.maximum(votes["action"], votes["rival"]) >= actions).any():
                raise ValueError("it tunes other actions")

    def has_room(self, leg: Leg) -> bool:
        return leg.has_room(*self._spent())

    def advanced(self, evaluators: Evaluators, leg: Leg, seconds: float) -> "Tuner":
        lists = {name: list(self.progress[name]) for name in ("votes", "curve")}
        tuner, deadline = replace(self, progress=self.progress | lists), time.monotonic() + seconds
        now, learner = tuner.progress, tuner.learner()
        while tuner.has_room(leg):
            now["done"] = leg.progress(tuner._spent()[0], 0)
            if now["done"] >= self.schedule.learning:
                tuner._prune()
            elif tuner._is_time_to_grow():
                tuner._grow()
                learner = tuner.learner()
            tuner._learn(evaluators, learner)
            if time.monotonic() > deadline:
                break
        return tuner

    def books(self) -> dict[str, Rulebook]:
        """Where a budget ran out before the last cut, that is made now."""
        last = replace(self, progress=self.progress | {"done": 1.0})
        last._prune()
        named = {"rules-tuned": last.progress["unpruned"]}
        if self.schedule.size:
            named["rules-compact"] = last.progress["weights"][:, :-1]
        return {name: self._book(strengths).trimmed() for name, strengths in named.items()}

    def _spent(self) -> tuple[int, int]:
        """By the longest round, so that a leg that had no room never has any again."""
        now = self.progress
        return (now["round"], 1) if self.schedule.in_rounds else (now["agent_steps"], now["longest"])

    def _book(self, strengths: np.ndarray) -> Rulebook:
        return Rulebook(self.memory, self.progress["antecedents"], strengths, self.progress["roots"])

    def learner(self) -> Learner:
        book = self._book(self.progress["weights"])
        return Learner(self.memory.spaces, book, self.schedule.discount, TRACE).paid(self.schedule.payment)

    def _phase(self) -> float:
        """How far the learning has come or, after it, the pruning."""
        done, learning = self.progress["done"], self.schedule.learning
        return done / learning if done < learning else 1 - (1 - done) / (1 - learning or 1)

    def _most_votes(self) -> int:
        """That are gathered for one growth. It is 0 where none is to come."""
        now = self.progress
        grows = self.schedule.limit and now["price"] and now["done"] < GROWING * self.schedule.learning
        return min(MOST_VOTES, VOTE_BYTES // vote_dtype(self.memory.blank).itemsize) if grows else 0

    def _learn(self, evaluators: Evaluators, learner: Learner) -> None:
        schedule, now = self.schedule, self.progress
        learner = learner.but(
            table=now["weights"],
            reward_scale=now["reward_scale"] or 1.0,
            entropy_bonus=ENTROPY_BONUS * max(0.0, 1 - now["done"] / schedule.learning),
            price=now["price"],
            most_votes=self._most_votes() // BATCHES,
        )
        worlds = keys(schedule.seed, Stream.TUNING, now["round"], np.arange(schedule.episodes))
        parts = np.array_split(worlds, min(BATCHES, len(worlds)))
        scores = evaluators.play_all(
            Batch(learner.but(), part, keys(part, Stream.CONTROLLER)[None]) for part in parts
        )
        lessons: list[Lesson] = [score.result for score in scores]
        steps = max(1, sum(int(score.turns.sum()) for score in scores))
        now["round"] += 1
        now["agent_steps"], now["longest"] = now["agent_steps"] + steps, max(now["longest"], steps)
        mean = np.concatenate([score.objectives[0, :, 0] for score in scores]).mean()
        rules = now["weights"][:, 2:].size if now["alive"] is None else now["alive"][:, :-1].sum()
        now["curve"].append([int(rules), float(mean)])
        if not now["reward_scale"]:  # the first rewards only set it, so that one rate suits any problem
            now["reward_scale"] = max(lesson.largest_reward for lesson in lessons)
            return
        now["votes"] = now["votes"] + [lesson.votes for lesson in lessons] if learner.most_votes else []
        dearness = min(DEAREST, max(1, now["agent_steps"] / (now["growths"] + 1) / ENOUGH_VOTES))
        now["price"] = dearness * sum(lesson.stakes for lesson in lessons) / steps or now["price"]
        self._step(reduce(np.add, (lesson.gradient for lesson in lessons)), steps)

    def _step(self, gradient: np.ndarray, turns: int) -> None:
        """Adam's. The rate falls to zero over the last third of each phase."""
        now = self.progress
        now["momentum"] = MOMENTUM * now["momentum"] + (1 - MOMENTUM) * gradient
        now["variance"] = MEMORY * now["variance"] + (1 - MEMORY) * gradient * gradient
        # Adding 1 keeps a rule that rarely fires from taking full steps on noise.
        step = now["momentum"] / (np.sqrt(now["variance"]) + 1)
        step[:, -1] *= BASELINE_RATE
        if now["alive"] is not None:
            step *= now["alive"]
        now["weights"] = now["weights"] + self.schedule.rate * min(1, 3 * (1 - self._phase())) * step
        # Where every step pays, Adam would take hundreds of rounds to bring the baseline to its level.
        now["weights"][0, -1] += gradient[0, -1] / turns

    def _is_time_to_grow(self) -> bool:
        now = self.progress
        votes, is_due = sum(map(len, now["votes"])), self._phase() - now["grown_at"] >= GROWING / GROWTHS
        return votes > 0 and (is_due or votes >= self._most_votes())

    def _grow(self) -> None:
        """Add the children that gain most. The antecedents that contribute least make room."""
        now, limit = self.progress, self.schedule.limit or 0
        count, variance = len(now["antecedents"]), now["variance"][:, :-1]
        grown, gains = children(self.memory, now["antecedents"], np.concatenate(now["votes"]))
        parents = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains >= LEAST_GAIN)]
        novel = distinct(np.vstack([now["antecedents"], grown[parents]]))
        parents = parents[novel[novel >= count] - count][: min(limit - 1, 1 + int(NEWCOMERS * limit))]
        worth = contributions(centred(now["weights"][:, :-1], variance), variance).sum(axis=1)
        # The last newcomers have had little time to learn, and the first antecedent always holds.
        order = np.lexsort((worth, now["born"] == now["growths"], np.arange(count) == 0))
        kept = np.sort(order[max(0, count + len(parents) - limit) :])
        now["growths"], now["grown_at"], now["votes"] = now["growths"] + 1, self._phase(), []
        new = {
            "antecedents": grown[parents],
            "roots": now["roots"][parents],
            "born": np.full(len(parents), now["growths"]),
        }
        for name in _ROWS:
            now[name] = np.concatenate([now[name][kept], new.get(name, np.zeros_like(now[name][parents]))])

    def _prune(self) -> None:
        """Cut a little at a time, so that the rules that stay can take over from those that go."""
        now, size = self.progress, self.schedule.size
        weights, variance = now["weights"].copy(), now["variance"][:, :-1]
        if now["unpruned"] is None:
            now["unpruned"] = weights[:, :-1] = centred(weights[:, :-1], variance)
        if size:
            left = max(0.0, 1 - self._phase() / CUTTING)
            count = round(size * max(1, np.count_nonzero(now["unpruned"]) / size) ** left**1.5)
            # Every antecedent stays in the baseline.
            now["alive"] = np.pad(
                best_rules(weights[:, :-1], variance, count), ((0, 0), (0, 1)), constant_values=True
            )
            now["weights"] = weights * now["alive"]
