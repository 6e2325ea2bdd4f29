"""What it costs a run on Ray to be watched. Runs of each kind take turns, so that drift hits all alike."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stderr
from statistics import median
from unittest.mock import patch

import islands
from benchmarks.bench import BRIEF, Bench, table
from islands.runs.watching.interim import Scribe

KINDS = ("Nothing shown or kept", "Results so far", "Those, and a terminal", "Those, and a callback")


def measure(bench: Bench) -> Iterator[str]:
    runs: dict[str, list[islands.Run]] = {kind: [] for kind in KINDS}
    for _ in range(bench.repeats):
        for level, kind in enumerate(KINDS):
            runs[kind].append(_run(bench, level))
    seconds = {kind: median(run.summary["seconds"]["evolve"] for run in runs[kind]) for kind in KINDS}
    bare, rows = seconds[KINDS[0]], []
    for kind in KINDS[1:]:
        cost = 100 * (seconds[kind] / bare - 1)
        rows.append([kind, seconds[kind], *bench.judge(f"watching: {kind.lower()}", cost, "<", 3, "%")])
    digests = {run.summary["digest"] for own in runs.values() for run in own}
    rows.append(["Different digests", "", *bench.judge("watching: digests", len(digests), "=", 1, "")])
    yield f"`tileworld-paper`, one island, {bench.generations} generations."
    yield table(
        ("Watching", "`seconds.evolve`", "Cost", "Target", "Met"), [[KINDS[0], bare, "", "", ""], *rows]
    )


def _run(bench: Bench, level: int) -> "islands.Run":
    changes = BRIEF | {"generations": bench.generations, "islands.count": 1}
    with ExitStack() as stack:
        if not level:  # users cannot turn that off
            stack.enter_context(patch.object(Scribe, "progress"))
        stack.enter_context(patch.dict(os.environ, FORCE_COLOR="1", TERM="xterm"))  # so that it is drawn
        stack.enter_context(redirect_stderr(io.StringIO()))
        callback = (lambda now: False) if level == 3 else None
        return islands.run(
            "tileworld-paper", changes, out=bench.folder(), progress=level >= 2, callback=callback
        )
