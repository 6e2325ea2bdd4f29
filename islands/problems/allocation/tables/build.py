"""Building a result table by training models on data sets."""

import importlib.util
import json
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from islands.evaluators.errors import InputError, RunError
from islands.problems.allocation.tables.datasets import Dataset, read_dataset
from islands.problems.allocation.tables.journal import Journal, sole_builder
from islands.problems.allocation.tables.sheet import listing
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

Batch = tuple[Dataset, str, range]
Results = Generator[tuple[int, list[dict[str, Any]]], None, None]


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
        (one, model, range(start, min(start + _BATCH, samples)))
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
        results = _on_ray(todo, folds, seed, session) if session and todo else _inline(todo, folds, seed)
        with closing(results):
            for number, rows in results:
                journal.add(number, rows)
                done += len(rows)
                progress(done, total)
        table = pa.Table.from_pylist([row for rows in journal.batches.values() for row in rows], _SCHEMA)
        table = table.sort_by([(name, "ascending") for name in ("dataset", "model", "sample")])
        about = {"method": _METHOD.format(folds=folds), "plan": json.dumps(plan), "credits": credits}
        table = table.replace_schema_metadata({f"islands.{k}": text for k, text in about.items() if text})
        _write(table, out)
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


def _inline(todo: dict[int, Batch], folds: int, seed: int) -> Results:
    from islands.problems.allocation.tables.models import measure

    for number, batch in todo.items():
        yield number, measure(*batch, folds, seed)


def _on_ray(todo: dict[int, Batch], folds: int, seed: int, session: Any) -> Results:
    from islands.problems.allocation.tables.models import measure

    with session:
        import ray

        if not ray.cluster_resources().get("CPU"):
            raise RunError("the Ray cluster has no CPUs to train on; add workers, then run this again")
        task = ray.remote(num_cpus=1)(measure)
        stored = {name: ray.put(one) for name, one in {one.name: one for one, _, _ in todo.values()}.items()}
        waiting = iter(todo.items())
        running: dict[Any, int] = {}
        while True:
            room = 4 * int(ray.cluster_resources().get("CPU", 1)) - len(running)
            for number, (one, model, samples) in islice(waiting, max(0, room)):
                running[task.remote(stored[one.name], model, samples, folds, seed)] = number
            if not running:
                return
            (ready,), _ = ray.wait(list(running))
            try:
                rows = ray.get(ready)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise RunError(f"a training task failed ({cause}); run this again to go on") from None
            yield running.pop(ready), rows


def _write(table: pa.Table, out: Path) -> None:
    """The table appears whole or not at all."""
    draft = Path(f"{out}.writing")
    with draft.open("wb") as file:
        if out.suffix.lower() == ".parquet":
            pq.write_table(table, file, compression="zstd", compression_level=19)
        else:
            delimiter = "\t" if out.suffix.lower() == ".tsv" else ","
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(delimiter=delimiter))
        file.flush()
        os.fsync(file.fileno())
    try:
        _refuse_finished(out)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
