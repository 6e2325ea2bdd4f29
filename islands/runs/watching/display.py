"""A run's progress on stderr: drawn on a terminal, and as plain lines elsewhere."""

import time
from typing import Any

import numpy as np
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from islands.cluster.state import State
from islands.cluster.watcher import log
from islands.evolution.plan import Plan
from islands.results.answer import answer_of
from islands.results.run import Run
from islands.runs.watching.standing import Standing
from islands.runs.watching.terminal import Terminal
from islands.views.drawing import clipped
from islands.views.view import figure, legible

DRAW_SECONDS = 0.25
LINE_SECONDS, IDLE_LINE_SECONDS = 5, 60  # between lines, with and without a new best
COLUMNS, BASELINES = 24, 8
BLOCKS, ASCII_BLOCKS = "▁▂▃▄▅▆▇█", "_.-=*#"


class Display(Terminal):
    """The command's."""

    def __init__(self) -> None:
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(16),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
        )
        self._task = self.bars.add_task("", total=None, detail="")
        self._began = self._shown_at = time.monotonic()
        self._bests = 0  # in the curve, as it was last shown

    def note(self, message: str) -> None:
        self.print(legible(message))

    def stage(self, name: str) -> None:
        self.bars.update(self._task, description=legible(name), detail="")
        if self.bars.disable:
            self.note(name)

    def starting(self, ready: int, total: int) -> None:
        self._show(f"{ready}/{total} actors started")

    def begin(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        self._standing = standing = Standing(plan, state, baselines)
        if self.bars.disable:
            scores = ", ".join(f"{name} {figure(score)}" for name, score in standing.baselines.items())
            self.note(f"{_heading(standing)}: {scores}")

    def progress(self, state: State) -> None:
        waited = time.monotonic() - self._shown_at
        if waited < DRAW_SECONDS and (self._bests or not any(state.leaders)):
            return
        if not len(curve := (standing := self._standing).curve):
            return self._show("waiting for the first generation")
        if not self.bars.disable:
            self.bars.below = board(standing, self.bars.console.options.ascii_only)
            self._show(standing.spent, state.done)
        elif not self._bests or waited > (LINE_SECONDS if len(curve) > self._bests else IDLE_LINE_SECONDS):
            self._print(f"{standing.spent}: best so far {figure(standing.best)} ({standing.leader})")
        else:
            return
        self._bests = len(curve)

    def tuned(self, rounds: int, total: int, score: float) -> None:
        self._show(f"round {rounds:,}/{total:,}, score {figure(score)} in training", rounds / max(1, total))

    def _show(self, detail: str, done: float | None = None) -> None:
        if not self.bars.disable:
            self._shown_at = time.monotonic()
            # A bar that is full stops its clock.
            self.bars.update(self._task, detail=detail, total=done and 1, completed=min(done or 0, 0.999))
        elif time.monotonic() - self._shown_at > LINE_SECONDS:
            self._print(detail)

    def _print(self, line: str) -> None:
        self._shown_at = time.monotonic()
        self.note(f"{self._shown_at - self._began:6.0f} s  {line}")


class ScriptDisplay(Display):
    """That of `islands.run`. Warnings are the logger's, as they are without it, and stages take no lines."""

    def say(self, message: str) -> None:
        log.warning(message)

    def stage(self, name: str) -> None:
        log.info(name)
        if not self.bars.disable:
            super().stage(name)

    def end(self, run: Run) -> None:
        if answer := answer_of(run):
            self.print("\n".join(answer.lines))


def board(standing: Standing, is_ascii: bool) -> Table:
    """The best so far, with its curve, in its place among the baselines."""
    sign = -1 if standing.direction == "max" else 1

    def place(row: tuple[str, float, str]) -> float:
        return np.nan_to_num(sign * row[1], nan=np.inf)

    curve = sparkline(standing.curve, standing.state.agent_steps, ASCII_BLOCKS if is_ascii else BLOCKS)
    own = "best so far", standing.best, f"{curve}  {legible(standing.leader)}"
    rivals = sorted(((name, score, "") for name, score in standing.baselines.items()), key=place)
    rows = Table.grid(padding=(0, 2))
    for justify in ("left", "right", "left"):
        rows.add_column(justify=justify, no_wrap=True, overflow="crop")  # type: ignore[arg-type]
    for row in sorted([*rivals[:BASELINES], own], key=place):
        cells = f"  {clipped(row[0], 20)}", figure(row[1]), row[2]
        rows.add_row(*map(Text, cells), style="bold" if row is own else "")
    whole = Table.grid()
    whole.add_row(Text(_heading(standing)))
    whole.add_row(rows)
    return whole


def sparkline(curve: np.ndarray, steps: int, blocks: str) -> str:
    """The score against agent-steps. It is blank until there is one."""
    latest = np.searchsorted(curve["agent_steps"], np.linspace(0, steps, COLUMNS + 1)[1:], "right") - 1
    scores = np.where(latest < 0, np.nan, curve["score"][latest])
    known = np.isfinite(scores)
    low, high = scores[known].min(initial=np.inf), scores[known].max(initial=-np.inf)
    return "".join(
        blocks[round((score - low) / (high - low or 1) * (len(blocks) - 1))] if is_known else " "
        for score, is_known in zip(scores, known, strict=True)
    )


def _heading(standing: Standing) -> str:
    better = "higher" if standing.direction == "max" else "lower"
    return f"{legible(standing.score)} on validation episodes ({better} is better)"
