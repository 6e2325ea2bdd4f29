import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from typer.testing import CliRunner

from islands.cli.table import app
from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.build import build_table
from islands.problems.allocation.tables.datasets import read_dataset
from islands.problems.allocation.tables.models import cross_validate, deal_folds, measure
from islands.problems.allocation.tables.read import DEFAULT_TABLE, read_table

DATASETS = Path(__file__).parents[5] / "shared/data/datasets"


@pytest.fixture
def blobs(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"{i},{rng.normal(i // 20 * 3):.4f},{rng.normal():.4f},{'abc'[i // 20]}\n" for i in range(60)]
    path = tmp_path / "blobs.csv"
    path.write_text("id,x,y,kind\n" + "".join(rows))
    return path


def untimed(table):
    return table.drop_columns("cpu_seconds").to_pylist()


def test_scores_agree_with_scikit_learns_cross_validation(blobs):
    data = read_dataset(blobs)
    fold = deal_folds(data.labels, 4, np.random.default_rng(0))
    assert all(np.bincount(data.labels[fold == i]).tolist() == [5, 5, 5] for i in range(4))
    ours = cross_validate(data, "NaiveBayes", {"smoothing": 1, "bins": 0, "variance_floor": 1e-9}, fold, 0)
    theirs = cross_val_predict(
        GaussianNB(), data.numeric, data.labels, cv=PredefinedSplit(fold), method="predict_proba"
    )
    squares = [
        (p - (c == label)) ** 2
        for row, label in zip(theirs, data.labels, strict=True)
        for c, p in enumerate(row)
    ]
    assert ours["error_rate"] == np.mean(theirs.argmax(axis=1) != data.labels) > 0
    assert ours["rmse"] == pytest.approx(np.mean(squares) ** 0.5)


def test_every_model_learns_what_can_be_learned_and_no_more(blobs, tmp_path):
    rng = np.random.default_rng(1)
    noise = tmp_path / "noise.csv"
    noise.write_text("x,z,c\n" + "".join(f"{rng.random()},v{i % 30},{rng.integers(2)}\n" for i in range(120)))
    table = build_table([blobs, noise], tmp_path / "t.csv", samples=4)
    for pair in table.group_by(["dataset", "model"]).aggregate([("error_rate", "min")]).to_pylist():
        assert pair["error_rate_min"] < 0.25 if pair["dataset"] == "blobs" else pair["error_rate_min"] > 0.35
    assert read_table(tmp_path / "t.csv").rows["error"].to_pylist() == table["rmse"].to_pylist()


def test_a_stopped_build_goes_on_and_a_finished_one_stays(blobs, tmp_path):
    out, settings = tmp_path / "out/t.parquet", {"samples": 2}

    def stop(done, total):
        if done:
            with pytest.raises(InputError, match="in use by another process"):
                build_table([blobs], out, **settings)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_table([blobs], out, progress=stop, **settings)
    assert not out.exists()
    with Path(f"{out}.partial").open("a") as journal:
        journal.write('{"batch": 1, "ro')
    with pytest.raises(InputError, match="had other seed"):
        build_table([blobs], out, seed=1, **settings)

    seen = []
    table = build_table([blobs], out, progress=lambda done, total: seen.append(done), **settings)
    assert seen == [2, 4, 6]
    assert untimed(table) == untimed(build_table([blobs], tmp_path / "whole.parquet", **settings))
    finished = out.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        build_table([blobs], out, **settings)
    assert out.read_bytes() == finished
    assert list(out.parent.iterdir()) == [out]


def test_ray_measures_what_one_process_does(blobs, tmp_path):
    for name, flags in (("ray", []), ("inline", ["--inline"])):
        out = str(tmp_path / f"{name}.parquet")
        result = CliRunner().invoke(app, ["build", str(blobs), "--out", out, "--samples", "2", *flags])
        assert result.exit_code == 0, result.exception
    on_ray, inline = (read_table(tmp_path / f"{name}.parquet").rows for name in ("ray", "inline"))
    assert len(on_ray) == 6
    assert on_ray.drop_columns("time") == inline.drop_columns("time")


def test_a_messy_data_set_reads_as_the_clean_one(blobs):
    clean = read_dataset(blobs)
    assert (clean.target, clean.ignored, clean.numeric.shape) == ("kind", ("id",), (60, 2))
    european = blobs.read_text().replace(",", ";").replace(".", ",").replace(";a\n", ";A\n\n", 3)
    blobs.write_text("\ufeffMy data, 2024\n" + european + "60;1;1;?\n", encoding="utf-8")
    assert read_dataset(blobs).digest == clean.digest


def test_the_class_column(blobs):
    rows = [line.split(",") for line in blobs.read_text().splitlines()]
    digest = read_dataset(blobs).digest
    blobs.write_text("".join(f"{kind},{x},{y}\n" for _, x, y, kind in rows))
    with pytest.raises(InputError, match=r"class column 'y'.*--target"):
        read_dataset(blobs)
    assert read_dataset(blobs, "Kind").digest == digest
    blobs.write_text(blobs.read_text().replace("kind", "Class"))
    assert read_dataset(blobs).digest == digest
    blobs.write_text("".join(",".join(row) + "\n" for row in rows[1:]))
    with pytest.raises(InputError, match="looks like a row of data"):
        read_dataset(blobs)


@pytest.mark.skipif(not DATASETS.is_dir(), reason="needs ../shared")
def test_lung_cancer_with_its_class_first():
    first, last = (read_dataset(DATASETS / f"lung-cancer{end}.arff") for end in (".class-first", ""))
    assert (first.classes, first.nominal.shape) == (3, (32, 56))
    assert first.digest == last.digest


@pytest.mark.skipif(not DATASETS.is_dir(), reason="needs ../shared")
def test_the_shipped_rows_can_be_measured_again():
    plan = json.loads(read_table().metadata["plan"])
    # Only naive Bayes: the networks' optimisers magnify differences between processors.
    rows = pq.read_table(DEFAULT_TABLE, filters=[("model", "=", "NaiveBayes"), ("sample", "=", 599)])
    assert len(rows) == 6
    for row in rows.to_pylist():
        data = read_dataset(DATASETS / f"{row['dataset']}.arff")
        assert data.digest == plan["datasets"][data.name]
        (again,) = measure(data, row["model"], range(599, 600), plan["folds"], plan["seed"])
        assert again["rmse"] == pytest.approx(row["rmse"], abs=1e-5)
