import html
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from drawn import BRIEF
from probe import TINY

import islands
from islands import report
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.playback.recording import recording_of
from islands.problems.tileworld.report import Board
from islands.problems.tileworld.settings import TileWorldSettings
from islands.reports import progress
from islands.reports.of_run import run_page
from islands.results.answer import answer_of
from islands.runs import commands
from islands.sweeps import curves
from islands.views.charts import Interval, Series, intervals, plot
from islands.views.drawing import Line, Text


def test_a_map_is_read_from_the_folder_and_agents_may_fall(tileworld, tmp_path):
    folder = shutil.copytree(tileworld.folder, tmp_path / "run")
    (folder / "episode.json").unlink()
    settings = json.loads((folder / "settings.json").read_text())
    settings["problem"] |= {"map": str(tmp_path / "gone.txt"), "falls": True, "steps": 50}
    (folder / "settings.json").write_text(json.dumps(settings))
    description = json.loads((folder / "run.json").read_text())
    description["inputs"] = {"map": {"digest": "", "copy": "map.txt"}}
    (folder / "run.json").write_text(json.dumps(description))
    (folder / "inputs").mkdir()
    (folder / "inputs" / "map.txt").write_text("OOOO.\nO>OT.\nOOOO.\n")
    played = recording_of(islands.load(folder), "rules-tuned")
    numbers = [
        [one.text for one in played.film.at(at).shapes if isinstance(one, Text)]
        for at in (0, len(played.rows))
    ]
    assert played.rows[0][2:6] == ["hole"] * 4 and numbers == [["0"], []]


def test_seven_agents_have_seven_numbers_and_colours():
    world = TileWorldSettings(agents=7).build({}).environment
    world._islands_start(1)
    shapes = Board().picture(world, 0).shapes
    assert [one.text for one in shapes if isinstance(one, Text)] == list("0123456")
    assert len({shapes[at - 1].fill for at, one in enumerate(shapes) if isinstance(one, Text)}) == 7


def test_the_answer_comes_first_and_all_names_are_explained(tileworld):
    page, answer = run_page(tileworld.folder), answer_of(tileworld)
    assert next(iter(page.sections)) == "Answer" and page.sections["Answer"][0].data == answer
    assert page.sections["Scores"][1].best == answer.controller
    meanings = dict(row for table in page.sections["Terms"] for row in table.sheet.rows)
    assert all(meanings[name] for name in (*tileworld.summary["test"], "THD", "MF", "tiles"))
    tuning = next(one for one in page.sections["Learning"] if one.name == "tuning")
    tests = tileworld.summary["test"]
    assert all(
        f"{name} ends with {tests[name]['size']:,} rules" in tuning.caption
        for name in ("rules-tuned", "rules-compact")
    )


@pytest.mark.slow
def test_a_race_shows_who_was_stopped(tmp_path):
    islands_ = {"count": 3, "population": 20, "race": True}
    islands_["overrides"] = {1: {"representation": "decision-tree"}, 2: {"representation": "score-tree"}}
    settings = {"problem.name": "probe:Probe", "representation": "gnp", "islands": islands_}
    settings |= {"stop.agent_steps": 2_000_000, "rules.enabled": False, "test.episodes": 4}
    run = islands.run(settings, out=tmp_path, inline=True)
    _, table, *_ = run_page(run.folder).sections["Learning"]
    stopped = {row["entrant"] for row in run.race.to_pylist() if row["stopped"]}
    assert {row[0] for row in table.sheet.rows if row[2] != "no"} == stopped and len(stopped) == 2
    assert sorted(row[2] for row in table.sheet.rows) == ["at 30%", "at 55%", "no"]
    series = curves._series(run.history, np.ones(3, bool), -1, curves._stopped(run))
    assert series["agent_steps"][-1] == np.sum(run.history["agent_steps"])


@pytest.mark.parametrize("name", ["gnp", "gp"])
def test_a_run_of_the_first_format_has_its_page_and_episode(name, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "recovery" / "format-1" / name, tmp_path / name)
    sections = run_page(folder).sections
    assert sections["Answer"][0].name == "answer" and len(sections["Episode"][2].sheet.rows) > 10
    assert report(folder).stat().st_size > 50_000


def test_a_sweep_names_its_score_its_direction_and_its_winner(tmp_path):
    conditions = {
        "dear": {"problem.arguments.price": 2},
        "cheap": {},
        "broken": {"problem.arguments.fails": True},
    }
    base = BRIEF | {"problem.name": "drawn:Toll", "generations": 1}
    stored = islands.sweep({"base": base, "seeds": 6, "conditions": conditions}, out=tmp_path, inline=True)
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "cost of champion (lower is better): “cheap” has the best mean" in page
    assert "It is clearly ahead of “dear”." in page and "cheap ★" in page and "B is better" in page
    assert "problem.arguments.price = 2" in page
    assert re.search(r"<pre[^>]*>[^<]*the bridge\nis down", page)
    assert recording_of(stored.run("cheap", 0), "champion").rows


def test_points_are_drawn_where_the_ticks_say():
    shapes = plot([Series("", [0, 10, 20], [5, 1, 3], "red")], "x", "y").shapes
    line = next(one for one in shapes if isinstance(one, Line) and one.colour == "red")
    labels = [one for one in shapes if isinstance(one, Text)]
    across = {one.text: one.x for one in labels if one.anchor == "middle"}
    up = {one.text: one.y for one in labels if one.anchor == "end"}
    assert line.points.tolist() == [[across[x], up[y]] for x, y in (("0", "5"), ("10", "1"), ("20", "3"))]
    assert up["5"] < up["1"] and across["0"] < across["20"]


def test_costs_that_are_far_apart_have_a_log_scale():
    shapes = plot([Series("", [0, 1, 2], [1000, 1, 10], "red")], "x", "y", is_cost=True).shapes
    heights = next(one for one in shapes if isinstance(one, Line) and one.colour == "red").points[:, 1]
    up = {one.text: one.y for one in shapes if isinstance(one, Text) and one.anchor == "end"}
    assert heights.tolist() == [up["1,000"], up["1"], up["10"]]
    assert up["1"] - up["1,000"] == pytest.approx(3 * (up["1"] - up["10"]))


@pytest.mark.parametrize(
    "values",
    [[0, 0], [7, 7], [None, np.inf], [1, np.nan, 2], [-1e308, 1e308], [1e-320, 2e-320], [1e250, 1e290]],
)
def test_any_values_can_be_drawn(values):
    line = plot([Series("a", range(len(values)), values, "red", band=(values, values))], "x", "y")
    costs = plot([Series("a", range(len(values)), values, "red")], "x", "y", is_cost=True)
    for drawing in (costs, line, intervals([Interval("a", values[0], None, None, samples=values)], "x")):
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
