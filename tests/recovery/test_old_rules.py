"""Tuned rules of format 1 act and read as they did."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.results.checkpoint import Checkpoints, decode, encode

STORED = Path(__file__).parent / "format-1"
NAMES = ["rules-tuned", "rules-compact"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "gnp", tmp_path / "gnp")


@pytest.mark.parametrize("name", NAMES)
def test_they_score_as_before(folder, name):
    stored, again = islands.load(folder).summary, islands.evaluate(folder, name)["test"][name]
    assert again["objectives"] == stored["test"][name]["objectives"]
    assert again["size"] == stored["pool"][name.removeprefix("rules-")]


def test_they_are_shown_as_before(folder):
    """The text is what the version that wrote the run printed."""
    text = islands.show(folder, "rules-compact", limit=16)
    text += "\n\n" + islands.show(
        folder, "rules-tuned", observation="0,0,0,0,0,0,0,0", after="TL,MF", limit=8
    )
    assert text + "\n" == (STORED / "gnp-shown.txt").read_text()


def test_an_exported_policy_has_the_chances_that_the_stored_rows_give(folder):
    run, rng, space = islands.load(folder), np.random.default_rng(0), {}
    exec(islands.export(run, "rules-tuned"), space)
    rows = [row for row in run.tuned.to_pylist() if row["controller"] == "rules-tuned"]
    policy, last, earlier = space["Policy"](0), None, [-1, -1]
    for _ in range(40):
        seen = last if last and rng.random() < 0.4 else rng.integers(2, size=8).tolist()
        sums = np.zeros(4)
        for row in rows:
            if (
                all(row[f"if {name}"] in (None, one) for name, one in zip(run.spaces.own, seen, strict=True))
                and row["unchanged"] in (None, seen == last)
                and row["earlier"] == earlier[: len(row["earlier"])]
            ):
                sums[row["then"]] += row["strength"]
        assert policy.probabilities(seen) == pytest.approx(np.exp(sums) / np.exp(sums).sum())
        last, earlier = seen, [policy.act(seen), earlier[0]]


def test_a_finished_run_keeps_them_and_stores_them_anew(folder):
    before = islands.load(folder)
    after = islands.resume(folder, inline=True)
    assert "1 ago did" in after.tuned.column_names
    for name in NAMES:
        assert after.summary["test"][name]["objectives"] == before.summary["test"][name]["objectives"]
        assert sorted(islands.export(after, name, "csv").splitlines()) == sorted(
            islands.export(before, name, "csv").splitlines()
        )


def test_a_checkpoint_in_mid_tuning_begins_the_tuning_again(folder):
    last = Checkpoints(folder).files()[-1]
    state = decode(last.read_bytes())
    rounds, state.tuning = state.tuning["round"], state.tuning | {"round": 2, "unpruned": None}
    last.write_bytes(encode(state))
    run = islands.resume(folder, inline=True)
    assert len(run.tuning) == rounds and "2 ago if JF" in run.tuned.column_names
    assert all(run.summary["test"][name]["size"] for name in NAMES)
