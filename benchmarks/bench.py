"""What the parts share: sizes, scratch folders, runs of `tileworld-paper`, verdicts and tables."""

import operator
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, TypeVar

import psutil

import islands

if TYPE_CHECKING:
    from islands.cluster.state import State

T = TypeVar("T")
CORES = 2
HERE, RELEASE = Path(__file__).parents[1], "4d3e4c3"
PROTOTYPES = HERE.parent / "shared/prototypes"
PACKAGES = ("islands", "rules", "evaluators")
PAPER_POPULATION = 300
TWO_ISLANDS = str(Path(__file__).with_name("two-islands.yaml"))
#: Cuts short what follows evolution, where only evolution is timed.
BRIEF = {"validation.episodes": 2, "test.episodes": 2, "rules.matching": False, "report": False}
_RELATIONS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt, "=": operator.eq}


class Bench:
    def __init__(
        self, scratch: Path, repeats: int, smoke: bool, generations: int | None, given: Path | None
    ) -> None:
        self.scratch, self.repeats, self.smoke, self.given = scratch, repeats, smoke, given
        self.generations = generations or self.size(200, 4)
        self.verdicts: list[tuple[str, bool]] = []
        self._numbers = count()
        self._papers: dict[tuple[int, int], list[islands.Run]] = {}

    def size(self, full: T, smoke: T) -> T:
        return smoke if self.smoke else full

    def folder(self) -> Path:
        return self.scratch / f"run-{next(self._numbers)}"

    def papers(self, runs: int, count: int = 1, population: int = PAPER_POPULATION) -> "list[islands.Run]":
        """At least `runs` runs of `tileworld-paper` on Ray. Larger ones have fewer generations."""
        made = self._papers.setdefault((count, population), [])
        changes = BRIEF | {
            "generations": max(1, self.generations * PAPER_POPULATION // (count * population)),
            "islands": {"count": count, "population": population},
            # A short run would otherwise end before its first checkpoint.
            "checkpoint.seconds": min(20, self.generations / 25),
        }
        while len(made) < runs:
            made.append(islands.run("tileworld-paper", changes, out=self.folder()))
        return made

    def released(self) -> Path:
        """A checkout of the first release. A process that starts in it imports that."""
        folder = self.scratch / RELEASE
        if not folder.exists():
            call(["git", "clone", "--quiet", "--no-checkout", str(HERE), str(folder)])
            call(["git", "checkout", "--quiet", RELEASE], cwd=folder)
            for checkout in (folder, HERE):
                call([sys.executable, "-m", "compileall", "-q", *PACKAGES], cwd=checkout)
        return folder

    def evolved(self) -> "State":
        """The last checkpoint of the run that was given, or else of one of our own."""
        from islands.results.checkpoint import Checkpoints

        folder = self.given or self.papers(1)[0].folder
        state, _ = Checkpoints(folder).load(print)
        if state is None:
            raise ValueError(f"{folder} has no checkpoint")
        return state

    def judge(self, name: str, value: float, relation: str, target: float, unit: str = "x") -> list[str]:
        """The last three cells of a row: the figure, its target, and whether that is met."""
        met = _RELATIONS[relation](value, target)
        self.verdicts.append((f"{name}: {figure(value)}{unit}, not {relation} {figure(target)}{unit}", met))
        return [f"{figure(value)}{unit}", f"{relation} {figure(target)}{unit}", "yes" if met else "**no**"]

    def against_before(self, name: str, pairs: Sequence[Sequence[float]], limit: float) -> list[str | float]:
        """A row from pairs of the release's figure and ours: both medians, and that of their ratios."""
        verdict = self.judge(name, median(new / old for old, new in pairs), "≤", limit)
        return [name, *map(median, zip(*pairs, strict=True)), *verdict]


def figure(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(heading: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [heading, ["---"] * len(heading), *([figure(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def timed(work: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    began = clock()
    result = work()
    return clock() - began, result


def apart(work: Callable[..., T], *args: Any) -> T:
    """`work(*args)` in a new process, which has none of this one's heap or threads."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


def command_line(*words: Any, changes: dict[str, Any] | None = None) -> list[str]:
    keys = [word for key, value in (changes or {}).items() for word in ("--set", f"{key}={value}")]
    return [sys.executable, "-m", "islands", *map(str, words), *keys]


def call(line: list[str], status: int = 0, **options: Any) -> str:
    """All that a command printed. It must exit with `status`."""
    done = subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode != status:
        raise RuntimeError(f"{' '.join(line)} exited {done.returncode}:\n{done.stdout[-2000:]}")
    return done.stdout


def peak_bytes(line: list[str], period: float, **options: Any) -> int:
    """Of all a command's processes, sampled this often. A page that they share counts once."""
    peak = 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as driver:
        while driver.poll() is None:
            with suppress(psutil.Error):  # one of them has just ended
                sizes = [one.memory_full_info() for one in (driver, *driver.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.uss) for size in sizes))
            time.sleep(period)
    if driver.returncode:
        raise RuntimeError(f"{' '.join(line)} exited {driver.returncode}")
    return peak
