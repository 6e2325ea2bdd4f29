"""The job shop as a Gantt chart, and what its names mean."""

from typing import Any

from islands.problems.jobshop.environment import JobShop
from islands.views.charts import PALETTE, SIZE, WIDTH
from islands.views.drawing import GRID, INK, MUTED, WHITE, Drawing, Line, Shape, Text, box, text_width
from islands.views.presentation import Presentation

LEFT, RIGHT, TOP, ROW = 26, WIDTH - 46, 20, 22


class LoggedShop(JobShop):
    def __init__(self, shop: JobShop) -> None:
        vars(self).update(vars(shop))
        self.numbers: dict[int, int] = {}  # of the jobs in the shop, in the order of arrival
        self.operations: list[tuple[int, float, float, int]] = []  # machine, start, end and job

    def join(self, job: Any) -> None:
        if not self.step[job]:
            self.numbers[int(job)] = self.arrived - 1
        super().join(job)

    def start(self, machine: int, position: int) -> None:
        super().start(machine, position)
        job = self.numbers[int(self.running[machine])]
        self.operations.append((machine, float(self.now), float(self.finish[machine]), job))


class Gantt(Presentation):
    legend = (
        "Each row is a machine, and each bar an operation, with its job's number where that fits. "
        "The line is now, and the shaded machine is choosing from its queue."
    )
    terms = {
        "NIQ": "The jobs in this machine's queue",
        "WIQ": "The work in this machine's queue",
        "PT": "The time of the job's operation here",
        "NPT": "The time of its next operation",
        "WINQ": "The work that waits at its next machine, with what is left of the job on it",
        "WKR": "The work that the job has left",
        "NOR": "The operations that it has left",
        "OWT": "Its time in this queue",
        "TIS": "Its time in the shop",
        "DUE": "The time until it is due",
        "SLACK": "DUE less WKR",
        "mean_flow": "The mean time from a job's arrival to its end",
        "max_flow": "The longest such time",
        "mean_tardiness": "The mean time by which jobs are late",
        "max_tardiness": "The longest such time",
        "infeasible": "1 if the shop overflowed, and the episode was cut short",
        "fifo": "First in, first out",
        "spt": "The shortest operation first",
        "edd": "The earliest due date first",
        "pt-winq": "The least work here and at the next machine",
        "2pt-winq-npt": "Holthaus and Rajendran's rule for mean flow time",
    }

    def most_turns(self, shop: JobShop) -> int:
        return 300

    def logging(self, shop: JobShop) -> LoggedShop:
        return LoggedShop(shop)

    def picture(self, shop: LoggedShop, agent: int) -> Drawing:
        """The window moves on by half its span at a time."""
        tick, bottom = shop.longest + 1, TOP + ROW * shop.machines
        first = max(0, int(shop.now // (3 * tick)) - 1) * 3 * tick

        def x(time: float) -> float:
            return round(LEFT + (RIGHT - LEFT) * min(1, max(0, (time - first) / (6 * tick))), 1)

        shapes: list[Shape] = [
            Text(WIDTH, 9, "in queue", "end", SIZE, MUTED),
            Text(0, 9, "machine", "start", SIZE, MUTED),
        ]
        for time in range(first, first + 6 * tick + 1, tick):
            shapes.append(Line(((x(time), TOP), (x(time), bottom)), GRID))
            shapes.append(Text(x(time), bottom + 11, f"{time:,}", size=SIZE, colour=MUTED))
        for machine in range(shop.machines):
            y = TOP + ROW * (machine + 0.5)
            shapes.append(Text(LEFT - 8, y, str(machine), "end", SIZE))
            shapes.append(Text(WIDTH - 8, y, str(shop.waiting[machine]), "end", SIZE))
        for machine, start, end, job in shop.operations:
            if end > first:
                y, width = TOP + ROW * machine, x(end) - x(start)
                shapes.append(
                    box(x(start), y + 2, width, ROW - 4, PALETTE[job % 7], colour=WHITE, opacity=0.5)
                )
                if width > text_width(str(job), SIZE):
                    shapes.append(Text(x(start) + width / 2, y + ROW / 2, str(job), size=SIZE))
        if agent >= 0:
            shapes.append(box(0, TOP + ROW * int(shop.choosing), WIDTH, ROW, MUTED, opacity=0.2))
        shapes.append(Line(((x(shop.now), TOP - 3), (x(shop.now), bottom + 3)), INK, 1.5))
        return Drawing(WIDTH, bottom + 36, [*shapes, Text(WIDTH / 2, bottom + 27, "time", size=SIZE)])
