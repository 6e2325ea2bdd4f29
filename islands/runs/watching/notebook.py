"""A run's progress in a notebook: one output, which is drawn again and again."""

import sys
import time
from typing import Any, Self

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evolution.plan import Plan
from islands.results import html
from islands.results.curve import chart
from islands.results.run import Run
from islands.runs.watching.standing import Standing
from islands.views.view import figure

DRAW_SECONDS = 1.0


def in_notebook() -> bool:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


class NotebookDisplay(Watcher):
    def __init__(self) -> None:
        self._output: Any = None
        self._standing: Standing | None = None
        self._stage = self._detail = self._news = ""
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind and self._output:
            self.stage("stopped")

    def note(self, message: str) -> None:
        self._news = message

    def stage(self, name: str) -> None:
        self._stage, self._detail = name, ""
        self._draw(at_once=True)

    def begin(self, plan: Plan, state: State, baselines: dict[str, Any]) -> None:
        self._standing = Standing(plan, state, baselines)

    def progress(self, state: State) -> None:
        self._draw()

    def tuned(self, rounds: int, total: int, score: float) -> None:
        self._detail = f", round {rounds:,} of {total:,}"
        self._draw()

    def end(self, run: Run) -> None:
        self.stage(run.summary["status"])

    def _draw(self, at_once: bool = False) -> None:
        if not at_once and time.monotonic() - self._drawn_at < DRAW_SECONDS:
            return
        parts = [html.heading(self._stage + self._detail)]
        if (now := self._standing) and len(now.curve):
            parts.append(html.paragraph(f"{now.spent}: best so far {figure(now.best)} ({now.leader})."))
            parts.append(html.picture(chart(now.curve, now.state.agent_steps, now.baselines, now.score)))
            parts.append(html.paragraph(self._news))
        content = {"text/html": html.whole(parts), "text/plain": ascii(self._stage)[1:-1]}
        if self._output:
            self._output.update(content, raw=True)
        else:
            self._output = sys.modules["IPython"].display.display(content, raw=True, display_id=True)
        self._drawn_at = time.monotonic()
