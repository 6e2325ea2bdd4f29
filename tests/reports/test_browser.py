"""The pages in Chromium and in Firefox."""

import json
import re
import shlex
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from browsers import Chromium, Firefox, until
from drawn import CELLS
from probe import SCRIPT

import islands
from islands.results.answer import answer_of

#: For each turn: the table beside the picture, and the picture's shapes as [tag, fill, text, points].
EVERY_TURN = """
const numbers = (shape) => shape.points ? Array.from(shape.points, ({x, y}) => [x, y])
  : [["cx", "cy"].map((name) => Number(shape.getAttribute(name) ?? shape.getAttribute(name[1])))];
const shapes = all("#episode-picture svg > *"), turns = [];
for (let turn = 0; turn < $("#episode-seek").max; turn++) {
  const present = [...shapes.keys()].filter((at) => !shapes[at].classList.contains("absent"));
  turns.push([Object.fromEntries(rows("#episode-now")), rows("#episode-candidates"), present]);
  $("#episode-next").click();
}
if (shown("#episode-picture .absent").length) throw "what is absent shows";
const read = shapes.map((one) => [one.tagName, one.getAttribute("fill"), one.textContent, numbers(one)]);
return JSON.stringify([read, turns]);
"""
KINDS = {"#94a3b8": "obstacle", "#e69f00": "tile", "#1f2937": "hole"}


