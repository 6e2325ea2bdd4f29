import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from islands.cli.table import app
from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.read import read_table

TABLES = Path(__file__).parents[5] / "shared/data/tables"
shared = pytest.mark.skipif(not TABLES.is_dir(), reason="needs ../shared")


def records(path, **dialect):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def values(table):
    return [tuple(row.values())[:4] for row in table.rows.to_pylist()]


@shared
def test_pikater():
    path = TABLES / "pikater-2011-results.csv"
    assert values(read_table(path)) == [
        (row["dataset"], row["agentType"], float(row["rootMeanSquaredError"]), int(row["duration"]) / 1000)
        for row in records(path)
        if row["errorRate"] != "2.14748365E9"
    ]
    summary = json.loads(CliRunner().invoke(app, ["check", str(path), "--json"]).stdout)
    assert (summary["rows"], summary["failed_rows"], len(summary["datasets"])) == (5862, 652, 11)
    assert "652: failure marker" in CliRunner().invoke(app, ["check", str(path)]).stdout


@shared
def test_weka():
    path = TABLES / "weka-experimenter.csv"
    expected = records(path, quotechar="'")
    for table in map(read_table, (path, path.with_suffix(".arff"))):
        assert table.models == ["MultilayerPerceptron", "NaiveBayes", "RBFNetwork"]
        for column, theirs in (("error", "Root_mean_squared_error"), ("time", "Elapsed_Time_training")):
            assert table.rows[column].to_pylist() == pytest.approx(
                [float(row[theirs]) for row in expected], abs=1e-6
            )
    rates = [float(row["Number_incorrect"]) / float(row["Number_of_testing_instances"]) for row in expected]
    for columns in ("error=Percent_incorrect", {"accuracy": "Percent_correct"}):
        assert read_table(path, columns).rows["error"].to_pylist() == pytest.approx(rates)


@shared
def test_scikit_learn():
    folder = TABLES / "sklearn-cv_results"
    table = read_table(folder)
    assert (table.datasets, table.failed_rows) == (["iris", "wdbc", "wine"], 3)
    assert table.models == ["GaussianNB", "MLPClassifier", "SVC"]
    expected = []
    for file in sorted(folder.iterdir()):
        scores = [row["mean_test_score"] for row in records(file)]
        worst = min(float(score) for score in scores if score)
        expected += [1 - float(score or worst) for score in scores]
    assert table.rows["error"].to_pylist() == pytest.approx(expected)
    assert values(read_table(folder / "iris.csv")) == values(table)[:9]


@shared
def test_aslib():
    folder = TABLES / "aslib-CSP-Minizinc-Obj-2016"
    for source in (folder, *folder.iterdir()):
        table = read_table(source)
        assert (len(table.rows), table.failed_rows, len(table.models)) == (2200, 378, 22)
        assert {("25_04", "iZplus-free", 0.9, 0.603), ("handball3", "Mistral-free", 1, 1200)} < {
            *values(table)
        }
        assert len(table.datasets) == 100


def test_scikit_learn_losses_and_error_score(tmp_path):
    header = "mean_fit_time,mean_score_time,params,mean_test_score\n"
    (tmp_path / "a.csv").write_text(header + "1,0.1,k=1,-2.5\n2,0.1,k=2,-1.0\n3,0.0,k=0,0.0\n")
    table = read_table(tmp_path)
    assert values(table) == [("a", "k=1", 2.5, 1), ("a", "k=2", 1, 2), ("a", "k=0", 2.5, 3)]
    assert table.failed_rows == 1
    (tmp_path / "b.csv").write_text(header + "1,0.1,k=1,0.9\n")
    with pytest.raises(InputError, match="measure different things"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("measures", "maximize", "kinds", "errors"),
    [
        ("[gain, wall]", "[true, false]", "[solution_quality, runtime]", [0, 30, 0, 30]),
        ("[gain, wall]", "[false, false]", "[solution_quality, runtime]", [50, 20, 7, 90]),
        ("wall", "false", "runtime", [1 / 9, 2 / 9, 3 / 9, 1]),
    ],
)
def test_aslib_takes_the_direction_from_its_description(tmp_path, measures, maximize, kinds, errors):
    names = ("instance_id", "algorithm", "gain", "wall", "runstatus")
    header = "".join(f"@attribute {name} string\n" for name in names)
    runs = tmp_path / "algorithm_runs.arff"
    runs.write_text(header + "@data\ni,a,50,1,ok\ni,b,20,2,ok\nj,a,7,3,ok\nj,b,90,9,memout\n")
    with pytest.raises(InputError, match=r"needs its description\.txt"):
        read_table(runs)
    description = f"performance_measures: {measures}\nmaximize: {maximize}\nperformance_type: {kinds}\n"
    (tmp_path / "description.txt").write_text(description)
    table = read_table(tmp_path)
    assert (table.rows["error"].to_pylist(), table.rows["time"].to_pylist()) == (errors, [1, 2, 3, 9])


