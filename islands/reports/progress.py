"""The figures of a run's progress: learning, migration, diversity, pool growth and tuning."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from islands.evolution.records import FATES
from islands.results.run import Run
from islands.settings.load import for_island
from islands.views.charts import BLUE, GREEN, ORANGE, PALETTE, Series, colours, numbers, plot
from islands.views.drawing import INK
from islands.views.page import Figure

POINTS = 300  # on a line
ALL_POINTS = 10_000  # in a figure
MAX_ISLANDS = 128
MAX_MARKS = 300


class History:
    """A run's history, averaged over stretches of generations where there are too many to draw."""

    def __init__(self, run: Run) -> None:
        self.run, self.count = run, run.settings.islands.count
        self.island, generation = (run.history[name].to_numpy() for name in ("island", "generation"))
        self.generations, self.drawn = int(generation.max()) + 1, min(self.count, MAX_ISLANDS)
        self.stride = -(-self.generations // min(POINTS, ALL_POINTS // self.drawn))
        self.points = -(-self.generations // self.stride)
        self.cell = self.island.astype(np.int64) * self.points + generation // self.stride
        self.x, self.colours = self.means(generation + 1), colours(self.drawn)
        self.note = f" Each point is the mean of {self.stride:,} generations." * (self.stride > 1)
        if self.drawn < self.count:
            self.note += f" The first {self.drawn} of {self.count:,} islands are drawn."

    def means(self, values: np.ndarray) -> np.ndarray:
        """[island, point]"""
        values, size = numbers(values), self.count * self.points
        known = ~np.isnan(values)
        totals, counts = (np.bincount(self.cell[known], weights, size) for weights in (values[known], None))
        return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan).reshape(self.count, -1)

    def lines(self, column: str, islands: list[int]) -> list[Series]:
        y, few = self.means(self.run.history[column].to_numpy()), self.drawn <= len(PALETTE)
        width, opacity, labelled = (1.5, 0.9, self.count > 1) if few else (0.8, 0.6, False)
        return [
            Series(name * labelled, self.x[at], y[at], self.colours[at], width, opacity, tips=[name])
            for at, name in zip(islands, map("island {}".format, islands), strict=True)
        ]

    def arrivals(self, lines: dict[int, Series]) -> tuple[list[Series], str]:
        """A dot on an island's line wherever migrants joined it."""
        joined = self.run.migrations.filter(pc.field("fate") == "joined")
        events = joined.group_by(["arrived", "target", "source"], use_threads=False).aggregate([])
        rows = np.column_stack([events[name].to_numpy() for name in ("arrived", "target", "source")])
        rows = rows[np.isin(rows[:, 1], list(lines))]
        if not len(rows):
            return [], ""
        marked = rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_MARKS)).astype(int)].tolist()
        places = [(lines[target], min(when // self.stride, self.points - 1)) for when, target, _ in marked]
        x, y = np.transpose([(line.x[at], line.y[at]) for line, at in places])
        tips = [f"generation {when + 1}: island {source} to {target}" for when, target, source in marked]
        dots = Series("migrants joined", x, y, INK, width=0, radius=2.4, tips=tips)
        return [dots], f" {MAX_MARKS} of {len(rows):,} arrivals are marked." * (len(rows) > MAX_MARKS)


def learning(run: Run) -> Iterator[Figure]:
    if not len(run.history):
        return
    history, pursuing = History(run), dict[str, list[int]]()
    for island in range(history.drawn):
        objectives = for_island(run.settings, island).objectives or list(run.description["objectives"])
        pursuing.setdefault(objectives[0], []).append(island)
    for number, (objective, islands) in enumerate(pursuing.items()):
        ending, best = f"-{number + 1}" * (number > 0), history.lines("best", islands)
        marks, thinned = history.arrivals(dict(zip(islands, best, strict=True)))
        caption = f"On training episodes, so not comparable with test scores.{history.note}"
        drawing = plot([*best, *marks], "generation", f"best {objective}")
        yield Figure(f"best{ending}", "Each island's best", drawing, caption + thinned)
        drawing = plot(history.lines("mean", islands), "generation", f"mean {objective}")
        yield Figure(f"mean{ending}", "Each island's mean", drawing, caption)
    everyone = list(range(history.drawn))
    drawing = plot(history.lines("diversity", everyone), "generation", "diversity", from_zero=True)
    caption = "The share of genes in which two individuals of an island differ."
    yield Figure("diversity", "Diversity", drawing, caption + history.note)
    drawing = plot(history.lines("best_size", everyone), "generation", "nodes", from_zero=True)
    yield Figure("size", "Size of each island's best", drawing, "Nodes that can be reached." + history.note)
    if len(run.migrations):
        sent, fates = run.migrations["sent"].to_numpy(), run.migrations["fate"]
        series = [
            _so_far(fate, sent[pc.equal(fates, fate).to_numpy()], history.generations, colour)
            for fate, colour in zip(FATES, PALETTE, strict=False)
        ]
        series = [one for one in series if one.y[-1]]
        drawing = plot(series, "generation in which they left", "migrants so far")
        yield Figure("migrants", "What became of migrants", drawing)
    if len(run.rules):
        yield _pool(run, history.generations)
    if len(run.tuning):
        yield _tuning(run)


def _so_far(label: str, generations: np.ndarray, last: int, colour: str) -> Series:
    x = np.unique(np.linspace(1, last, POINTS).round())
    return Series(label, x, np.searchsorted(np.sort(generations), x), colour)


def _pool(run: Run, last: int) -> Figure:
    good, bad = (run.rules[f"{name}_generation"].to_numpy() for name in ("good", "bad"))  # NaN if never
    series = [
        _so_far("GOOD", good, last, BLUE),
        _so_far("BAD", bad, last, ORANGE),
        _so_far("in both", np.maximum(good, bad), last, GREEN),
    ]
    caption = "GOOD holds the rules of each generation's best individuals, and BAD those of its worst."
    return Figure("pool", "Growth of the rule pools", plot(series, "generation", "rules"), caption)


def _tuning(run: Run) -> Figure:
    rounds, sizes, scores = (run.tuning[name].to_numpy() for name in ("round", "rules", "score"))
    is_pruning = rounds > rounds[sizes == sizes.max()].max()
    parts = (("all rules", ~is_pruning, BLUE), ("pruning", is_pruning, ORANGE))
    stride = -(-len(rounds) // POINTS)
    series = [
        Series(label, rounds[part][::stride] + 1, scores[part][::stride], colour)
        for label, part, colour in parts
        if part.any()
    ]
    counts = [f" {name} ends with {book.size:,} rules." for name, book in run.findings.books.items()]
    caption = "On tuning episodes." + "".join(counts)
    drawing = plot(series, "round", next(iter(run.description["objectives"])))
    return Figure("tuning", "Tuning of rule strengths", drawing, caption)
