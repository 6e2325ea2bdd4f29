import sys
from functools import cache
from pathlib import Path

import pytest

import islands

sys.path.insert(0, str(Path(__file__).parent))

SETTINGS = {
    "generations": 30,
    "representation": "score-tree",
    "islands.population": 60,
    "tree.max_nodes": 9,
    "training.episodes": 4,
    "test.episodes": 40,
    "report": False,
}


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    def run(environment, changes=None):
        out = tmp_path_factory.mktemp(environment.__name__)
        return islands.run(SETTINGS, changes, environment=environment, inline=True, out=out)

    return run


@pytest.fixture(scope="session")
def usual_run(run):
    return cache(run)
