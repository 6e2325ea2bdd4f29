"""A manager offers tasks to workers, one offer a tick (Šlapák and Neruda, section 2)."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.intrinsics import choose
from islands.problems.allocation.cases import (
    ERROR_GAP,
    GAIN,
    SPEED,
    STEPS,
    SUIT,
    TICKS,
    TIME_GAP,
    shared_cases,
)
from islands.problems.allocation.outcomes import Outcomes, log_time

OLD = ("solvedTasks", "expSolSteps", "stepsSolved", "currentSuit")
NEW = ("offeredSuit", "percentSSol", "ticksToEnd")
RELATIVE = ("offeredSpeed", "errorGap", "timeGap")  # they compare models, so they need the shared memory
ATTRIBUTES = (*OLD, *NEW, "busy", *RELATIVE)
PASSING = ("stepsSolved", "currentSuit", "percentSSol", "ticksToEnd")  # they follow the task in hand
MAX_SITUATIONS = 1 << 18  # more would take longer to forget than an episode to play

REJECT, ACCEPT = range(2)
NEVER = 2**62
#: An idle worker is missed by this many offers for each worker with a chance below e ** -20.
PATIENCE = 20
DISCARD_COST = 0.25
UNKNOWN_SUIT = 0.5
_SEEN, _ERRORS, _TIMES = range(3, 6)  # an own case: SUIT, STEPS and TICKS, then these sums


@dataclass(frozen=True)
class Rules:
    workers: Sequence[int]  # each one's model
    tasks: int = 30
    attributes: Sequence[str] = (*OLD, *NEW)
    own_memory: bool = False
    log_time: bool = False
    buffer: int = 0
    offers: int | None = None
    error_floor: float = 0.001
    error_weight: float = 0.5
    tick_error: float = 0.0  # where the error is a time, what a tick of discarded work adds to it


class Allocation(Environment):
    """Tasks are drawn from `rows`. All that workers know in advance comes from `training`."""

    actions = ("reject", "accept")
    default_action = REJECT
    objectives = {
        **{"error": "min", "time": "min", "log_time": "min", "combined": "max"},
        **{"makespan": "min", "unsolved": "min", "discards": "min", "reward": "max"},
    }
    constraint = "unsolved"
    constants: Sequence[str] = (
        *("shown", "own_memory", "logarithmic", "buffer", "tasks", "agents", "models", "logs", "cases"),
        *("errors", "ticks", "firsts", "counts", "datasets", "worst_error", "worst_ticks"),
        *("model", "eligible", "eligible_count", "all_eligible", "watches"),
    )

    def __init__(self, rules: Rules, rows: Outcomes, training: Outcomes) -> None:
        self.rules, self.rows, self.training = rules, rows, training
        self.tasks, self.agents, self.models = rules.tasks, len(rules.workers), rows.shape[1]
        self.own_memory, self.logarithmic = rules.own_memory, rules.log_time
        self.buffer = min(rules.buffer, rules.tasks)
        self.measurements = [name for name in ATTRIBUTES if name in rules.attributes]
        self.shown = sum(1 << ATTRIBUTES.index(name) for name in self.measurements)

        self.errors, self.ticks, self.firsts, self.counts = rows.error, rows.ticks, rows.firsts, rows.counts
        self.datasets = rows.datasets
        self.worst_error, self.worst_ticks = rows.worst(rows.error), rows.worst(rows.ticks)
        self.model = np.array(rules.workers, np.uint32)
        able = rows.counts[:, self.model] > 0
        self.eligible = np.argsort(~able, axis=1, kind="stable").astype(np.uint32)
        self.eligible_count = able.sum(axis=1).astype(np.uint32)
        self.all_eligible = bool(able.all())
        self.cases = shared_cases(training, rows.counts > 0, rules.log_time, rules.error_weight)
        slowest = int(max(rows.ticks.max(), training.ticks.max()))
        self.logs = np.r_[0, log_time(np.arange(1, slowest + 1))]
        self.error_floor, self.tick_error = float(rules.error_floor), float(rules.tick_error)
        self.best_error = max(self.error_floor, training.best_single_model("error"))
        self.best_time = training.best_single_model("time")
        self.offers = rules.offers or 0
        self.steps = math.ceil((self.offers or self.tasks * (slowest + PATIENCE * self.agents)) / self.agents)
        self._islands_usual_turns = min(
            self.steps * self.agents, int(self.tasks * (rows.ticks.mean() + PATIENCE * self.agents))
        )
        self.cuts = self._cuts()
        situations = self.agents * (self.tasks + 1) * 2 * rows.shape[0]
        self.watches = bool({*self.measurements} & {*PASSING})
        if not (self.own_memory or self.watches) and situations <= MAX_SITUATIONS:
            self._islands_situations = situations
        self._make_state()

    def _make_state(self) -> None:
        tasks, workers = self.tasks, self.agents
        self.now = self.next_finish = self.offers_left = self.refusals = self.head = self.waiting = 0
        self.discards, self.error_sum, self.time_sum, self.log_sum = 0, 0.0, 0.0, 0.0
        self.offered = self.offered_dataset = np.uint32(0)
        # By task. The waiting ones are a ring in `queue`, from `head` on.
        self.queue, self.dataset = np.zeros((2, tasks), np.uint32)
        self.row, self.spent = np.zeros((tasks, self.models), np.uint32), np.zeros(tasks, np.int64)
        self.takes = np.zeros((tasks, self.models), np.int64)  # from the tables, to save look-ups
        self.gain = np.zeros((tasks, self.models))
        # By worker. One that is idle finishes NEVER.
        self.solved, self.started, self.finish, self.expected = np.zeros((4, workers), np.int64)
        self.current, self.suit = np.zeros(workers, np.uint32), np.zeros(workers)
        self.backlog = np.zeros((workers, max(1, self.buffer)), np.uint32)
        self.backlog_count = np.zeros(workers, np.int64)
        self.own = np.zeros((workers, self.rows.shape[0] if self.own_memory else 1, _TIMES + 1))

    def _cuts(self) -> dict[str, list[float]]:
        """Between the values that occur in training, so that each cut tells some cases apart."""
        known = self.cases[trained := self.training.counts > 0]
        suits = 1 - self.training.means["error"][trained] if self.own_memory else known[:, SUIT]
        times = _between(known[:, STEPS])
        cuts = {
            "solvedTasks": [0.0, self.tasks / self.agents],
            "expSolSteps": times,
            "stepsSolved": [0.0, *times[1::2]],
            "currentSuit": [0.0, *_between(suits)[1::2]],
            "offeredSuit": _between(suits),
            "percentSSol": [0.5],
            "ticksToEnd": [0.0, *times[1::2]],
            "busy": [0.0],
            "offeredSpeed": _between(known[:, SPEED]),
            "errorGap": _between(known[:, ERROR_GAP]),
            "timeGap": _between(known[:, TIME_GAP]),
        }
        return {name: cuts[name] for name in self.measurements}

    def reset(self) -> None:
        self.now = self.refusals = self.head = self.discards = 0
        self.error_sum = self.time_sum = self.log_sum = 0.0
        self.next_finish, self.waiting = NEVER, self.tasks
        enough = self.tasks * PATIENCE * self.agents
        for task in range(self.tasks):
            dataset, slowest = self.datasets[self.randint(len(self.datasets))], 0
            self.queue[task], self.dataset[task], self.spent[task] = task, dataset, 0
            for model in range(self.models):
                if self.counts[dataset, model]:
                    row = self.firsts[dataset, model] + self.randint(self.counts[dataset, model])
                    self.row[task, model], slowest = row, max(slowest, self.ticks[row])
                    self.takes[task, model] = self.ticks[row]
                    self.gain[task, model] = self.cases[dataset, model, GAIN]
            enough += slowest
        self.offers_left = self.offers or enough
        for worker in range(self.agents):
            self.finish[worker] = NEVER
            self.solved[worker] = self.suit[worker] = self.backlog_count[worker] = 0
            for dataset in range(self.own.shape[1]):
                for field in range(self.own.shape[2]):
                    self.own[worker, dataset, field] = UNKNOWN_SUIT if field == SUIT else 0.0

    def turn(self) -> int:
        while True:
            if self.now >= self.next_finish:
                self.finish_tasks()
            # Offers stop when they run out, when nothing waits, or when idle workers refuse all that does.
            if self.offers_left > 0 and self.refusals < PATIENCE * self.agents * self.waiting:
                self.offered = self.queue[np.uint64(self.head)]
                self.offered_dataset = dataset = self.dataset[self.offered]
                if self.all_eligible:  # the same draw, without waiting for the data set
                    return self.randint(self.agents)
                return self.eligible[dataset, np.uint64(self.randint(self.eligible_count[dataset]))]
            if self.next_finish == NEVER:
                self.done = True
                return -1
            self.now = self.next_finish

    def _islands_situation(self, agent: int) -> Any:
        offer = np.int64(self.offered_dataset) * self.agents + np.int64(agent)
        state = 2 * self.solved[agent] + (self.finish[agent] != NEVER)
        return np.uint64(offer * 2 * (self.tasks + 1) + state)

    def _islands_every_observation(self) -> np.ndarray:
        probe, seen = copy(self), np.zeros((self._islands_situations, len(self.measurements)))
        probe._make_state()
        for dataset, worker, solved, busy in np.ndindex(len(self.cases), self.agents, self.tasks + 1, 2):
            probe.offered_dataset, probe.solved[worker] = np.uint32(dataset), solved
            probe.finish[worker] = 0 if busy else NEVER
            probe.observe(worker, None, seen[probe._islands_situation(worker)])
        return seen

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        dataset, busy = self.offered_dataset, self.finish[agent] != NEVER
        worked, expected = choose(busy, self.now - self.started[agent], 0), max(1, self.expected[agent])
        case = self.cases[dataset, self.model[agent]]
        # In the order of ATTRIBUTES. `shown` is compiled in, so what it hides is never worked out.
        at = self.show(measurements, 0, 0, float(self.solved[agent]))
        at = self.show(measurements, at, 1, self.recall(agent, dataset, STEPS))
        at = self.show(measurements, at, 2, self.duration(worked))
        at = self.show(measurements, at, 3, self.suit[agent])
        at = self.show(measurements, at, 4, self.recall(agent, dataset, SUIT))
        at = self.show(measurements, at, 5, min(worked, expected) / expected)
        at = self.show(measurements, at, 6, self.duration(choose(busy, max(1, expected - worked), 0)))
        at = self.show(measurements, at, 7, choose(busy, 1.0, 0.0))
        at = self.show(measurements, at, 8, case[SPEED])
        at = self.show(measurements, at, 9, case[ERROR_GAP])
        self.show(measurements, at, 10, case[TIME_GAP])

    def show(self, measurements: Any, at: int, attribute: int, value: float) -> int:
        if not self.shown >> attribute & 1:
            return at
        measurements[at] = value
        return at + 1

    def recall(self, worker: int, dataset: Any, field: int) -> float:
        if self.own_memory:
            return self.own[worker, dataset, field]
        return self.cases[dataset, self.model[worker], field]

    def duration(self, ticks: int) -> float:
        return self.logs[np.uint64(ticks)] if self.logarithmic else float(ticks)

    def act(self, agent: int, action: int) -> float:
        self.head = choose(self.head + 1 == self.tasks, 0, self.head + 1)
        self.waiting -= 1
        self.offers_left -= 1
        reward = 0.0
        if action == REJECT or (self.buffer and self.backlog_count[agent] == self.buffer):
            self.send_back(self.offered)
            self.refusals += self.next_finish == NEVER
        else:
            reward = self.accept(agent)
        self.now += 1
        return reward

    def send_back(self, task: Any) -> None:
        end = self.head + self.waiting
        self.queue[np.uint64(choose(end < self.tasks, end, end - self.tasks))] = task
        self.waiting += 1

    def accept(self, worker: int) -> float:
        model, busy = self.model[worker], self.finish[worker] != NEVER
        reward, self.refusals = self.gain[self.offered, model], 0
        if busy and self.buffer:
            self.backlog[worker, self.backlog_count[worker]] = self.offered
            self.backlog_count[worker] += 1
            return reward
        if busy:
            dropped = self.current[worker]
            self.spent[dropped] += self.now - self.started[worker]
            self.discards += 1
            self.send_back(dropped)
            reward -= max(0.0, self.gain[dropped, model]) + DISCARD_COST
        self.take_up(worker, self.offered)
        self.look_ahead()
        return reward

    def take_up(self, worker: int, task: Any) -> None:
        self.current[worker], self.started[worker] = task, self.now
        self.finish[worker] = self.now + self.takes[task, self.model[worker]]
        if self.watches:
            self.suit[worker] = self.recall(worker, self.dataset[task], SUIT)
            self.expected[worker] = self.recall(worker, self.dataset[task], TICKS)

    def look_ahead(self) -> None:
        soonest = NEVER
        for worker in range(self.agents):
            soonest = min(soonest, self.finish[worker])
        self.next_finish = soonest

    def finish_tasks(self) -> None:
        for worker in range(self.agents):
            if self.finish[worker] > self.now:
                continue
            task = self.current[worker]
            row = self.row[task, self.model[worker]]
            self.charge(task, self.errors[row], self.ticks[row])
            if self.own_memory:
                self.remember(self.own[worker, self.dataset[task]], self.errors[row], self.ticks[row])
            self.solved[worker] += 1
            self.finish[worker], self.suit[worker] = NEVER, 0.0
            if self.buffer and self.backlog_count[worker]:
                self.take_up(worker, self.backlog[worker, 0])
                self.backlog_count[worker] -= 1
                for place in range(self.backlog_count[worker]):
                    self.backlog[worker, place] = self.backlog[worker, place + 1]
        self.look_ahead()

    def charge(self, task: Any, error: float, ticks: int) -> None:
        self.error_sum += error + self.tick_error * self.spent[task]
        self.time_sum += self.spent[task] + ticks
        self.log_sum += math.log(self.spent[task] + ticks) + 1

    def remember(self, case: Any, error: float, ticks: int) -> None:
        case[_SEEN] += 1
        case[_ERRORS] += error
        case[_TIMES] += self.duration(ticks)
        case[SUIT], case[STEPS] = 1 - case[_ERRORS] / case[_SEEN], case[_TIMES] / case[_SEEN]
        case[TICKS] = np.rint(math.exp(case[STEPS] - 1) if self.logarithmic else case[STEPS])

    def outcome(self, objectives: Any) -> None:
        """An unsolved task counts as its data set's worst error and time, so no mean gains by it."""
        makespan = self.now
        for place in range(self.waiting):
            task = self.queue[(self.head + place) % self.tasks]
            self.charge(task, self.worst_error[self.dataset[task]], self.worst_ticks[self.dataset[task]])
            makespan += self.worst_ticks[self.dataset[task]]
        error, time = self.error_sum / self.tasks, self.time_sum / self.tasks
        objectives[7] = objectives[0]
        objectives[0], objectives[1], objectives[2] = error, time, self.log_sum / self.tasks
        objectives[3] = self.best_error / max(error, self.error_floor) + self.best_time / time  # Eq. 5
        objectives[4], objectives[5], objectives[6] = makespan, self.waiting, self.discards


def _between(values: np.ndarray, most: int = 5) -> list[float]:
    """Midpoints of neighbouring distinct values, evenly spread from the first to the last."""
    distinct = np.unique(values)
    middles = (distinct[1:] + distinct[:-1]) / 2
    return middles[np.linspace(0, len(middles) - 1, min(most, len(middles))).round().astype(int)].tolist()
