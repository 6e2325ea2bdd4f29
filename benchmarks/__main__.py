"""Times the product against its targets and its peers, and prints Markdown. See docs/speed.md."""

import argparse
import os
import platform
import sys
import time
import traceback
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.bench import CORES, Bench, table

# `overhead` is first because `kernel` and `matching` use its run.
PARTS = (
    "overhead",
    "kernel",
    "regressions",
    "lessons",
    "choices",
    "matching",
    "peers",
    "functions",
    "pendulum",
    "episodes",
    "startup",
    "waits",
    "growth",
    "features",
    "watching",
)
PACKAGES = (
    "islands",
    "numba",
    "numpy",
    "ray",
    "pyarrow",
    "gymnasium",
    "deap",
    "fracnetics",
    "envpool",
    "kozax",
)


def main() -> int:
    options = parse()
    if hasattr(os, "sched_setaffinity"):  # every process started from here inherits it
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    repeats = options.repeats or (1 if options.smoke else 3)
    print(f"## Machine\n\n{machine()}\nEach figure is the median of {repeats}.", flush=True)
    if options.smoke:
        print("\n**A smoke run: the sizes are tiny, and the figures mean nothing.**")
    failed = []
    with TemporaryDirectory(prefix="islands-benchmark-") as scratch:
        bench = Bench(Path(scratch), repeats, options.smoke, options.generations, options.run)
        for part in [part for part in PARTS if part in (options.parts or PARTS)]:
            print(f"\n## {part.capitalize()}\n", flush=True)
            began = time.monotonic()
            try:
                for block in import_module(f"benchmarks.{part}").measure(bench):
                    print(block, end="\n\n", flush=True)
            except Exception:  # the other parts are still worth their minutes
                traceback.print_exc()
                failed.append(part)
            print(f"({part} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    missed = [name for name, met in bench.verdicts if not met]
    print(f"\n## Targets\n\n{len(bench.verdicts) - len(missed)} of {len(bench.verdicts)} are met.\n")
    for line in [*(f"Missed: {name}" for name in missed), *(f"Failed to run: {part}" for part in failed)]:
        print(f"- {line}")
    return int(bool(failed))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument("--repeats", type=int, help="measurements behind each median; default: 3")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to see that every part works")
    parser.add_argument("--generations", type=int, help="of each tileworld-paper run; default: 200")
    parser.add_argument("--run", type=Path, help="a tileworld-paper run, for its population and pool")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; there are: {', '.join(PARTS)}")
    for name in ("repeats", "generations"):
        if getattr(options, name) is not None and getattr(options, name) < 1:
            parser.error(f"--{name} must be 1 or more")
    if options.run and not (options.run / "checkpoints").is_dir():
        parser.error(f"--run: {options.run} is not a run with a checkpoint")
    return options


def machine() -> str:
    from islands.cluster.capacity import cores

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    installed = {one.name.lower(): one.version for one in metadata.distributions()}
    rows = [
        ("Processor", next(models, platform.machine())),
        ("Cores", f"{cores()} used, of {psutil.cpu_count()} ({psutil.cpu_count(logical=False)} physical)"),
        ("Memory", f"{psutil.virtual_memory().total / 2**30:.0f} GB"),
        ("Load before the start", f"{psutil.getloadavg()[0]:.1f}"),
        ("System", f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"),
        ("Versions", ", ".join(f"{name} {installed.get(name, 'absent')}" for name in PACKAGES)),
    ]
    return table(("", ""), rows) + "\n"


if __name__ == "__main__":
    sys.exit(main())
