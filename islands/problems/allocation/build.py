"""From the keys and a result table to simulations on its training and test rows."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.evaluators.rng import generator
from islands.problems.allocation.outcomes import Outcomes
from islands.problems.allocation.problem import AllocationProblem
from islands.problems.allocation.settings import AllocationSettings
from islands.problems.allocation.simulation import Allocation, Rules
from islands.problems.allocation.tables.copies import COPY, as_copy
from islands.problems.allocation.tables.raw import listing
from islands.problems.allocation.tables.read import read_table
from islands.problems.allocation.tables.result import ResultTable
from islands.problems.problem import InputFile

SLOWEST_TICKS = 1500  # the paper's
MAX_TICKS = 1_000_000
MAX_STATE = 200_000  # numbers of one kind that each running simulation holds
MAX_PAIRS = 10_000_000


def build_problem(settings: AllocationSettings) -> AllocationProblem:
    table = read_table(settings.table, settings.columns)
    models = _chosen("models", settings.models, table.models) or table.models
    datasets = _chosen("datasets", settings.datasets, table.datasets) or table.datasets
    held_out = _chosen("test_datasets", settings.test_datasets, datasets)
    workers = _workers(settings, models)
    _check_size(settings, len(datasets), len(models), len(workers))
    rows, tick = _outcomes(table, datasets, models, settings.tick)
    notes = [*table.notes, f"A tick is {tick:.3g} s."]
    if table.charged_rows:
        notes.append(f"{table.charged_rows:,} failed runs cost their time and the worst error.")
    if untimed := table.failed_rows - table.charged_rows:
        notes.append(f"{untimed:,} failed rows of the table are left out, as their time is unknown.")
    if lacking := [datasets[at] for at in np.flatnonzero(~rows.counts.any(axis=1))]:
        notes.append(f"No task is drawn from {listing(lacking)}: the chosen models have no rows there.")

    training, test, unseen = _split(rows, [datasets.index(name) for name in held_out], settings)
    if not unseen:
        notes.append("The test is not of unseen rows: its new simulations draw rows that were trained on.")
    elif new := [datasets[at] for at in np.setdiff1d(test.datasets, training.datasets)]:
        notes.append(
            f"{len(new):,} of {len(rows.datasets):,} data sets are held out whole for the test "
            f"({listing(new, 5)}). Of them, a model expects its mean over the others."
        )

    shared = {"tasks", "attributes", "log_time", "buffer", "offers", "error_floor", "error_weight"}
    only_times = table.unmeasured == "error"
    rules = Rules(
        workers,
        own_memory=settings.memory == "own",
        tick_error=tick / (pc.max(table.rows["time"]).as_py() or tick) if only_times else 0.0,
        **settings.model_dump(include=shared),
    )
    return AllocationProblem(
        Allocation(rules, training, training),
        {"table": InputFile(_digest(table, settings), COPY, partial(as_copy, table))},
        unshaped={"error": "time"} if only_times else {},
        testing=Allocation(rules, test, training),
        table_digest=table.digest,
        names=(datasets, models),
        notes=notes,
        front_episodes=settings.front_episodes,
        unseen=unseen,
    )


def _split(rows: Outcomes, held_out: list[int], keys: AllocationSettings) -> tuple[Outcomes, Outcomes, bool]:
    """The training rows, the test rows, and whether they have none in common."""
    if held_out:
        training, test = rows.split_datasets(held_out)
        if not (len(training.pair) and len(test.pair)):
            raise InputError("problem.test_datasets must leave rows for training, and hold some out")
        return training, test, True
    if keys.test_share:
        split = rows.split if keys.lone_rows == "apart" else rows.split_rows
        training, test = split(keys.test_share, generator(keys.split_seed))
        if len(test.pair):
            return training, test, len(training.pair) + len(test.pair) == len(rows.pair)
    return rows, rows, False


def _digest(table: ResultTable, settings: AllocationSettings) -> str:
    """It tells the two ways with lone rows apart, so that a sweep never averages runs of both."""
    lone = any(1 in models.values() for models in table.coverage.values())
    return table.digest + ("-apart" if lone and settings.lone_rows == "apart" else "")


def _chosen(key: str, names: list[str], known: list[str]) -> list[str]:
    if unknown := sorted(set(names) - set(known)):
        raise InputError(f"problem.{key}: {listing(unknown)} is not among {listing(known)}")
    return sorted(set(names))


def _workers(settings: AllocationSettings, models: list[str]) -> list[int]:
    """Each worker's model."""
    counts = settings.workers
    if isinstance(counts, int):
        counts = dict.fromkeys(models, counts)
    _chosen("workers", list(counts), models)
    return [at for at, name in enumerate(models) for _ in range(counts.get(name, 1))]


def _check_size(settings: AllocationSettings, datasets: int, models: int, workers: int) -> None:
    sizes = {
        "tasks times models": (settings.tasks * models, MAX_STATE),
        "workers times buffer": (workers * min(settings.buffer, settings.tasks), MAX_STATE),
        "workers times data sets": (workers * datasets, MAX_STATE if settings.memory == "own" else MAX_PAIRS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"problem: {what} is {size:,}, past the limit of {limit:,}")


def _outcomes(
    table: ResultTable, datasets: list[str], models: list[str], tick: float | None
) -> tuple[Outcomes, float]:
    dataset, model = (
        pc.index_in(table.rows[column], pa.array(names)).fill_null(-1).to_numpy()
        for column, names in (("dataset", datasets), ("model", models))
    )
    kept = (dataset >= 0) & (model >= 0)
    if not kept.any():
        raise InputError(f"{table.source} has no rows for problem.models on problem.datasets")
    error, time = (table.rows[column].to_numpy()[kept] for column in ("error", "time"))
    slowest = float(time.max())
    tick = tick or slowest / SLOWEST_TICKS or 1.0
    if slowest / tick > MAX_TICKS:
        raise InputError(f"problem.tick: the slowest row ({slowest:g} s) would take over {MAX_TICKS:,} ticks")
    ticks = np.maximum(1, np.ceil(time / tick - 1e-9))  # or 0.07 / 0.01 would be 8 ticks
    return Outcomes.of((len(datasets), len(models)), dataset[kept], model[kept], error, ticks), tick
