"""The pages in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from probe import SCRIPT

from islands import report

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *(
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ),
    *("--no-sandbox",) * (hasattr(os, "geteuid") and os.geteuid() == 0),
)
LISTEN = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message), true);
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
</script>"""
ASK = """<script>(async () => {
const $ = (id) => document.getElementById(id), seen = {};
const texts = (selector) => [...document.querySelectorAll(selector)].map((one) => one.textContent);
const type = (id, value, event) => { $(id).value = value; $(id).dispatchEvent(new Event(event)); };
%s
Object.assign(seen, {errors, hacked: "hacked" in window, cells: texts("td"), drawn: texts("svg text"),
  title: texts("h1")[0], injected: document.querySelectorAll("img, td *").length});
document.body.textContent = JSON.stringify(seen);
})()</script>"""


def visit(stored, tmp_path, script=""):
    page = report(stored).read_text(encoding="utf-8").replace("<title>", LISTEN + "<title>", 1)
    (tmp_path / "page.html").write_text(page + ASK % script, encoding="utf-8")
    command = ["chromium", *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=5000"]
    command += ["--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["errors"], seen["hacked"], seen["injected"]) == ([], False, 0)
    return seen


def test_the_player_steps_and_the_search_filters(tileworld, tmp_path):
    script = """
    const step = () => Number($("episode-step").textContent), first = $("episode-board").toDataURL();
    $("episode-next").click(); $("episode-next").click(); $("episode-back").click();
    seen.stepped = step();
    $("episode-play").click();
    while (step() < 4) await new Promise((done) => setTimeout(done, 20));
    $("episode-play").click();
    const paused = step();
    await new Promise((done) => setTimeout(done, 500));
    seen.paused = step() === paused;
    type("episode-seek", 300, "input");
    seen.moved = $("episode-board").toDataURL() !== first;
    seen.score = Number($("episode-score").textContent);
    seen.player = texts("#episode > p")[0];
    type("episode-seek", 0, "input");
    seen.rewound = $("episode-board").toDataURL() === first;

    type("rules-controller", "rules-pruned", "change");
    seen.all = texts("#rules-table td:first-child");
    type("rules-search", "jf is  tile, then MF", "input");
    seen.found = texts("#rules-table td:first-child");
    document.querySelector("#rules-table th:last-child").click();
    seen.fired = texts("#rules-table td:last-child");

    document.querySelector('[data-tag="box-1"]').dispatchEvent(new Event("pointerenter"));
    seen.lit = document.querySelectorAll(".lit").length;
    """
    seen = visit(tileworld, tmp_path, script)
    assert (seen["stepped"], seen["paused"], seen["moved"], seen["rewound"]) == (1, True, True, True)
    name = re.search(r"played by (\S+):", seen["player"])[1]
    tests = {(row["controller"], row["episode"]): row["tiles"] for row in tileworld.tests.to_pylist()}
    assert seen["score"] == tests[name, 0]
    assert seen["found"] == [rule for rule in seen["all"] if "JF is tile" in rule and "then MF" in rule]
    assert 0 < len(seen["found"]) < len(seen["all"]) and seen["lit"]
    fired = [int(text.replace(",", "")) for text in seen["fired"]]
    assert fired == sorted(fired, reverse=True)


def test_an_environments_names_stay_text(hostile, tmp_path):
    seen = visit(hostile, tmp_path)
    assert seen["title"].startswith("<img src=x>") and "best <b>hits" in seen["drawn"]
    assert any(f"if {SCRIPT} is <script>" in cell for cell in seen["cells"])


def test_data_sets_stay_text(allocation, tmp_path):
    seen = visit(allocation, tmp_path)
    assert {SCRIPT, "=1+1", "<i>", "front-0"} <= set(seen["cells"])
    assert {"oracle's front", "evolved"} <= set(seen["drawn"])


def test_conditions_stay_text(study, tmp_path):
    seen = visit(study, tmp_path)
    assert SCRIPT in seen["drawn"] and {SCRIPT, f"{SCRIPT} / champion"} <= set(seen["cells"])
