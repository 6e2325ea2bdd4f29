"""The tables, from summaries and histories that are written by hand."""

import csv
import io

import numpy as np
import pyarrow as pa
from pytest import approx

from islands.sweeps import analysis, curves
from islands.views import typeset

METRIC = "test.champion.mean"


def compared(samples, compare=None, metrics=(), scores=None):
    samples = {name: own if METRIC in own else {METRIC: own} for name, own in samples.items()}
    description = analysis.with_full_names({"metrics": list(metrics), "compare": compare or {}}, samples)
    return analysis.compare(description, samples, scores or {}).to_pylist()


def test_runs_are_paired_by_seed_and_not_by_position():
    a = {seed: 10.0 * seed + 1 for seed in range(6)}
    b = {seed: 10.0 * seed for seed in (9, 5, 4, 3, 2, 1, 0)}
    (row,) = compared({"a": a, "b": b})
    assert (row["test"], row["n_a"], row["difference"], row["p"]) == ("signed-rank", 6, 1, 2 / 2**6)


def test_other_seeds_are_independent_and_a_shared_one_counts_once():
    (row,) = compared({"a": {0: 5.0, 1: 6.0, 2: 7.0, 3: 8.0}, "b": {3: 1.0, 4: 2.0, 5: 3.0}})
    assert (row["test"], row["n_a"], row["n_b"], row["a12"]) == ("rank-sum", 3, 3, 1)
    assert row["p"] == approx(2 / 20)


def test_holm_s_correction_stays_within_a_family():
    def level(value):
        return {seed: value + seed * value / 10 for seed in range(6)}

    samples = {"a": {METRIC: level(3), "test.when-idle.mean": level(9)}, "b": level(2), "c": level(1)}
    families = {
        "two": [[("a", None), ("b", None)], [("a", None), ("c", None)]],
        "one": [[("a", "when-idle"), ("b", "champion")]],
    }
    rows = compared(samples, families, ["champion"])
    assert [row["p_holm"] for row in rows] == [4 / 64, 4 / 64, 2 / 64]
    assert rows[2]["difference"] == approx(7 * 1.25)


def test_by_default_only_scores_of_one_kind_are_compared():
    rows = compared({name: {0: 1.0} for name in "abc"}, scores={"a": "tiles", "b": "error", "c": "tiles"})
    assert [(row["a"], row["b"], row["low"]) for row in rows] == [("a", "c", None)]


def test_a_curve_pools_the_islands_that_share_its_objective():
    history = {
        "island": [0, 0, 1, 1, 2, 2],
        "generation": [0, 1, 0, 1, 0, 1],
        "best": [5.0, 2.0, 4.0, 3.0, 0.0, 0.0],
        "mean": [8.0, 6.0, 6.0, 4.0, 0.0, 0.0],
        "agent_steps": [10, 20, 10, 20, 1, 2],
        "seconds": [1.0, 2.0, 1.5, 4.0, 0.1, 0.2],
    }
    series = curves._series(pa.table(history), np.array([True, True, False]), sign=1)
    expected = {
        "generation": [1, 2],
        "agent_steps": [21, 63],
        "seconds": [1.5, 4],
        "best": [4, 2],
        "mean": [7, 5],
    }
    assert {name: values.tolist() for name, values in series.items()} == expected


def test_names_stay_text_and_figures_are_rounded_to_their_interval():
    name = r"=1|*a*_<b> & 5% \input{x}"
    summary = analysis.summarise({name: {METRIC: {0: -1.0, 1: -1.1, 2: -1.23456}}})
    sheet = typeset.summary_sheet(summary, [METRIC])
    assert sheet.rows == [[name, "champion", "3", "-1.11", "-1.40 to -0.82", "-1.10"]]
    assert r"| =1\|\*a\*\_\<b\> \& 5% \\input{x} | champion | 3 |" in typeset.as_markdown(sheet)
    assert r"\& 5\% \textbackslash{}input\{x\} & champion & 3 & $-$1.11 &" in typeset.as_latex(sheet)
    (row,) = csv.DictReader(io.StringIO(typeset.as_csv(summary)))
    assert (row["condition"], float(row["min"])) == (f"'{name}", -1.23456)
