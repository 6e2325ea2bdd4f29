"""Plays many episodes in one EnvPool, with one compiled call a step for all their decisions."""

import time
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from islands.evaluators.arena import Arena, even_share
from islands.evaluators.batches import Batch, Scores
from islands.evaluators.environment import most_turns
from islands.evaluators.episodes import Endless, OutOfRange, cut, take_results
from islands.evaluators.errors import RunError
from islands.evaluators.intrinsics import member, u64
from islands.evaluators.jit import kernels
from islands.evaluators.user.uncompiled import UncompiledArena

MOST_ENVIRONMENTS = 512  # in one pool: more are no faster
_DIGIT = np.dtype([(name, np.int64) for name in ("judgment", "column", "start", "count", "unit", "base")])


class PoolArena(Arena):
    """A pool takes its seeds only when it is made, so each serves one episode in each of its environments."""

    guarded = True
    environment: Any

    def _load(self, checked: bool) -> None:
        self._gymnasium = UncompiledArena(self.environment, self.spaces)
        measured, digits, first = list[int](), [], 0
        for _, _, size, _, own in self.environment._islands_translation.fields:
            measured += [] if own else range(first, first + size)
            digits += [(judgment, first + at, *rest) for judgment, at, *rest in own]
            first += size
        self._columns, self._senses = first, (np.array(measured, np.int64), np.array(digits, _DIGIT))

    def play(self, batch: Batch) -> Scores:
        if batch.stage:
            return self._gymnasium.play(batch)
        batch.controller.widen(min(batch.rng_keys.shape[1], MOST_ENVIRONMENTS))
        began, self._controller = time.process_time(), batch.controller
        scores = super().play(batch)
        return replace(scores, seconds=time.process_time() - began)  # with that of the pool's thread

    def _run(self, keys: np.ndarray, controller: kernels.Packed, lanes: np.ndarray, *rest: Any) -> None:
        cuts, limits, *_, payment, episodes, results, _rows, _columns = rest
        rows, columns = self._controller.together
        # What can be played side by side at all, can be in any number.
        free, (individuals, count) = self._controller.stateless, episodes.shape
        width = even_share(count, MOST_ENVIRONMENTS) if free or columns > 1 else 1
        height = even_share(individuals, MOST_ENVIRONMENTS // width) if free or rows > 1 else 1
        for top, left in product(range(0, individuals, height), range(0, count, width)):
            at = np.s_[top : top + height, left : left + width]
            part = episodes[at]
            own = np.zeros(part.size, lanes.dtype)
            own["individual"], own["_islands_rng_state"] = part["individual"].flat, part["rng_key"].flat
            own["row"] = np.arange(part.size) % part.shape[1]
            # The controller is asked about no more lanes at once than `together` allows.
            within = np.arange(part.size) % (part.shape[1] if rows == 1 else part.size)
            edges = np.append(np.flatnonzero(within % (rows * columns) == 0), part.size)
            seeds = (keys[part["start"].ravel()] >> 33).tolist()
            kernels.run(_attend, controller, own, True)
            self._play_pool(seeds, (controller, own, edges, *self._senses, cuts, limits), payment[0])
            kernels.run(_attend, controller, own, False)
            for name in ("total", "turns", "faulty"):
                results[name][at] = own[name].reshape(part.shape)
        results["objectives"][..., 0] = results["total"]

    def _play_pool(self, seeds: list[int], fixed: tuple[Any, ...], pay: float) -> None:
        environment, lanes, count = self.environment, fixed[1], len(seeds)
        pool, translation = environment._islands_pool(seeds), environment._islands_translation
        ids, seen = np.arange(count, dtype=np.int32), np.zeros((count, self._columns))
        rewards, ends = np.zeros(count, np.float32), np.zeros(count, bool)
        advance = kernels.applied(_advance, (*fixed, float(pay), ids, seen), rewards, ends, ends, False)
        observations, terminated, truncated = pool.reset()[0], ends, ends
        for left in range(most_turns(environment), -1, -1):
            seen[:count] = observations.reshape(count, -1)
            try:
                count = advance(rewards, terminated, truncated, left == 0)
            except OutOfRange:
                raise RunError("EnvPool gave an observation that is NaN, or outside its space") from None
            if not count:
                break
            moves = lanes["action"][ids[:count]].reshape(count, *translation.shape)
            observations, rewards, terminated, truncated, _ = pool.step(moves, ids[:count])
        if left == 0 and environment.steps is None and not terminated.all():
            raise Endless
        lanes["turns"] -= 1  # `_advance` counted the start


def _attend(controllers: Any, lanes: Any, begins: bool) -> None:
    for number in range(len(lanes)):
        if begins:
            member(controllers, 0).begin(lanes[number])
        else:
            member(controllers, 0).end(lanes[number])


def _advance(
    controllers: Any,
    lanes: Any,
    edges: Any,
    measured: Any,
    digits: Any,
    cuts: Any,
    limits: Any,
    pay: float,
    ids: Any,
    seen: Any,
    rewards: Any,
    terminated: Any,
    truncated: Any,
    is_last: bool,
) -> int:
    """Take in a step of the lanes `ids`. Decide for those that go on, leave them in `ids`, and count them."""
    at = kept = 0
    for block in range(len(edges) - 1):
        first, live = edges[block], u64(0)
        while at < len(rewards) and ids[at] < edges[block + 1]:
            lane = lanes[ids[at]]
            lane.reward[0], lane.terminal = pay * rewards[at], terminated[at]
            lane.total += rewards[at]
            lane.turns += 1
            if not (terminated[at] or truncated[at] or is_last):
                _sense(lane, seen[at], measured, digits)
                take_results(lane, lane.seen, limits)
                cut(lane, cuts)
                live |= u64(1) << u64(ids[at] - first)
                ids[kept], kept = ids[at], kept + 1
            at += 1
        if live:
            member(controllers, 0).decide(lanes[first : edges[block + 1]], live)
    return kept


def _sense(lane: Any, numbers: Any, measured: Any, digits: Any) -> None:
    """As `Translation.write` does."""
    for at in range(len(measured)):
        lane.measurements[at] = numbers[measured[at]]
    for digit in digits:
        number = np.int64(numbers[digit["column"]]) - digit["start"]
        if not 0 <= number < digit["count"]:
            raise OutOfRange
        lane.seen[digit["judgment"]] = number // digit["unit"] % digit["base"]
