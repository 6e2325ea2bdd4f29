"""In a real Jupyter kernel, with runs on Ray."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

import islands

pytestmark = pytest.mark.slow

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
STOPPING = """
import os
seen = []
def callback(now):
    seen.append((os.getpid(), now.island, now.generation))
    return now.generation >= 5
endless = settings | {"generations": 100_000, "report": False}
stopped = islands.run(endless, environment=problem, callback=callback, out="stopped")
assert {pid for pid, _, _ in seen} == {os.getpid()} and {island for _, island, _ in seen} == {0, 1}
"""
RAISING = (
    'islands.run(endless, environment=problem, callback=lambda now: 1 / (5 - now.generation), out="raised")'
)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """Its folder and the outputs of its cells: the tutorial's, and then ours."""
    folder = tmp_path_factory.mktemp("notebook")
    sources = [*re.findall(r"(?s)```python\n(.*?)```", TUTORIAL.read_text()), STOPPING, RAISING]
    sources.append('islands.replay(stopped, "replayed", objects=[problem], inline=True, progress=False);')
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    book.cells[-2].metadata["tags"] = ["raises-exception"]
    nbclient.execute(book, cwd=str(folder), timeout=600)
    return folder, [cell.outputs for cell in book.cells]


def test_the_tutorial_exports_a_rule_that_beats_its_baselines(notebook):
    outputs = notebook[1]
    watched, shown = (one.data["text/html"] for one in outputs[1] if "data" in one)
    assert "<svg" in watched and "best so far" in watched and "earliest" in watched
    assert "Best controller: champion" in shown and "ahead of shortest" in shown
    evolved, shortest = map(int, re.findall(r"\d+", outputs[3][0].text))
    assert evolved < 0.9 * shortest


def test_a_callback_stops_a_run_on_ray_and_a_replay_repeats_it(notebook):
    stopped, replayed = (islands.load(notebook[0] / name).summary for name in ("stopped", "replayed"))
    assert (stopped["status"], stopped["stopped_by"]) == ("finished", "callback")
    assert stopped["generations"] < 100 and stopped["digest"] == replayed["digest"]


def test_one_that_raises_leaves_a_checkpoint_and_the_results_so_far(notebook):
    folder, outputs = notebook
    assert outputs[-2][-1].ename == "ZeroDivisionError" and list(folder.glob("raised/checkpoints/*.ckpt"))
    assert islands.load(folder / "raised").status == "interrupted" and "rule =" in islands.show(
        folder / "raised"
    )
