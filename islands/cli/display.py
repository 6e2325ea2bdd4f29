"""What a run shows: live progress on a terminal, plain lines elsewhere, and the closing table."""

import time
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from islands.cli.terminal import Terminal
from islands.cluster.state import State
from islands.results.folder import resume_command
from islands.results.run import Run
from islands.storage.places import named

BARS = 12  # islands past these share the total's bar only
LINE_SECONDS = 5


class Display(Terminal):
    def __init__(self) -> None:
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
        )
        self._total = self.bars.add_task("", total=None, detail="")
        self._islands: dict[int, Any] = {}
        self._printed_at = 0.0
        self._began = self._waited_at = time.monotonic()

    def stage(self, name: str) -> None:
        self.bars.update(self._total, description=name, detail="")
        if self.bars.disable:
            self.say(name)

    def starting(self, ready: int, total: int) -> None:
        self._waiting(f"{ready}/{total} actors started")

    def _waiting(self, detail: str) -> None:
        """A quick start prints nothing."""
        self.bars.update(self._total, detail=detail)
        if self.bars.disable and (now := time.monotonic()) - self._waited_at > LINE_SECONDS:
            self._waited_at = now
            self.say(f"{now - self._began:6.0f} s  {detail}")

    def progress(self, state: State) -> None:
        if not len(state.history[-1]):
            return self._waiting("waiting for the first generation")
        last = state.history[-1][-1]
        island, scores = int(last["island"]), f"best {last['best']:.4g}  mean {last['mean']:.4g}"
        detail = f"generation {state.reached[island]}/{state.goals[island]}  {scores}"
        if not self.bars.disable:
            self.bars.update(self._total, total=sum(state.goals), completed=sum(state.reached), detail="")
            for number in range(len(self._islands), min(BARS, len(state.goals))):
                self._islands[number] = self.bars.add_task(
                    f"island {number}", total=state.goals[number], detail=""
                )
            if island in self._islands:
                self.bars.update(self._islands[island], completed=state.reached[island], detail=detail)
        self._line(f"{state.seconds:6.0f} s  island {island}  {detail}")

    def tuned(self, rounds: int, total: int, score: float) -> None:
        detail = f"round {rounds}/{total}  score {score:.4g}"
        self.bars.update(self._total, total=total, completed=rounds, detail=detail)
        self._line(f"  {detail}")

    def _line(self, text: str) -> None:
        if self.bars.disable and time.monotonic() - self._printed_at > LINE_SECONDS:
            self._printed_at = time.monotonic()
            self.say(text)


def print_scores(result: dict[str, Any], every: bool = True) -> None:
    table = Table("controller", box=box.SIMPLE_HEAD)
    episodes = "test episodes" if result.get("unseen", True) else "episodes on training data"
    tests = {name: test for name, test in result["test"].items() if every or not name.startswith("front-")}
    count = next((test["episodes"] for test in tests.values()), 0)
    table.caption = f"Means over {count:,} {episodes}, with 95% intervals"
    for heading in (result["score"], "champion minus it", "size"):
        table.add_column(Text(heading), justify="right")
    for name, test in tests.items():
        name += " (infeasible)" * (not test.get("feasible", True))
        table.add_row(
            Text(name), _estimate(test), _estimate(test.get("champion_minus")), str(test.get("size", ""))
        )
    Console().print(table)


def print_run(run: Run) -> None:
    summary, pool = run.summary, run.summary["pool"]
    print_scores(summary, every=False)
    if members := sum(name.startswith("front-") for name in summary["test"]):
        print(f"The front has {members} members, front-0 on. Their test scores are in summary.json.")
    if pool["good"] or pool["bad"]:
        print(f"Rules: {pool['good']:,} GOOD, {pool['bad']:,} BAD, {pool['common']:,} in both.")
    if summary.get("hypervolume_ratio") is not None:
        print(f"Hypervolume ratio: {summary['hypervolume_ratio']:.3f} of the oracle front's.")
    early = f" on stop.{summary['stopped_by']}" if summary["stopped_by"] not in (None, "generations") else ""
    print(
        f"{summary['status'].capitalize()}{early}: {summary['generations']:,} generations, "
        f"{summary['agent_steps']:,} agent-steps, {summary['seconds']['total']:.0f} s."
    )
    print(
        f"Results are in {named(run.folder)}" + ("; open report.html there." if run.settings.report else "")
    )
    if summary["status"] != "finished":
        print(f"To go on: {resume_command(run.folder)}")


def _estimate(test: dict[str, Any] | None) -> str:
    return f"{_number(test['mean'])} ({' to '.join(map(_number, test['interval']))})" if test else ""


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"
