"""The three examples and a search with state, together on Ray: from a script, and by name from YAML."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from samples import BASE, KINDS, METHODS

import islands

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
FILES = [HERE.parents[1] / f"examples/own_{name}.py" for name in ("primitive", "representation", "search")]
FILES += [HERE / "variants.py", HERE.parent / "views/probe.py"]
SCRIPT = """
from islands.cluster.session import ray_session

sizes = {"count": 3, "population": 20}
trees = {"representation": "score-tree", "tree.operators": ["ADD", "SUB", distance]}
overrides = {1: trees, 2: {"representation": Table, "selection.method": Racing}}
own = {"representation": Linear, "program": {"step": 0.1}, "selection.method": Lexicase}
settings = BASE | own | {"islands": sizes | {"overrides": overrides}, "evaluators.count": 1}
objects = [distance, Linear, Lexicase, Table, Racing]
with ray_session():
    islands.run(settings, out="inline", inline=True)
    islands.run(settings, {"generations": 3}, out="resumed")
    islands.resume("resumed", {"generations": 8}, objects=objects)
    islands.replay("resumed", "replayed", objects=objects)
    islands.sweep({"base": BASE, "seeds": 1, "conditions": {"own": settings, "trees": trees}}, out="sweep")
"""


@pytest.fixture
def folder(tmp_path):
    for file in FILES:
        (tmp_path / file.name).write_text(file.read_text())
    return tmp_path


def test_objects_from_a_script(folder):
    definitions = [file.read_text().partition("\nSETTINGS")[0] for file in FILES[:4]]
    (folder / "script.py").write_text("\n".join([*definitions, f"BASE = {BASE}", SCRIPT]))
    subprocess.run([sys.executable, "script.py"], cwd=folder, check=True)
    sweep = islands.load(folder / "sweep")
    runs = [*(islands.load(folder / name) for name in ("inline", "resumed", "replayed")), sweep.run("own", 0)]
    assert len({(run.summary["digest"], islands.show(run), islands.export(run)) for run in runs}) == 1
    assert "class Policy" in islands.export(sweep.run("trees", 0))
    with pytest.raises(islands.InputError, match=r"give it again in `objects="):
        islands.evaluate(runs[0])


def test_names_from_yaml_and_a_kill(folder):
    overrides = {1: KINDS["own_primitive"] | METHODS["own_search"]}
    settings = BASE | KINDS["own_representation"] | METHODS["racing"]
    settings |= {"islands.overrides": overrides, "generations": 40, "checkpoint.seconds": 0.05}
    (folder / "mine.yaml").write_text(yaml.safe_dump(settings))
    command, out = [sys.executable, "-m", "islands"], folder / "killed"
    elsewhere = {"cwd": folder.parent, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(
        [*command, "run", folder / "mine.yaml", "--inline", "--out", out], **elsewhere
    ) as run:
        while run.poll() is None and not list(out.glob("checkpoints/*.ckpt")):
            time.sleep(0.005)
        run.kill()
    assert json.loads((out / "summary.json").read_text())["generations"] < 40
    subprocess.run([*command, "resume", out], check=True, **elsewhere)
    calm = islands.run(settings, out=folder / "calm", inline=True)
    assert islands.load(out).summary["digest"] == calm.summary["digest"]
