"""What a run shows in a script, on a terminal and as HTML."""

import os
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import islands
from islands.cli.display import print_run
from islands.evolution.records import CHECK
from islands.runs.watching import display
from islands.views.view import figure, legible


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_script_shows_progress_and_the_answer_on_stderr_unless_silenced(small, calm, capsys):
    small()
    assert "best" not in "".join(capsys.readouterr()).lower()
    run = small(progress=True)
    out, err = capsys.readouterr()
    assert not out and "\x1b" not in err and run.summary["digest"] == calm.summary["digest"]
    assert f"{legible(small.odd)} {figure(run.baselines[small.odd])}" in err and small.score in err
    assert err.index("best so far") < err.index("Best controller: champion") < err.index("islands export")


def test_a_terminal_ranks_the_best_so_far_among_the_baselines(small, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(display, "DRAW_SECONDS", 0)
    run = small(progress=True, callback=lambda now: print("mine"))
    out, err = capsys.readouterr()
    assert out == "mine\n" * 24 and "\x1b[2J" not in err
    frame = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", err).rpartition(f"{small.score} on validation episodes")[2]
    scores = run.baselines | {"best so far": min(run.validation["score"].to_pylist()[:-1])}
    places = [frame.index(figure(score)) for score in sorted(scores.values())]
    assert places == sorted(places) and re.search("best so far +[\\d.]+ +[▁-█]+", frame)


def test_the_sparkline_holds_each_score_until_the_next():
    curve = np.zeros(3, CHECK)
    curve["agent_steps"], curve["score"] = [5, 13, 21], [1, 2, 3]
    assert display.sparkline(curve, 24, "abc") == "    " + "a" * 8 + "b" * 8 + "c" * 4


@pytest.mark.parametrize("has_front", [False, True])
def test_the_command_ends_with_the_answer_and_names_stay_text(small, calm, capsys, has_front):
    run = small({"objectives": [small.score, "reach"], "selection.method": "nsga2"}) if has_front else calm
    capsys.readouterr()
    print_run(run)
    out = capsys.readouterr().out
    assert out.startswith("Best controller: champion") and "champion-frozen" not in out
    assert legible(small.odd) in out and small.score in out and "\x1b" not in out
    assert ("front-0" in out) == has_front
    page = Parsed(run._repr_html_())
    assert (
        "script" not in page.tags and {"svg", "table"} <= page.tags and ("front-0" in page.text) == has_front
    )
    assert legible(small.odd) in page.text and small.score in page.text and "\x1b" not in page.text


def test_a_run_or_a_sweep_stands_for_its_folder(small, calm, capsys):
    assert os.fspath(calm) == str(calm.folder) and "summary.json" in os.listdir(calm)
    assert islands.load(calm).summary == islands.Run(calm).summary == calm.summary
    heir = small({"start.population": calm, "generations": 1})
    assert heir.settings.start.population == str(calm.folder)
    base = small.settings | {"problem.name": small.problem, "generations": 1, "start.population": calm}
    source = {
        "base": base,
        "seeds": 2,
        "report": False,
        "conditions": {"<script>": {}, "=1+1": {"generations": 2}},
    }
    sweep = islands.sweep(source, out=small.folder(), inline=True)
    assert "best" not in "".join(capsys.readouterr()).lower()
    page = Parsed(islands.load(sweep)._repr_html_())
    assert "script" not in page.tags and "<script>" in page.text and "=1+1" in page.text
    assert islands.load(sweep.run("=1+1", 1)).summary["generations"] == 2
    with pytest.raises(islands.InputError, match="is a sweep"):
        islands.show(sweep)
