import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from islands.problems.allocation.tables.read import read_table

# Data set, model, error, time and status; then the error that each row must get, or None to be left out.
RUNS = [
    ("a", "m", 0.125, 1, "ok", 0.125),
    ("a", "n", 0.25, 2, "ok", 0.25),
    ("a", "n", None, 50, "timeout", 0.25),
    ("a", "m", 0, 3, "crash", 0.25),
    ("a", "m", None, None, "crash", None),
    ("a", "m", None, 0, "crash", None),
    ("b", "m", 0.5, 1, "ok", 0.5),
    ("c", "m", None, 50, "timeout", 0.5),  # nothing solved it
    ("d", "m", 0, 1, "ok", 0),
    ("d", "n", None, 1, "memout", 0.5),  # it must not tie with the best
]
HEADERS = {
    "plain": "dataset model error time status",
    "weka": "Key_Dataset Key_Scheme Root_mean_squared_error Elapsed_Time_training",
    "scikit-learn": "dataset model mean_test_neg_log_loss mean_fit_time",
    "aslib": "instance_id algorithm obj runtime runstatus",
}
DESCRIPTION = """performance_measures: [obj, runtime]
maximize: [no, no]
performance_type: [solution_quality, runtime]
"""


def write(path, names, rows):
    if path.suffix == ".parquet":
        return pq.write_table(
            pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows]), path
        )
    arff = path.suffix == ".arff"
    head = [*(f"@attribute {name} string" for name in names), "@data"] if arff else [",".join(names)]
    lines = [",".join("?" * arff if cell is None else str(cell) for cell in row) for row in rows]
    return path.write_text("\n".join(head + lines))


@pytest.mark.parametrize("suffix", ["csv", "arff", "parquet"])
@pytest.mark.parametrize("format", HEADERS)
def test_a_failed_run_costs_its_time_and_the_worst_error(tmp_path, format, suffix):
    names, rows = HEADERS[format].split(), [run[:5] for run in RUNS]
    if len(names) == 4:  # no status: a failed run has no result
        sign = -1 if format == "scikit-learn" else 1
        rows = [(*row[:2], sign * row[2] if row[4] == "ok" else None, row[3]) for row in rows]
    write(tmp_path / f"t.{suffix}", names, rows)
    (tmp_path / "description.txt").write_text(DESCRIPTION)
    table = read_table(tmp_path / f"t.{suffix}")
    assert [tuple(row.values()) for row in table.rows.to_pylist()] == [
        (*run[:2], run[5], run[3]) for run in RUNS if run[5] is not None
    ]
    summary = table.summary()
    assert [summary[name] for name in ("format", "rows", "failed_rows", "charged_rows")] == [format, 8, 6, 4]


def test_the_worst_error_may_be_in_another_file(tmp_path):
    for model in "mn":
        write(
            tmp_path / f"{model}.csv", HEADERS["plain"].split(), [run[:5] for run in RUNS if run[1] == model]
        )
    expected = [run[5] for run in sorted(RUNS, key=lambda run: run[1]) if run[5] is not None]
    assert read_table(tmp_path).rows["error"].to_pylist() == expected


def test_the_time_of_a_time_out(tmp_path):
    rows = [("a", "m", 0, 1, "ok"), *(("a", "n", 1, time, "timeout") for time in (None, "inf", 999))]
    write(tmp_path / "algorithm_runs.arff", HEADERS["aslib"].split(), rows)
    for cutoff, times in (("'?'", [1, 999]), (60, [1, 60, 60, 999])):
        (tmp_path / "description.txt").write_text(f"{DESCRIPTION}algorithm_cutoff_time: {cutoff}")
        assert read_table(tmp_path).rows["time"].to_pylist() == times


def test_a_run_that_goes_on_has_no_time_yet():
    time = pa.array([1000, 2000, 3000], pa.duration("ms"))
    runs = {
        "dataset": ["a"] * 3,
        "model": ["m"] * 3,
        "error": pa.array(["0.5", "", "oops"]).dictionary_encode(),
    }
    table = read_table(pa.table(runs | {"time": time, "status": ["ok", "running", "killed"]}))
    assert table.rows["time"].to_pylist() == [1, 3]
