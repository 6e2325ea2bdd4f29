"""What a sweep's figures mean: each condition's settings, which way a metric is better, and who won."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from islands.evaluators.errors import InputError
from islands.results.folder import read_description
from islands.settings.load import leaves
from islands.storage.files import read_json
from islands.sweeps.stored import Sweep
from islands.views.page import better
from islands.views.typeset import short
from islands.views.view import figure

LEVEL = 0.05
Row = dict[str, Any]


class Measure(NamedTuple):
    name: str
    direction: str | None = None  # max or min

    def __str__(self) -> str:
        return self.name + (f" ({better(self.direction)})" if self.direction else "")


class Meaning:
    def __init__(self, sweep: Sweep) -> None:
        self.settings: dict[str, dict[str, Any]] = {}  # of the conditions that have begun, but for the seed
        self._directions: dict[str, dict[str, str]] = {}
        self._scores: dict[str, str] = {}
        self._comparisons = sweep.comparisons.to_pylist()
        for row in sweep.runs.select(["condition", "folder", "score"]).to_pylist():
            if row["score"] and (name := row["condition"]) not in self._scores:
                with suppress(InputError):  # the run's folder was removed
                    folder = sweep.folder / row["folder"]
                    self._directions[name] = read_description(folder)["objectives"]
                    self.settings[name] = dict(leaves(read_json(folder / "settings.json") | {"seed": None}))
                    self._scores[name] = row["score"]

    def measure(self, condition: str, metric: str) -> Measure:
        directions = self._directions.get(condition, {})
        if metric.startswith("hypervolume_ratio"):
            return Measure(metric, "max")
        if metric.startswith(("test.", "validation.")) and metric.endswith(".mean") and directions:
            score = self._scores[condition]
            if not metric.endswith(".champion_minus.mean"):
                return Measure(f"{score} of {short(metric)}", directions[score])
        objective = metric.partition(".objectives.")[2] or metric.partition("front_best.")[2]
        return Measure(metric, directions.get(objective))

    def of_objective(self, condition: str, objective: str) -> Measure:
        return Measure(objective, self._directions.get(condition, {}).get(objective))

    def alike(self, metric: str, rows: list[Row]) -> dict[Measure, list[Row]]:
        """A metric's rows of the summary, by what it measures in each: tiles are never beside an error."""
        groups: dict[Measure, list[Row]] = {}
        for row in rows:
            if row["metric"] == metric and row["mean"] is not None:
                groups.setdefault(self.measure(row["condition"], metric), []).append(row)
        return groups

    def verdict(self, comparison: Row) -> str:
        if not _is_clear(comparison):
            return "no clear difference"
        a, b = (self.measure(comparison[side], comparison[f"metric_{side}"]) for side in "ab")
        is_higher = comparison["rank_biserial"] > 0
        if not a.direction or a.direction != b.direction:
            return "A is higher" if is_higher else "B is higher"
        return "A is better" if is_higher == (a.direction == "max") else "B is better"

    def conclusion(self, measure: Measure, rows: list[Row]) -> Iterator[str]:
        first, *others = ranked(measure, rows)
        name, metric = first["condition"], first["metric"]
        mean = f"{figure(first['mean'])} over {first['n']:,} run{'s' * (first['n'] != 1)}"
        which = "a" if not others else "the best" if measure.direction else "the highest"
        yield f"{measure}: “{name}” has {which} mean{', ' if others else ' of '}{mean}."
        tests: dict[str, list[str]] = {}
        for other in (row["condition"] for row in others):
            for row in self._comparisons:
                if {row["a"], row["b"]} == {name, other} and row["metric_a"] == row["metric_b"] == metric:
                    is_ahead = self.verdict(row).startswith("A" if row["a"] == name else "B")
                    tests.setdefault("clearly" if is_ahead else "not clearly", []).append(other)
                    break
        for how, names in tests.items():
            more = f" and {len(names) - 5:,} more" * (len(names) > 5)
            yield f"It is {how} ahead of {', '.join(f'“{one}”' for one in names[:5])}{more}."


def ranked(measure: Measure, rows: list[Row]) -> list[Row]:
    """The best first or, where neither way is better, the highest."""
    return sorted(rows, key=lambda row: row["mean"], reverse=measure.direction != "min")


def _is_clear(comparison: Row) -> bool:
    return comparison["p_holm"] is not None and comparison["p_holm"] < LEVEL