def test_aslib_without_times(tmp_path):
    names = ("instance_id", "repetition", "algorithm", "predictive_accuracy", "runstatus")
    header = "".join(f"@ATTRIBUTE {name} STRING\n" for name in names)
    (tmp_path / "algorithm_runs.arff").write_text(
        header + "@DATA\n3,1,2_weka.A,0.75,ok\n3,1,7_weka.B,0.5,ok\n"
    )
    (tmp_path / "description.txt").write_text(
        "algorithm_cutoff_time: 0\nmaximize:\n- true\nperformance_measures:\n- predictive_accuracy\n"
        "performance_type:\n- solution_quality\n"
    )
    assert values(read_table(tmp_path)) == [("3", "2_weka.A", 0.25, 0), ("3", "7_weka.B", 0.5, 0)]


def written(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.mark.parametrize("name", ["mean_test_neg_log_loss", "mean_test_max_error", "neg_mean_squared_error"])
@pytest.mark.parametrize("role", ["accuracy", "error"])
def test_a_negated_loss_is_read_under_either_role(tmp_path, name, role):
    for time in ("mean_fit_time", "time"):
        header = ["dataset", "model", time, name, "mean_test_f1"]
        path = written(tmp_path / "t.csv", header, ["a", "m", 1, -0.4, 0.9], ["a", "n", 1, -2, 0.8])
        assert read_table(path, {role: name}).rows["error"].to_pylist() == [0.4, 2]


def test_rounds_of_halving_are_kept_apart(tmp_path):
    header = ["iter", "n_resources", "mean_fit_time", "param_clf", "mean_test_score"]
    path = written(tmp_path / "h.csv", header, [0, 60, 1, "SVC()", 0.5], [1, 240, 4, "SVC()", 0.75])
    assert values(read_table(path)) == [
        ("h (n_resources=60)", "SVC", 0.5, 1),
        ("h (n_resources=240)", "SVC", 0.25, 4),
    ]


def test_a_wrapper_is_named_with_what_it_wraps(tmp_path):
    trees, rules = "weka.classifiers.trees", "weka.classifiers.rules"
    schemes = {
        "Filtered(J48)": f'-F "weka.filters.AllFilter " -W {trees}.J48 -- -C 0.25 -M 2',
        "Filtered(ZeroR)": f"-W {rules}.ZeroR",
        "Vote(J48, OneR)": f'-B "{trees}.J48 -C 0.1" -B "{rules}.OneR -B 6"',
        "SMO": '-W 1 -K "weka.classifiers.functions.supportVector.PolyKernel -E 1"',
    }
    header = ["Key_Dataset", "Key_Scheme", "Key_Scheme_options", "Percent_correct", "Elapsed_Time_training"]
    rows = [["d", f"weka.meta.{name.partition('(')[0]}", options, 50, 1] for name, options in schemes.items()]
    assert read_table(written(tmp_path / "w.csv", header, *rows)).rows["model"].to_pylist() == list(schemes)

    grid = {
        "Bagging(SVC)": ["Bagging(estimator=SVC(C=2))", ""],
        "Bagging(Ridge)": ["Bagging()", "Ridge(alpha=2)"],
        "SVC": ["SVC(random_state=RandomState(MT19937) at 0x7F)", ""],
    }
    header = ["param_clf", "param_clf__estimator", "mean_fit_time", "mean_test_score"]
    path = written(tmp_path / "s.csv", header, *([*cells, 1, 0.5] for cells in grid.values()))
    assert read_table(path).rows["model"].to_pylist() == list(grid)


def test_a_pair_of_matrices(tmp_path):
    tree, near = (
        f"{{'algorithm': '{name}', 'hyperparameters': {{'a': 1, 'b': 2}}}}" for name in ("DT", "KNN")
    )
    errors = written(
        tmp_path / "error_matrix.csv", ["", tree, near], [3, 0.1, 0.2], [8, "", 0.4], [9, 0.3, ""]
    )
    assert values(read_table(errors))[:2] == [("3", tree, 0.1, 0), ("3", near, 0.2, 0)]
    rows = [["", near.lower(), tree], ["00008", 4, 3], ["00003", 2, 1], ["00009", "", 5], ["00011", 6, 7]]
    times = written(tmp_path / "runtime_matrix.csv", *rows)
    written(tmp_path / "dataset_sizes.csv", [3, 100, 4], [8, 200, 5])
    for source in (tmp_path, errors, times):
        table = read_table(source)
        assert values(table) == [
            *[("3", tree, 0.1, 1), ("3", near, 0.2, 2)],
            *[("8", tree, 0.4, 3), ("8", near, 0.4, 4), ("9", tree, 0.3, 5)],
        ]
        assert table.failed_rows == 1
        assert "'11'" in table.notes[-1]
    for row, message in (
        (["00003", 1, 1], "line 5: .* of its own"),
        (["00009", "slow", 1], "line 5: 'slow'"),
    ):
        written(times, *rows[:3], rows[4], row)
        with pytest.raises(InputError, match=rf"runtime_matrix\.csv, {message}"):
            read_table(tmp_path)
