import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from probe import TINY

import islands
from islands import report
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.problems.tileworld import episode
from islands.reports import progress
from islands.results.catalogue import views
from islands.runs import commands
from islands.views.charts import Interval, Series, intervals, plot
from islands.views.drawing import Line, Text


def test_the_episode_is_the_one_that_the_run_tested(tileworld):
    tests = {(row["controller"], row["episode"]): row for row in tileworld.tests.to_pylist()}
    for name in ("champion-frozen", "rules-weakened", "rules-tuned"):
        world = tileworld.settings.problem.build({}).environment
        frames = episode.record(world, views(tileworld)[name](), tileworld.settings.seed, 300)["frames"]
        objectives = [frames[-1]["score"], 0]
        world.outcome(objectives)
        assert (len(frames), objectives) == (301, [tests[name, 0]["tiles"], tests[name, 0]["shaped"]])
        cells = np.zeros(22 * 22, int)
        for cell, kind in (change for frame in frames for change in frame["cells"]):
            cells[cell] = kind
        for x, y, heading in frames[-1]["agents"]:
            cells[22 * y + x] = 4 + heading
        played = islands.TileWorld.__new__(islands.TileWorld)
        played.world = world
        assert "".join(".#TO^>v<"[kind] for kind in cells) == played.to_text().replace("\n", "")


def test_a_map_is_read_from_the_folder_and_agents_may_fall(tileworld, tmp_path):
    folder = shutil.copytree(tileworld.folder, tmp_path / "run")
    settings = json.loads((folder / "settings.json").read_text())
    settings["problem"] |= {"map": str(tmp_path / "gone.txt"), "falls": True, "steps": 50}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "inputs").mkdir()
    (folder / "inputs" / "map.txt").write_text("OOOO.\nO>OT.\nOOOO.\n")
    page = report(folder).read_text(encoding="utf-8")
    played = json.loads(re.search(r'id="episode-data">(.*?)</script>', page)[1])
    assert (played["width"], played["height"]) == (5, 3)
    assert [played["frames"][at]["agents"] for at in (0, -1)] == [[[1, 1, 1]], [None]]


def test_points_are_drawn_where_the_ticks_say():
    shapes = plot([Series("", [0, 10, 20], [5, 1, 3], "red")], "x", "y").shapes
    line = next(one for one in shapes if isinstance(one, Line) and one.colour == "red")
    labels = [one for one in shapes if isinstance(one, Text)]
    across = {one.text: one.x for one in labels if one.anchor == "middle"}
    up = {one.text: one.y for one in labels if one.anchor == "end"}
    assert line.points.tolist() == [[across[x], up[y]] for x, y in (("0", "5"), ("10", "1"), ("20", "3"))]
    assert up["5"] < up["1"] and across["0"] < across["20"]


@pytest.mark.parametrize(
    "values",
    [[0, 0], [7, 7], [None, np.inf], [1, np.nan, 2], [-1e308, 1e308], [1e-320, 2e-320], [1e250, 1e290]],
)
def test_any_values_can_be_drawn(values):
    line = plot([Series("a", range(len(values)), values, "red", band=(values, values))], "x", "y")
    for drawing in (line, intervals([Interval("a", values[0], None, None, samples=values)], "x")):
        assert not re.search("nan|inf", drawing.svg("title"))


def test_the_pool_grows_to_the_summarys_counts(tileworld, monkeypatch):
    monkeypatch.setattr(progress, "plot", lambda series, *_, **__: series)
    figures = {figure.name: figure.drawing for figure in progress.learning(tileworld)}
    pool = tileworld.summary["pool"]
    assert [series.y[-1] for series in figures["pool"]] == [pool["good"], pool["bad"], pool["common"]]
    assert sum(series.y[-1] for series in figures["migrants"]) == len(tileworld.migrations)
    best = [row["best"] for row in tileworld.history.to_pylist() if row["island"] == 1]
    assert figures["best"][1].y.tolist() == best


def test_a_long_run_of_many_islands_makes_a_small_page(tileworld, tmp_path):
    folder = shutil.copytree(tileworld.folder, tmp_path / "run")
    settings = json.loads((folder / "settings.json").read_text())
    settings["islands"]["count"] = 200
    (folder / "settings.json").write_text(json.dumps(settings))
    island, generation = np.divmod(np.arange(200 * 1500), 1500)
    scores = dict.fromkeys(("best", "mean", "diversity", "best_size"), np.sin(generation + island))
    pq.write_table(
        pa.table({"island": island, "generation": generation} | scores), folder / "history.parquet"
    )
    page = report(folder).read_text(encoding="utf-8")
    assert len(page) < 3e6 and "The first 128 of 200 islands" in page and "up to 1,000 rules" in page


@pytest.mark.parametrize("after", [0, 3])
def test_an_interrupted_run_has_a_page(tmp_path, after):
    class Impatient(Watcher):
        interrupted = not after

        def progress(self, state):
            self.interrupted |= min(state.reached) >= after

    run = commands.run(TINY, {"generations": 10_000}, out=tmp_path, inline=True, watcher=Impatient())
    page = report(run).read_text(encoding="utf-8")
    assert "has not finished" in page and ('id="figure-best"' in page) == bool(len(run.history))


def test_figures_are_also_files(allocation, study):
    for stored, expected in ((allocation, "front"), (study, "best-by-generation")):
        page = report(stored, ["svg"]).read_text(encoding="utf-8")
        files = {file.stem: file for file in (stored.folder / "figures").glob("*.svg")}
        assert expected in files and set(files) == set(re.findall(r'id="figure-(.*?)"', page))
        assert all(len(ElementTree.parse(file).getroot()) > 3 for file in files.values())
    report(study, "PDF")
    assert (study.folder / "figures" / "best-by-generation.pdf").read_bytes().startswith(b"%PDF")


def test_bad_input_is_named(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        report(tmp_path)
    with pytest.raises(InputError, match="svg or pdf, not 'png'"):
        report(tmp_path, ["png"])
