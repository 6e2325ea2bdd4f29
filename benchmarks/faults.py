"""Kills a run's processes at random moments, and checks that every run ends with its undisturbed digest.

    python benchmarks/faults.py [--kills 100] [--each 20] [--seed 0]

Each kill draws a stage of the run, then a moment. Moments are in the run's own CPU time, so that a busy
machine does not crowd them together.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import yaml

import islands

_BOTH = {
    "migration": {"mode": "lagged", "interval": 3, "lag": 2},
    "islands": {"count": 2, "population": 30},
    "training": {"episodes": 2},
    "validation": {"episodes": 8, "finalists": 3},
    "test": {"episodes": 8},
    "checkpoint": {"seconds": 0.5},
    "report": False,
}
JOBS: dict[str, dict[str, Any]] = {
    "gnp": _BOTH
    | {
        "extends": "tileworld-quick",
        "representation": "gnp",
        "generations": 300,
        "rules": {"c": [0.01], "tuning": {"antecedents": 30, "rounds": 200, "episodes": 4, "size": 40}},
    },
    "gp": _BOTH | {"extends": "allocation", "generations": 100, "problem": {"front_episodes": 8}},
}
ACTORS = {"evaluator": "ray::EvaluatorActor", "island": "ray::IslandActor", "pool": "ray::RulePoolActor"}
WEIGHTS = {"evaluator": 6, "island": 7, "pool": 5, "driver": 2}
STAGES = ("starting", "evolving", "tuning", "picking", "testing", "writing")
#: For each stage aimed at: its share of the kills, the longest wait for one, and who is at work in it.
AIMS = {
    "starting": (3, 3.0, list(WEIGHTS)),
    "evolving": (12, 3.0, list(WEIGHTS)),
    "tuning": (3, 0.5, ["evaluator", "pool", "driver"]),
    "testing": (2, 0.1, ["evaluator", "driver"]),
}
Kill = tuple[str, str]  # the victim and the stage


def until(condition: Callable[[], Any], seconds: float = 600) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came of waiting {seconds} s")
        time.sleep(0.05)
    return result


def living(processes: list[psutil.Process], title: str = "") -> list[psutil.Process]:
    found = []
    for process in processes:
        with suppress(psutil.Error):
            alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
            if alive and " ".join(process.cmdline()).startswith(title):
                found.append(process)
    return found


class Driver:
    """The command, in a process group of its own as under a shell. Leaving the `with` ends it."""

    def __init__(self, log: Path, *arguments: Any, **options: Any) -> None:
        self.log, command = log, [sys.executable, "-m", "islands", *map(str, arguments)]
        with log.open("w") as out:
            self.process = psutil.Popen(
                command, stdout=out, stderr=subprocess.STDOUT, process_group=0, **options
            )
        self.family: dict[psutil.Process, float] = {self.process: 0.0}  # all ever seen, with their CPU time

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def processes(self, title: str = "") -> list[psutil.Process]:
        with suppress(psutil.Error):
            self.family = dict.fromkeys(self.process.children(recursive=True), 0.0) | self.family
        return living(list(self.family), title)

    def cpu_seconds(self) -> float:
        for process in self.processes():
            with suppress(psutil.Error):
                self.family[process] = sum(process.cpu_times()[:2])
        return sum(self.family.values())

    def stage(self) -> str:
        words = [line.partition(" ")[0] for line in self.log.read_text().splitlines()]
        return next((word for word in reversed(words) if word in STAGES), STAGES[0])

    def wait(self) -> int:
        """Its exit status, once nothing that it started is left."""
        until(lambda: not self.processes(), 1200)
        return self.process.wait()


def draw(kills: int, tunes: bool, rng: random.Random) -> list[Kill]:
    aims = [stage for stage in AIMS if tunes or stage != "tuning"]
    stages = sorted(rng.choices(aims, [AIMS[stage][0] for stage in aims], k=kills), key=STAGES.index)
    return [(rng.choices(AIMS[at][2], [WEIGHTS[one] for one in AIMS[at][2]])[0], at) for at in stages]


def strike(driver: Driver, victim: str, aim: str, rng: random.Random) -> str | None:
    """Kill a `victim` at a random moment. Returns the run's stage then, or None if it ended first."""
    until(lambda: driver.ended or STAGES.index(driver.stage()) >= STAGES.index(aim))
    moment = driver.cpu_seconds() + rng.uniform(0, AIMS[aim][1])
    while not driver.ended:
        due = driver.cpu_seconds() >= moment
        if due and (found := [driver.process] if victim == "driver" else driver.processes(ACTORS[victim])):
            with suppress(psutil.NoSuchProcess):
                stage = driver.stage()
                found[int(rng.random() * len(found))].kill()
                return stage
        time.sleep(0.1)
    return None


def torment(settings: dict[str, Any], folder: Path, victims: list[Kill], rng: random.Random) -> Counter[Any]:
    """See one run to its end, taking victims off the list. Returns the kills, by victim and stage."""
    out, file, kills = folder / "run", folder / "settings.yaml", Counter[Any]()
    file.write_text(yaml.safe_dump(settings))
    while True:
        command = ("resume", out) if (out / "run.json").exists() else ("run", file, "--out", out)
        with Driver(folder / "log", *command) as driver:
            victim = None
            while victim != "driver" and victims and (stage := strike(driver, *victims[0], rng)):
                kills[victim := victims.pop(0)[0], stage] += 1
            if (status := driver.wait()) == 0:
                return kills
            if victim != "driver":
                raise RuntimeError(f"a run was lost, with status {status}:\n{driver.log.read_text()}")


def trial(settings: dict[str, Any], folder: Path, victims: list[Kill], rng: random.Random) -> Counter[Any]:
    calm = islands.run(settings, out=folder / "calm", inline=True)
    kills, run = torment(settings, folder, victims, rng), islands.load(folder / "run")
    if run.summary["digest"] != calm.summary["digest"] or run.summary["test"] != calm.summary["test"]:
        raise RuntimeError(f"the results changed after {dict(kills)}")
    return kills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--each", type=int, default=20, help="the most kills in one run")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, total = random.Random(arguments.seed), Counter[Any]()
    for seed, name in zip(count(arguments.seed), cycle(JOBS)):
        if not (left := arguments.kills - total.total()):
            break
        victims = draw(min(left, arguments.each), "rules" in JOBS[name], rng)
        with TemporaryDirectory() as folder:
            kills = trial(JOBS[name] | {"seed": seed}, Path(folder), victims, rng)
        total += kills
        print(f"{name}, seed {seed}: {kills.total()} kills, the same digest", flush=True)
    print(f"\n{'':10}", *(f"{stage:>9}" for stage in STAGES))
    for victim in WEIGHTS:
        print(f"{victim:10}", *(f"{total[victim, stage]:9}" for stage in STAGES))
    print(f"{total.total()} kills, no run lost, no digest changed")


if __name__ == "__main__":
    main()
