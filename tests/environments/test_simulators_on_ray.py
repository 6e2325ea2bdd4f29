import importlib

import pytest

import islands

pytestmark = pytest.mark.slow

pytest.importorskip("gymnasium")

SIMULATOR = """
import os
from pathlib import Path

import gymnasium
from gymnasium import spaces

class Simulator(gymnasium.Env):
    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def __init__(self, folder, port):
        self.file = Path(folder, port or f"{os.getpid()}-{id(self)}")
        self.file.touch(exist_ok=False)

    def reset(self, *, seed=None, options=None):
        return seed % 3, {}

    def step(self, action):
        return 0, float(action), True, False, {}

    def close(self):
        self.file.unlink()

gymnasium.register("Simulator-v0", Simulator)
"""


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("port", ["", "one for the machine"])
def test_evaluators_take_turns_and_close_what_they_open(port, tmp_path, monkeypatch):
    (tmp_path / "simulator_on_ray.py").write_text(SIMULATOR)
    (running := tmp_path / "running").mkdir()
    monkeypatch.chdir(tmp_path)
    importlib.invalidate_caches()
    arguments = {"folder": str(running), "port": port}
    settings = {
        "problem": {"name": "gymnasium", "id": "simulator_on_ray:Simulator-v0", "arguments": arguments},
        "generations": 2,
        "representation": "decision-tree",
        "islands": {"count": 2, "population": 20},
        "evaluators.count": 2,
        "validation.episodes": 2,
        "test.episodes": 2,
        "rules.enabled": False,
        "report": False,
    }
    assert islands.run(settings, out=tmp_path / "run").summary["test"]["champion"]["mean"] == 1
    assert not list(running.iterdir())
