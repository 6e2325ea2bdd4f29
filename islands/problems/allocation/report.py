"""Task allocation's part of the report: the oracle's front, what the table holds, and what its names mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from islands.problems.allocation.tables.read import read_table
from islands.views.charts import ORANGE, PALETTE, Series, dots
from islands.views.page import Block, Table
from islands.views.presentation import Appraisal, Presentation
from islands.views.typeset import Sheet
from islands.views.view import figure


class AllocationReport(Presentation):
    terms = {
        "solvedTasks": "The tasks that this worker has solved",
        "expSolSteps": "The offered task's expected time",
        "stepsSolved": "The time spent on the current task",
        "currentSuit": "How well the worker's model suits the current task",
        "offeredSuit": "How well it suits the offered task",
        "percentSSol": "The share of the current task that is done",
        "ticksToEnd": "The current task's expected time left",
        "busy": "1 if the worker has a task, and else 0",
        "offeredSpeed": "1 for the fastest model on the offered data set, and 0 for the slowest",
        "errorGap": "How far this model's error is behind the best on the offered data set",
        "timeGap": "How far its time is behind the best",
        "reject": "The task goes back into the queue",
        "accept": "The worker takes the task. A busy one without a buffer discards the task that it has",
        "error": "The mean error of the tasks",
        "time": "The mean ticks spent on a task",
        "log_time": "The mean of ln ticks + 1",
        "combined": "The best single model's error over error, plus the fastest one's time over time",
        "makespan": "The tick at which the last task ends",
        "unsolved": "The tasks that nobody took",
        "discards": "The tasks that were dropped for another",
        "reward": "What learning is paid: for accepting suitable tasks, and not discarding them",
        "when-idle": "Accepts whenever it is idle",
        "threshold": "Accepts when idle, within tuned limits on suitability and time",
        "best-model": "Only the best single model accepts",
        "oracle": "Only each data set's best model accepts",
    }

    def appraisal(self, run: Any) -> Appraisal | None:
        if not (front := run.summary.get("front")):
            return None
        oracle = np.array(front["oracle"], float)
        backdrop = [Series("oracle's front", oracle[:, 0], oracle[:, 1], ORANGE)]
        # Baselines often coincide, with each other and with a member, so each is smaller than the last.
        for at, (name, point) in enumerate(front["controls"].items()):
            baseline = dots(name, [point], PALETTE[2 + at % (len(PALETTE) - 2)], [name])
            backdrop.append(baseline._replace(radius=4 + 1.2 * (len(front["controls"]) - at)))
        ratio, on_test = (figure(run.summary.get(f"hypervolume_ratio{end}")) or "-" for end in ("", "_test"))
        caption = (
            f"Chosen on validation simulations, then scored on {front['episodes']:,} new ones, with the "
            f"training rows. The hypervolume is {ratio} of the oracle's; with the test rows it is {on_test}."
        )
        scores = front["objectives"]
        names = dict.fromkeys([*front["axes"], *run.settings.objectives])
        return Appraisal({name: scores[name] for name in names if name in scores}, backdrop, caption)

    def inputs(self, run: Any) -> Iterator[Block]:
        if "table" in run.description["inputs"]:
            table = read_table(run.folder / "inputs" / "table.parquet")
            for title, names in (("Data sets", table.datasets), ("Models", table.models)):
                sheet = Sheet(["name"], [[name] for name in names], 1)
                yield Table(f"{title} of the table: {len(names):,}", sheet, folded=True)
