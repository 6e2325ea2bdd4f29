"""Evolves who is seen next, in a simulator of ordinary Python:  python clinic.py"""

import random
from dataclasses import dataclass

import islands


@dataclass
class Patient:
    arrival: float
    minutes: float
    urgency: int


def clinic(rule, rng, stage):
    """One doctor's day. A minute of waiting costs the patient's urgency."""
    coming, now = [], 0.0
    while (now := now + random.expovariate(1 / 10)) < 480:
        coming.append(Patient(now, random.uniform(2, 18), random.choice([1, 1, 2, 5])))
    waiting, now, cost = [], 0.0, 0.0
    while coming or waiting:
        if not waiting:
            now = max(now, coming[0].arrival)
        while coming and coming[0].arrival <= now:
            waiting.append(coming.pop(0))
        patient = max(waiting, key=lambda one: rule(one.minutes, one.urgency, now - one.arrival))
        waiting.remove(patient)
        cost += patient.urgency * (now - patient.arrival)
        now += patient.minutes
    return cost


problem = islands.FromFunction(clinic, inputs=("minutes", "urgency", "waited"), objectives={"cost": "min"})
SETTINGS = {
    "generations": 20,
    "tree.max_nodes": 15,
    "baselines": {"first-come": "waited", "most-urgent": "urgency", "smith": "urgency / minutes"},
}

if __name__ == "__main__":
    run = islands.run(SETTINGS, environment=problem)
    print(islands.show(run))
    for name, result in run.summary["test"].items():
        print(f"{name:16}{result['mean']:8.0f}")
