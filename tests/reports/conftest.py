import sys
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import islands
from islands import sweep

sys.path.insert(0, str(Path(__file__).parents[1] / "views"))
sys.path.insert(0, str(Path(__file__).parent))
from drawn import BRIEF
from probe import SCRIPT, TINY, TUNED


@pytest.fixture(scope="session")
def tileworld(tmp_path_factory):
    settings = TINY | {"representation": "gnp", "rules": {"c": [0.1], "tuning": TUNED}}
    return islands.run(settings, out=tmp_path_factory.mktemp("tileworld"), inline=True)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    settings = TINY | {"problem": {"name": "probe:Probe"}, "rules": {"c": [0.1]}}
    return islands.run(settings, out=tmp_path_factory.mktemp("own") / "<img src=x>", inline=True)


@pytest.fixture(scope="session")
def allocation(tmp_path_factory):
    """The shipped table under other names, so that the run needs no kernels of its own."""
    folder = tmp_path_factory.mktemp("allocation")
    table = pq.read_table(Path(islands.__file__).parent / "problems/allocation/tables/default.parquet")
    names = {"breast-cancer": SCRIPT, "car": "=1+1", "MultilayerPerceptron": "<i>"}
    for at, column in enumerate(("dataset", "model")):
        table = table.set_column(
            at, column, pa.array(names.get(one, one) for one in table[column].to_pylist())
        )
    pq.write_table(table, folder / "table.parquet")
    changes = {"generations": 10, "islands.population": 24, "validation.episodes": 4, "test.episodes": 4}
    changes |= {"problem.table": str(folder / "table.parquet"), "problem.front_episodes": 4}
    return islands.run("allocation", changes, out=folder / "run", inline=True)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    conditions = {SCRIPT: {"migration.mode": "none"}, r"=1+1 $\x$": {}}
    base = TINY | {"generations": 3, "rules": {"enabled": False}}
    return sweep(
        {"base": base, "seeds": 2, "conditions": conditions}, out=tmp_path_factory.mktemp("s"), inline=True
    )


@pytest.fixture(scope="session")
def corridor(tmp_path_factory):
    problem = {"name": "gymnasium", "id": "drawn:Corridor-v0"}
    return islands.run(BRIEF, {"problem": problem}, out=tmp_path_factory.mktemp("corridor"), inline=True)


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A brief run of a preset, made once."""

    @cache
    def run(name):
        changes = {"generations": 2, "islands.population": 12, "validation.episodes": 2, "test.episodes": 2}
        source = {"problem.name": name, "representation": "gnp"} if name == "ant" else name
        return islands.run(source, changes, out=tmp_path_factory.mktemp(name), inline=True)

    return run
