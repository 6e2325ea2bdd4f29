"""Jobs keep arriving, and each visits every machine. A free machine chooses among those that wait."""

from typing import Any

import numpy as np

import islands


class JobShop(islands.ChoiceEnvironment):
    """The candidates are the jobs in one machine's queue, in the order in which they joined it."""

    measurements = ("NIQ", "WIQ")
    features = ("PT", "NPT", "WINQ", "WKR", "NOR", "OWT", "TIS", "DUE", "SLACK")
    objectives = dict.fromkeys(
        ("mean_flow", "max_flow", "mean_tardiness", "max_tardiness", "infeasible"), "min"
    )
    constraint = "infeasible"

    def __init__(
        self,
        machines: int = 10,
        utilisation: float = 0.85,
        longest: int = 49,
        allowance: float = 4,
        warm_up: int = 500,
        jobs: int = 2000,
        most_jobs: int = 500,
        training_share: float = 1,
    ) -> None:
        self.machines, self.longest, self.allowance = machines, longest, float(allowance)
        self.gap = (1 + longest) / 2 / utilisation  # between arrivals, on average
        self.warm_up, self.jobs, self.most_candidates = warm_up, jobs, most_jobs
        self.training_share = float(training_share)
        self.steps = 100 * (warm_up + jobs + most_jobs) * machines  # in case a job is passed over for ever
        self.now, self.next_arrival, self.arrived, self.ended = 0.0, 0.0, 0, 0
        self.choosing, self.joined = 0, 0  # the machine whose turn it is, and the one after it
        self.results = np.zeros(len(self.objectives))
        # By job in the shop. A route ends at an extra machine, where there is never any work.
        self.unused, self.present = np.arange(most_jobs).astype(np.uint16), 0
        self.route = np.full((most_jobs, machines + 1), machines, np.uint8)
        self.times = np.zeros((most_jobs, machines + 1), np.uint16)
        self.step, self.recorded = np.zeros(most_jobs, np.uint8), np.zeros(most_jobs, np.uint8)
        self.arrival, self.due, self.since, self.remaining = np.zeros((4, most_jobs))
        # By machine.
        self.queue = np.zeros((machines, most_jobs), np.uint16)
        self.waiting, self.running = np.zeros(machines + 1, np.int64), np.zeros(machines, np.uint16)
        self.work, self.last_finish = np.zeros((2, machines + 1))
        self.finish = np.full(machines, np.inf)  # while it is free

    def reset(self) -> None:
        if self.stage == "training":
            self.warm_up = int(self.training_share * self.warm_up)
            self.jobs = max(1, int(self.training_share * self.jobs))
        self.next_arrival = self.rng.exponential(self.gap)
        self.run_to_a_choice()

    def observe(self, agent: int, judgments: Any, measurements: Any) -> None:
        measurements[0], measurements[1] = self.waiting[self.choosing], self.work[self.choosing]

    def candidates(self, agent: int, features: Any) -> int:
        for at in range(self.waiting[self.choosing]):
            job, row = self.queue[self.choosing, at], features[at]
            step = int(self.step[job])
            after = self.route[job, step + 1]
            under_way = max(self.last_finish[after] - self.now, 0.0)
            row[0], row[1] = self.times[job, step], self.times[job, step + 1]
            row[2], row[3], row[4] = self.work[after] + under_way, self.remaining[job], self.machines - step
            row[5], row[6] = self.now - self.since[job], self.now - self.arrival[job]
            row[7] = self.due[job] - self.now
            row[8] = row[7] - row[3]
        return self.waiting[self.choosing]

    def act(self, agent: int, action: int) -> float:
        self.start(self.choosing, int(action))
        self.run_to_a_choice()
        return 0.0

    def outcome(self, objectives: Any) -> None:
        self.results[4] = self.ended < self.jobs
        for job in range(len(self.recorded)):  # those that were cut short count as ending now
            self.record(job)
        for at in range(len(objectives)):
            objectives[at] = self.results[at]
        objectives[0] /= max(self.ended, 1)
        objectives[2] /= max(self.ended, 1)

    def run_to_a_choice(self) -> None:
        """Let time pass until a free machine has several jobs to choose from."""
        while not self.done:
            if self.waiting[self.choosing] and self.finish[self.choosing] == np.inf:
                if self.waiting[self.choosing] > 1:
                    return
                self.start(self.choosing, 0)
            if self.choosing != self.joined:
                self.choosing = self.joined
            else:
                self.next_event()

    def next_event(self) -> None:
        machine, soonest = 0, self.finish[0]
        for other in range(1, len(self.running)):
            machine = other if self.finish[other] < soonest else machine
            soonest = min(soonest, self.finish[other])
        self.now = min(soonest, self.next_arrival)
        if self.now < soonest:
            self.arrive()
            return
        job = self.running[machine]
        self.choosing, self.finish[machine] = machine, np.inf
        self.remaining[job] -= self.times[job, self.step[job]]
        self.step[job] += 1
        if self.step[job] < self.machines:
            self.join(job)
            return
        self.record(job)
        self.present -= 1
        self.unused[self.present], self.joined, self.done = job, machine, self.ended == self.jobs

    def arrive(self) -> None:
        if self.present == len(self.unused):
            self.done = True
            return
        job, total = self.unused[self.present], 0
        for step in range(self.machines):  # a shuffle, from the inside out
            other, time = self.randint(step + 1), 1 + self.randint(self.longest)
            self.route[job, step] = self.route[job, other]
            self.route[job, other], self.times[job, step], total = step, time, total + time
        self.step[job], self.recorded[job] = 0, 0 <= self.arrived - self.warm_up < self.jobs
        self.arrival[job], self.remaining[job] = self.now, total
        self.due[job] = self.now + self.allowance * total
        self.present, self.arrived = self.present + 1, self.arrived + 1
        self.next_arrival += self.rng.exponential(self.gap)
        self.join(job)
        self.choosing = self.joined

    def join(self, job: Any) -> None:
        machine = self.joined = int(self.route[job, self.step[job]])
        self.queue[machine, self.waiting[machine]], self.since[job] = job, self.now
        self.waiting[machine] += 1
        self.work[machine] += self.times[job, self.step[job]]

    def start(self, machine: int, position: int) -> None:
        job = self.running[machine] = self.queue[machine, position]
        self.waiting[machine] -= 1
        for at in range(position, self.waiting[machine]):
            self.queue[machine, at] = self.queue[machine, at + 1]
        self.work[machine] -= self.times[job, self.step[job]]
        self.finish[machine] = self.last_finish[machine] = self.now + self.times[job, self.step[job]]

    def record(self, job: Any) -> None:
        if self.recorded[job]:
            flow, tardiness = self.now - self.arrival[job], max(self.now - self.due[job], 0.0)
            results, self.recorded[job], self.ended = self.results, 0, self.ended + 1
            results[0], results[1] = results[0] + flow, max(results[1], flow)
            results[2], results[3] = results[2] + tardiness, max(results[3], tardiness)
