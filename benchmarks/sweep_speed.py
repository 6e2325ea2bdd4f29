"""A sweep's time on all cores, against the same runs one after another in one warm process.

    python benchmarks/sweep_speed.py [--runs 100] [--check]

The sweep's time runs from handing out its first run until its tables are written, so it holds each
worker's loading of compiled code and leaves out only Ray's start and stop. It needs a quiet machine.
--check also runs the sweep on one CPU, kills it half-way, starts it again, and compares the tables.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import islands
from islands.cluster.capacity import cores
from islands.sweeps.stored import Sweep

TARGET = 0.65


def start_sweep(preset, runs, out, **options):
    command = [sys.executable, "-m", "islands", "sweep", preset, "--set", f"seeds={runs}", "--out", out]
    command += ["--set", "report=false"]  # on both sides
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)


def timeless(folder):
    runs = Sweep(folder).runs
    return runs.select([name for name in runs.column_names if not name.startswith("seconds.")])


def check(preset, runs, folder):
    one_cpu = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    sweep = start_sweep(preset, runs, folder / "killed", **one_cpu)
    while len(list(folder.glob("killed/runs/*/*/champions.json"))) < runs // 2 and sweep.poll() is None:
        time.sleep(0.1)
    sweep.kill()
    sweep.wait()
    finished = start_sweep(preset, runs, folder / "killed", **one_cpu).wait() == 0
    same = finished and timeless(folder / "killed") == timeless(folder / "sweep")
    print(f"on one CPU, killed half-way and started again: {'the same table' if same else 'ANOTHER TABLE'}")
    return same


def enough(runs, seconds, wanted):
    if wanted:
        return runs >= wanted
    return runs % cores() == 0 and seconds > (60 if runs >= 100 else 140)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="allocation-paper")
    parser.add_argument(
        "--runs", type=int, help="by default 100, or as near as takes 60 to 140 s in one process"
    )
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, digests = Path(scratch), []

        def alone(seed, name):
            return islands.run(options.preset, {"report": False}, seed=seed, out=folder / name, inline=True)

        alone(0, "warm")
        began = time.monotonic()
        while not enough(len(digests), time.monotonic() - began, options.runs):
            digests.append(alone(len(digests), str(len(digests))).summary["digest"])
        serial, began = time.monotonic() - began, time.monotonic()
        start_sweep(options.preset, len(digests), folder / "sweep").wait()
        whole, sweep = time.monotonic() - began, Sweep(folder / "sweep")
        seconds = sweep.outcome["seconds"]["runs"] + sweep.outcome["seconds"]["tables"]
        same = sweep.runs["digest"].to_pylist() == digests
        print(f"{len(digests)} runs of {options.preset}, with {'the same' if same else 'OTHER'} digests")
        print(f"one after another: {serial:.1f} s")
        print(f"sweep on {cores()} cores: {seconds:.1f} s, ratio {seconds / serial:.2f} (aim: {TARGET})")
        print(f"the whole command: {whole:.1f} s, ratio {whole / serial:.2f}", flush=True)
        sys.exit(not (same and (not options.check or check(options.preset, len(digests), folder))))


if __name__ == "__main__":
    main()
