"""Runs beside a `rules.py` and an `evaluators.py` of its own, inline and on Ray, and through the command."""

import subprocess
import sys
from pathlib import Path

import islands
import rules

SETTINGS = {"generations": 5, "migration.mode": "lagged", "evaluators.count": 1, "report": False}

runs = [islands.run(SETTINGS, environment=rules.Mine, inline=inline) for inline in (True, False)]
changes = [f"--set={key}={value}" for key, value in SETTINGS.items()]
Path("mine.yaml").write_text("problem: {name: 'rules:Mine'}")
subprocess.run(
    [Path(sys.executable).with_name("islands"), "run", "mine.yaml", *changes, "--out=named"], check=True
)
summaries = [run.summary for run in (*runs, islands.load("named"))]
assert len({summary["digest"] for summary in summaries}) == 1
for summary in summaries:
    assert summary["test"]["rules"]["mean"] > summary["test"]["random"]["mean"]
    assert summary["test"]["champion"]["mean"] > 60
    assert not any("compile" in note for note in summary["notes"]), summary["notes"]
