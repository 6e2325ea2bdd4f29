"""Keeps a run's results so far in its folder, for `show`, `export`, `report` and `load`."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evolution.plan import Plan
from islands.results.interim import findings_so_far, write_interim
from islands.runs.execute import bare_summary
from islands.runs.writing import champion_entry, result_files
from islands.storage.files import WriteError

SECONDS = 2.0  # between writes, at least
SHARE = 0.01  # of the driver's time, at most: a long history takes longer to write


def keep_results_so_far(folder: Path, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
    findings = findings_so_far(plan, state)
    summary = bare_summary(plan, state, "interrupted")
    summary["validation"] = champion_entry(plan, findings) | baselines
    write_interim(folder, summary, result_files(plan, state, findings, dict[str, np.ndarray]()))


class Scribe(Watcher):
    """`changed` is called after each write."""

    def __init__(self, folder: Path, changed: Callable[[Path], None]) -> None:
        self._folder, self._changed = folder, changed
        self._due = self._cost = 0.0

    def begin(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        self._plan, self._state, self._baselines = plan, state, baselines
        self._write()

    def stage(self, name: str) -> None:
        if name.startswith("tuning"):  # evolution has ended, and this can take as long
            self._write()

    def progress(self, state: State) -> None:
        if sum(state.reached) > self._lived and (not self._lived or time.monotonic() > self._due):
            self._write()

    def _write(self) -> None:
        began, self._lived = time.monotonic(), sum(self._state.reached)
        with suppress(WriteError):  # the run can do without, and a checkpoint will tell of a full disk
            keep_results_so_far(self._folder, self._plan, self._state, self._baselines)
            self._changed(self._folder)
        before, self._cost = self._cost, time.monotonic() - began
        self._due = began + max(SECONDS, min(before, self._cost) / SHARE)  # one slow write may be chance