@pytest.fixture(scope="module", params=[Chromium, pytest.param(Firefox, marks=pytest.mark.slow)])
def browser(request, tmp_path_factory):
    if not shutil.which(request.param.program):
        pytest.skip(f"needs {request.param.program}")
    opened = request.param(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def visit(browser):
    def visit(stored):
        browser.open(stored.folder / "report.html")
        return browser

    yield visit
    assert browser.errors == []
    assert not browser.ask("'hacked' in window || all('img[src=x], td :not(label, input)').length")


def every_turn(page):
    shapes, turns = json.loads(page.run(EVERY_TURN))
    return [(table, candidates, [shapes[at] for at in present]) for table, candidates, present in turns]


def number(text):
    return float(text.replace(",", ""))


def test_each_turns_table_agrees_with_the_board(visit, tileworld):
    turns, side = every_turn(visit(tileworld)), 376 / 22
    for table, _, shapes in turns:
        board, headings, agents = {}, {}, {}
        for tag, fill, text, points in shapes:
            if tag == "text":
                agents[text] = cell_of(points[0], side)
                board[agents[text]] = "agent"
            elif tag == "polyline":
                framed = cell_of(np.mean(points[:4], axis=0), side)
            elif len(points) == 5:
                tip = complex(*points[0]) - complex(*np.mean(points, axis=0))
                headings[cell_of(np.mean(points, axis=0), side)] = complex(
                    round(tip.real / abs(tip)), round(tip.imag / abs(tip))
                )
            elif fill in KINDS:
                board[cell_of(points[0] if tag == "circle" else np.add(points[0], points[2]) / 2, side)] = (
                    KINDS[fill]
                )
        ahead = headings[here := agents[table["agent"]]]
        around = [board.get(here + ahead * way, "floor") for way in (1, -1, -1j, 1j)]
        assert framed == here and around == [table[name] for name in ("JF", "JB", "JL", "JR")]
        tiles = (place - here for place, kind in board.items() if kind == "tile")
        way = min(tiles, key=lambda gap: (abs(gap.real) + abs(gap.imag), gap.imag, gap.real)) / ahead
        along, across = "forward" if way.real > 0 else "backward", "right" if way.imag > 0 else "left"
        assert table["TD"] == (along if abs(way.real) >= abs(way.imag) else across)
    assert len(turns) == 900


def cell_of(point, side):
    return complex((point[0] - 2) // side, (point[1] - 2) // side)


def test_each_turns_table_agrees_with_gymnasiums_frame(visit, corridor):
    page = visit(corridor)
    script = """
    const image = $("#episode-picture img"), pen = new OffscreenCanvas(CELLS, 1).getContext("2d");
    if (!image.complete) return null;
    pen.drawImage(image, 0, 0, CELLS, 1);
    return [pen.getImageData(0, 0, CELLS, 1).data.findIndex((level, at) => at % 4 == 0 && level > 127) / 4];
    """.replace("CELLS", str(CELLS))
    page.focus("#episode-seek")
    for _ in range(25):
        assert until(lambda: page.run(script)) == [number(page.ask("rows('#episode-now')[0][1]"))]
        page.press("ArrowRight")


@pytest.mark.slow
def test_each_turns_table_agrees_with_the_bins_the_shop_and_the_stock(visit, published):
    for table, candidates, shapes in every_turn(visit(published("binpacking"))):
        item, used = int(table["item"]), {}
        assert f"item: {item}" in [text for _, _, text, _ in shapes]
        for _, fill, _, points in shapes:
            if fill == "#0072b2":  # an item in an open bin
                place = points[0][0], (points[0][1] - 25) // 64
                used[place] = used.get(place, 0) + round((points[2][1] - points[0][1]) / 0.56)
        rooms = {100 - total for total in used.values() if 100 - total >= item}
        offered = {int(row[1]) for row in candidates} - {100}
        assert rooms <= offered and (rooms == offered or len(shapes) > 300)  # then the first bins are gone
    for table, candidates, shapes in every_turn(visit(published("jobshop"))):
        [(_, top)] = [points[0] for tag, fill, _, points in shapes if (tag, fill) == ("polygon", "#6b7280")]
        beside = [
            text
            for tag, _, text, points in shapes
            if tag == "text" and points[0][0] > 360 and 0 < points[0][1] - top < 22
        ]
        assert beside == [table["NIQ"]] == [str(len(candidates))]
    for table, _, shapes in every_turn(visit(published("inventory"))):
        ticks = {
            number(text): points[0][1]
            for tag, _, text, points in shapes
            if tag == "text" and points[0][0] == 39
        }
        bars = sorted(points for _, fill, _, points in shapes if fill == "#0072b2")[-4:]
        units = [round((bar[2][1] - bar[0][1]) * max(ticks) / (ticks[0] - ticks[max(ticks)])) for bar in bars]
        assert units == [number(table[name]) for name in ("on_hand", "due_1", "due_2", "due_3")]


@pytest.mark.slow
def test_each_turns_table_agrees_with_the_ants_trail(visit, published):
    answers = set()
    for table, _, shapes in every_turn(visit(published("ant"))):
        (_, _, _, ground), *rest = shapes
        corner, side = complex(*ground[0]), (ground[1][0] - ground[0][0]) / 32
        centres = [(complex(*np.mean(points, axis=0)) - corner) / side for *_, points in rest]
        [(ant, tip)] = [
            (at, complex(*one[3][0])) for at, one in zip(centres, rest, strict=True) if one[3][4:]
        ]
        way = (tip - corner) / side - ant
        ahead = ant + way / abs(way)
        has_food = any(abs(at - complex(ahead.real % 32, ahead.imag % 32)) < 0.3 for at in centres)
        assert table["food ahead"] == ("yes" if has_food else "no")
        answers.add(has_food)
    assert answers == {True, False}


def test_without_a_picture_the_line_on_the_plots_is_at_the_tables_turn(visit, hostile):
    turns = every_turn(visit(hostile))
    heights = {}
    for table, _, shapes in turns:
        [x] = [points[0][0] for tag, _, _, points in shapes if len(points) == 2]
        [y] = [
            points[0][1] for _, fill, _, points in shapes if fill == "#d55e00" and abs(points[0][0] - x) < 0.1
        ]
        assert heights.setdefault(table["action"], y) == y
    assert len(set(heights.values())) == len(heights) > 1


def test_the_player_works_by_keyboard_and_ends_on_the_tested_score(visit, tileworld):
    page = visit(tileworld)
    page.focus("#episode-play")
    page.press("Enter")
    until(lambda: int(page.ask("$('#episode-seek').value")) > 2)
    page.press("Enter")
    paused = int(page.ask("$('#episode-seek').value"))
    page.press("Tab", "Enter", "Tab", " ", " ")
    assert page.ask("texts('#episode-title, #episode-play')") == ["Play", f"Turn {paused + 1} of 900"]
    page.press("Tab", "Tab", "End")
    best = answer_of(tileworld).controller
    first = next(row for row in tileworld.tests.to_pylist() if row["controller"] == best)
    assert page.ask("rows('#episode-now')[0]") == ["tiles", f"{first['tiles']:.0f}"]


def test_the_search_finds_whole_phrases(visit, tmp_path):
    """In a stored run, whose rules stay as they are."""
    islands.report(shutil.copytree(Path(__file__).parents[1] / "recovery/format-1/gnp", tmp_path / "run"))
    page = visit(islands.load(tmp_path / "run"))
    page.run("$('#rules-controller').value = 'rules-tuned'; $('#rules-controller').onchange()")
    rules = [row[0] for row in page.ask("rows('#rules-table')")]
    conditions = [re.split(" and | (?=then )", rule.removeprefix("if ")) for rule in rules]
    twice = next(
        part for parts in conditions for part in parts if re.fullmatch(r"it just did \w+, \w+", part)
    )
    direction = next(part for parts in conditions for part in parts if part.startswith("THD is"))[1:]
    for phrases in ([direction], [twice], conditions[0][-2:]):
        page.type(
            "#rules-search", " and ".join(phrases).replace("and then", " then").removeprefix("it ").lower()
        )
        expected = [rule for rule, parts in zip(rules, conditions, strict=True) if {*phrases} <= {*parts}]
        assert [row[0] for row in page.ask("rows('#rules-table')")] == expected != rules
    page.type("#rules-search", "jf is flo")
    assert len(page.ask("rows('#rules-table')")) == sum("JF is floor" in rule for rule in rules) > 0


def test_a_rule_that_remembers_is_found_by_its_own_words(visit, tileworld):
    page = visit(tileworld)
    page.run("$('#rules-controller').value = 'rules-tuned'; $('#rules-controller').onchange()")
    rules = [row[0] for row in page.ask("rows('#rules-table')")]
    page.type("#rules-search", rule := next(rule for rule in rules if " ago, " in rule))
    found = [row[0] for row in page.ask("rows('#rules-table')")]
    assert rule in found and all(" ago, " in one for one in found)


def test_tables_sort_by_keyboard(visit, tileworld):
    page = visit(tileworld)
    for table, column in (("#rules-table", "strength"), ("#scores table", "tiles")):
        at = page.ask(f"[...$('{table}').tHead.rows[0].cells].map((one) => one.textContent)").index(column)
        page.focus(f"{table} th button")
        page.press(*["Tab"] * at)
        for key, sign in (("Enter", 1), (" ", -1)):
            page.press(key)
            cells = page.ask(f"[...$('{table}').tBodies[0].rows].map((row) => row.cells[{at}].textContent)")
            values = [sign * number(cell.split()[0]) for cell in cells]
            assert values == sorted(values) and values[0] < values[-1]


def test_a_member_is_picked_by_keyboard_and_has_one_set_of_figures(visit, allocation):
    page = visit(allocation)
    members = page.ask("rows('#table-front')")
    dots = page.ask("all('#front .member').map((dot) => [dot.textContent, attributes(dot, 'cx', 'cy')])")
    labels = page.ask(
        "all('#front text').map((one) => [one.textContent, ...attributes(one, 'x', 'y', 'text-anchor')])"
    )
    for axis, anchor, drop in ((0, "middle", 0), (1, "end", 0.35 * 11)):
        ticks = [
            (number(one[0]), float(one[1 + axis]) - drop)
            for one in labels
            if one[3] == anchor and one[0][0].isdigit()
        ]
        place = np.polynomial.Polynomial.fit(*zip(*ticks, strict=True), 1)
        assert [float(dict(dots)[row[0]][axis]) for row in members] == pytest.approx(
            [place(number(row[1 + axis])) for row in members], abs=1
        )
    page.focus("#front input")
    page.press("ArrowDown")
    program, command = page.ask("texts('#front [data-member] pre')")
    assert page.ask("texts('#front .picked')") == ["front-1"] and islands.show(
        allocation, "front-1"
    ).endswith(program)
    assert shlex.split(command)[:5] == [
        "islands",
        "export",
        str(allocation.folder),
        "--controller",
        "front-1",
    ]
    page.run(
        "all('#front .member').find((dot) => dot.textContent == 'front-0').dispatchEvent(new Event('click'))"
    )
    assert page.ask("texts('#front [data-member] h3, #front label:has(:checked)')") == ["front-0"] * 2


@pytest.mark.parametrize("is_kept", [True, False])
def test_back_restores_a_consistent_page(visit, tileworld, allocation, study, is_kept):
    """A page that listens for `unload` is loaded anew, and the browser then restores only its controls."""

    def leave_and_return():
        page.run("" if is_kept else "addEventListener('unload', () => {})")
        visit(study).back()

    page = visit(tileworld)
    page.focus("#rules-controller")
    page.press("ArrowDown", "ArrowDown", "Tab", *"then MF")
    page.focus("#episode-seek")
    page.press(*["ArrowRight"] * 7)
    leave_and_return()
    turn, name, words = page.ask(
        "all('#episode-seek, #rules-controller, #rules-search').map((one) => one.value)"
    )
    lists = {one["name"]: one["rows"] for one in page.ask("JSON.parse($('#rules-data').textContent)")}
    assert page.ask("rows('#rules-table')") == [row for row in lists[name] if words in row[0]]
    assert page.ask("texts('#episode-title')") == [f"Turn {turn} of 900"]
    visit(allocation).focus("#front input")
    page.press("ArrowDown")
    leave_and_return()
    assert len({*page.ask("texts('#front :is(.picked, [data-member] h3, label:has(:checked))')")}) == 1


def test_a_graph_of_a_hundred_nodes_is_followed_by_keyboard(visit, tileworld, tmp_path):
    folder = shutil.copytree(tileworld.folder, tmp_path / "run")
    settings, champions = (
        json.loads((folder / name).read_text()) for name in ("settings.json", "champions.json")
    )
    settings["gnp"] |= {"judgment_nodes": 70, "processing_nodes": 30, "subnodes": 1}
    (folder / "settings.json").write_text(json.dumps(settings))
    graphs, rng = islands.load(folder).representation(tileworld.findings.champion), np.random.default_rng(0)
    genome = graphs.random(1, rng)[0]
    genome["link"][:, 0, 0] = np.roll(np.arange(100), -1)  # so that all can be reached
    champions["champion"]["genome"] = {name: genome[name].tolist() for name in genome.dtype.names}
    (folder / "champions.json").write_text(json.dumps(champions | {"sizes": []}))
    islands.report(folder)
    page = visit(islands.load(folder))
    boxes = page.ask("all('.diagram text').map(edges)")
    assert len(page.ask("shown('.diagram polygon[tabindex]').map((one) => one.id)")) == 101
    assert not any(
        a[0] < b[1] and b[0] < a[1] and a[2] + 2 < b[3] and b[2] + 2 < a[3] for a, b in combinations(boxes, 2)
    )
    focused = """
    const [left, right, top, bottom] = edges(document.activeElement), frame = edges($(".diagram .picture"));
    const isAcross = left >= frame[0] && right <= frame[1];
    const isBetween = top >= Math.max(frame[2], 0) && bottom <= Math.min(frame[3], innerHeight);
    return [document.activeElement.textContent, isAcross && isBetween];
    """
    page.focus(".skip")
    until(lambda: page.press("Tab") or page.run(focused)[0] == "start", 10)  # Firefox stops on the frame too
    page.press("Tab", "Enter")
    node, judgments = int(genome["start"]), tileworld.spaces.judgments
    for _ in range(20):
        label, is_in_sight = page.run(focused)
        assert label.startswith(f"{node}: ") and is_in_sight
        function = genome["function"][node, 0]
        results = judgments[function][1] if function < len(judgments) else ["then"]
        result = rng.integers(len(results))
        for _ in results:
            page.press("Tab")
            if results[result] in page.run(focused)[0].partition(" →")[0].split(", "):
                break
        page.press("Enter")
        node = genome["link"][node, 0, result]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_can_read_it(browser, visit, tileworld, allocation, study, scheme):
    if not isinstance(browser, Chromium):
        pytest.skip("Firefox has no window so narrow")
    browser.look(390, scheme)
    for stored in (study, allocation, tileworld):
        page = visit(stored)
        assert page.ask("document.documentElement.scrollWidth") == 390
        sizes = page.ask(
            "shown('svg text').map((one) => [one.getAttribute('font-size'), one.getCTM()])"
            ".map(([size, {a, b}]) => size * Math.hypot(a, b))"
        )
        styles = {"h3": "color", ".card": "backgroundColor", "svg text": "fill"}
        inks = [page.ask(f"getComputedStyle($('{one}')).{style}") for one, style in styles.items()]
        light = [int(re.search(r"\d+", ink)[0]) > 127 for ink in inks]
        assert min(sizes) >= 10 and light == [scheme == "dark", scheme == "light", scheme == "dark"]
    assert page.ask("$('#rules-table td').offsetWidth") > 250
    browser.look(1280)


def test_an_environments_names_stay_text(visit, hostile):
    page = visit(hostile)
    assert page.ask("texts('h1')[0]").startswith("<img src=x>") and "<b>hits" in page.ask(
        "texts('.answer')[0]"
    )
    assert {"best <b>hits", "=1+1", "<script>"} <= {*page.ask("texts('svg text')")}
    assert SCRIPT in dict(page.ask("rows('#episode-now')")) and SCRIPT in dict(page.ask("rows('#terms')"))
    assert any(f"if {SCRIPT} is <script>" in row[0] for row in page.ask("rows('#rules-table')"))


def test_data_sets_and_conditions_stay_text(visit, allocation, study):
    assert {SCRIPT, "=1+1", "<i>"} <= {*visit(allocation).ask("rows('#settings').flat()")}
    page = visit(study)
    assert SCRIPT in page.ask("texts('svg text')") and SCRIPT in page.ask("texts('.answer')[0]")
    assert {SCRIPT, f"{SCRIPT} / champion"} <= {*page.ask("rows('main').flat()")}
