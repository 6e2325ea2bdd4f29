"""Building a result table by training models on data sets."""

import importlib.util
import json
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from islands.evaluators.errors import InputError, RunError
from islands.problems.allocation.tables.datasets import Dataset, read_dataset
from islands.problems.allocation.tables.files import as_bytes
from islands.problems.allocation.tables.journal import Journal, sole_builder
from islands.problems.allocation.tables.raw import listing
from islands.storage.files import write_atomically
from islands.storage.places import local_path

MAX_SAMPLES = 100_000
_BATCH = 10  # samples in a task: enough to hide its overhead, few enough that a stop loses little
_SCHEMA = pa.schema(
    {
        "dataset": pa.string(),
        "model": pa.string(),
        "sample": pa.int32(),
        "error_rate": pa.float64(),
        "rmse": pa.float64(),
        "cpu_seconds": pa.float64(),
        "status": pa.string(),
        "parameters": pa.string(),
    }
)
_METHOD = (
    "Each row is one model with randomly drawn parameters, trained with scikit-learn and scored by "
    "stratified {folds}-fold cross-validation on a split of its own. error_rate and rmse (of the class "
    "probabilities, over all rows and classes) are of the held-out predictions. cpu_seconds is the mean "
    "CPU time to train on one fold, with one thread."
)

Batch = tuple[Dataset, str, range, int, int]  # the arguments of `models.measure`
Result = tuple[int, list[dict[str, Any]]]  # a batch's number and rows


def build_table(
    datasets: Sequence[str | Path],
    out: str | Path,
    *,
    samples: int = 100,
    folds: int = 3,
    seed: int = 0,
    targets: Sequence[str] = (),
    credits: str = "",
    session: AbstractContextManager[None] | None = None,
    say: Callable[[str], None] = lambda text: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pa.Table:
    """Measure `samples` parameter settings of each model on each data set, and write the table to `out`.

    Each of `targets` is COLUMN, the class column of every data set, or DATASET=COLUMN.
    Training is on the Ray that `session` gives, or else in this process.
    """
    out = local_path(out, writing=True)
    _check(out, samples, folds, seed)
    data = _read_all([local_path(path) for path in datasets], targets, folds)
    for one in data:
        say(one.describe())

    from islands.problems.allocation.tables.models import SPACES

    plan = {
        "datasets": {one.name: one.digest for one in data},
        "samples": samples,
        "folds": folds,
        "seed": seed,
        "parameters": SPACES,
        "scikit-learn": version("scikit-learn"),
    }
    # Every pair advances together, so that a change in the machine's load does not favour one of them.
    batches = [
        (one, model, range(start, min(start + _BATCH, samples)), folds, seed)
        for start in range(0, samples, _BATCH)
        for one in data
        for model in SPACES
    ]
    with sole_builder(out):
        _refuse_finished(out)
        journal = Journal(Path(f"{out}.partial"), plan)
        todo = {number: batch for number, batch in enumerate(batches) if number not in journal.batches}
        done, total = sum(map(len, journal.batches.values())), samples * len(data) * len(SPACES)
        if done:
            say(f"Going on from {done:,} of {total:,} rows.")
        progress(done, total)
        results = _on_ray(todo, session) if session and todo else (_measured(*item) for item in todo.items())
        with closing(results):
            for number, rows in results:
                journal.add(number, rows)
                done += len(rows)
                progress(done, total)
        table = pa.Table.from_pylist([row for rows in journal.batches.values() for row in rows], _SCHEMA)
        table = table.sort_by([(name, "ascending") for name in ("dataset", "model", "sample")])
        about = {"method": _METHOD.format(folds=folds), "plan": json.dumps(plan), "credits": credits}
        table = table.replace_schema_metadata({f"islands.{k}": text for k, text in about.items() if text})
        _refuse_finished(out)
        write_atomically(out, as_bytes(table, out.suffix.lower()))
        journal.path.unlink()
    return table


def _check(out: Path, samples: int, folds: int, seed: int) -> None:
    if out.suffix.lower() not in (".parquet", ".csv", ".tsv"):
        raise InputError(f"--out {out}: the name must end in .parquet, .csv or .tsv")
    _refuse_finished(out)
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"--samples {samples}: must be between 1 and {MAX_SAMPLES:,}")
    if folds < 2:
        raise InputError(f"--folds {folds}: must be 2 or more")
    if seed < 0:
        raise InputError(f"--seed {seed}: must be 0 or more")
    if importlib.util.find_spec("sklearn") is None:
        raise InputError("building a table needs the tables extra: pip install scikit-learn")


def _refuse_finished(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} exists already, and is never overwritten; choose another --out")


def _read_all(paths: list[Path], targets: Sequence[str], folds: int) -> list[Dataset]:
    names = [path.stem for path in paths]
    if not paths:
        raise InputError("name at least one data set")
    chosen = {name: column for name, _, column in (target.rpartition("=") for target in targets)}
    if len(chosen) < len(targets):
        raise InputError("--target is given twice for the same data set; use --target DATASET=COLUMN")
    if unknown := chosen.keys() - {"", *names}:
        raise InputError(f"--target: {listing(sorted(unknown))} is not among the data sets {listing(names)}")
    data: dict[str, Dataset] = {}
    for path in paths:
        if path.stem.casefold() in data:
            raise InputError(f"{path}: another data set is named {path.stem!r} too; rename one")
        if path.stem.startswith(("=", "+", "-", "@")):
            raise InputError(f"{path}: a spreadsheet would take this name for a formula; rename the file")
        one = data[path.stem.casefold()] = read_dataset(path, chosen.get(path.stem, chosen.get("")))
        if len(one.labels) < folds:
            raise InputError(f"{path}: {len(one.labels)} rows are too few for --folds {folds}")
    return sorted(data.values(), key=lambda one: one.name)


def _measured(number: int, batch: Batch) -> Result:
    from islands.problems.allocation.tables.models import measure

    return number, measure(*batch)


def _on_ray(todo: dict[int, Batch], session: Any) -> Generator[Result, None, None]:
    with session:
        import ray

        if not (cpus := int(ray.cluster_resources().get("CPU", 0))):
            raise RunError("the Ray cluster has no CPUs to train on; add workers, then run this again")
        stored = {name: ray.put(one) for name, one in {one.name: one for one, *_ in todo.values()}.items()}
        items = ((number, stored[one.name], rest) for number, (one, *rest) in todo.items())
        task = ray.remote(lambda item: _measured(item[0], (ray.get(item[1]), *item[2])))
        try:
            yield from ray.util.map_unordered(task, items, backpressure_size=max(100, 4 * cpus), chunk_size=1)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise RunError(f"a training task failed ({cause}); run this again to go on") from None
