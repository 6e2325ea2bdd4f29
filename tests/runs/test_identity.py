"""Edits to the user's code, in a module, a script or a notebook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import islands
from islands.evolution.plan import make_plan
from islands.runs.identity import differences
from islands.settings.load import load_settings

TINY = {
    **{"generations": 2, "representation": "decision-tree", "islands.population": 8, "selection.elites": 1},
    **{"training.episodes": 1, "validation.episodes": 2, "test.episodes": 2, "report": False},
}
CELL = """
import functools, threading
import numpy as np
import islands

PRIZE, TABLE, SIDES = 1.0, np.arange(3), {"heads", "tails"}
seeds, calls, lock, unseeded = 1, [], threading.Lock(), np.random.default_rng()

@functools.cache
def worth(hit):
    return PRIZE * hit + TABLE[0]

class Coin(islands.Environment):
    judgments = {"coin": ("heads", "tails")}
    actions = ("heads", "tails")
    steps = 4
    compiles = False

    def __init__(self, bonus=0):
        self.bonus, self.coin, self.seeds = bonus, 0, len(SIDES)

    def reset(self):
        calls.append(bool(lock and unseeded))

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.coin = self.randint(2)

    def act(self, agent, action):
        return float(worth(action == self.coin) + self.bonus)

mine = Coin
"""
EDITS = [
    ("action == self.coin", "action != self.coin"),
    ("steps = 4", "steps = 5"),
    ("PRIZE * hit", "-PRIZE * hit"),
    ("= 1.0,", "= 2.0,"),
    ("arange(3)", "arange(1, 4)"),
    ("bonus=0", "bonus=1"),
]


def defined(cell):
    exec(cell, names := {"__name__": "__main__"})
    return names["mine"]


def sweep(environment, out, seeds=1):
    source = {"base": TINY | {"problem.name": environment}, "seeds": seeds, "report": False}
    return islands.sweep(source, out=out, inline=True).outcome["runs"]


@pytest.mark.parametrize("ending", ["", "mine = Coin(3)"])
def test_a_notebook_may_change_its_seeds_and_not_its_environment(tmp_path, ending):
    cell = CELL + ending
    mine = defined(cell)
    assert sweep(mine, tmp_path) == {"finished": 1}
    assert sweep(mine, tmp_path, 2) == {"finished": 2}  # though `calls` has grown
    assert sweep(defined("# more\n" + cell.replace("unseeded = 1", "unseeded = 3")), tmp_path, 3) == {
        "finished": 3
    }
    for edit in EDITS + [("Coin(3)", "Coin(4)")] * bool(ending):
        with pytest.raises(islands.InputError, match=r"`__main__:Coin.*` was edited"):
            sweep(defined(cell.replace(*edit)), tmp_path, 4)


def test_a_script_is_the_same_in_another_process(tmp_path):
    def go(cell, seeds):
        source = {"base": TINY | {"problem.name": "__main__:Coin"}, "seeds": seeds, "report": False}
        (tmp_path / "study.py").write_text(f"{cell}\nislands.sweep({source}, out='out', inline=True)")
        env = os.environ | {"PYTHONHASHSEED": str(seeds)}
        return subprocess.run(
            [sys.executable, "study.py"], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    assert go(CELL, 1).returncode == go("\n" + CELL, 2).returncode == 0
    assert "`__main__:Coin` was edited" in go(CELL.replace(*EDITS[0]), 3).stderr


def test_resume_tells_of_an_edit_and_records_it(tmp_path, caplog):
    def resumed(cell, generations):
        caplog.clear()
        (tmp_path / "mended.py").write_text(cell)
        sys.modules.pop("mended", None)  # as in a new process
        return islands.resume(tmp_path / "run", {"generations": generations}, inline=True).description

    (tmp_path / "mended.py").write_text(CELL)
    source = TINY | {"problem.name": "mended:Coin", "code_folder": str(tmp_path)}
    old = islands.run(source, out=tmp_path / "run", inline=True).description["code"]
    assert resumed("# a comment\n" + CELL, 3)["code"] == old and "edited" not in caplog.text
    new = resumed(CELL.replace(*EDITS[2]), 5)["code"]
    assert new != old and "the module `mended` was edited" in caplog.text
    assert resumed(CELL.replace(*EDITS[2]), 6)["code_history"] == [
        {"from_generation": [0, 0], "code": old},
        {"from_generation": [3, 3], "code": new},
    ]
    assert "edited" not in caplog.text


@pytest.mark.parametrize("name", ["gnp", "gp"])
def test_the_defaults_still_give_the_settings_that_format_1_stored(name):
    """Or a sweep's folder would count as changed."""
    folder = Path(__file__).parents[1] / "recovery/format-1" / name
    stored = json.loads((folder / "settings.json").read_text())
    stored["problem"].pop("table", None)
    given = stored | {"tree": {key: value for key, value in stored["tree"].items() if key != "operators"}}
    if name == "gnp":
        del given["representation"]
    assert not [*differences({"inputs": {}}, load_settings(stored), make_plan(load_settings(given)))]
