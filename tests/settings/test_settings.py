import subprocess
import sys

import pytest
import yaml

from islands import InputError
from islands.evolution.plan import make_plan
from islands.settings.load import for_island, load_settings, locate, parse_changes, preset_names
from islands.settings.presets import as_yaml

RUNS = [name for name in preset_names() if "seeds" not in yaml.safe_load(locate(name).read_text())]
#: Runs the command, and then says which heavy libraries it had imported.
SPY = """
import sys
from islands.cli.main import main
try:
    main()
finally:
    print("imported:", sorted({"ray", "numba"} & sys.modules.keys()))
"""


def command(folder, *args):
    return subprocess.run([sys.executable, "-c", SPY, *args], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("islands.populaton=10", "`islands.populaton` is not a key; did you mean `islands.population`?"),
        ("gnp.epsilon=1.5", "gnp.epsilon = 1.5"),
        ("problem.map=ragged.txt", "ragged.txt, line 2: the map is ragged"),
        ("problem.width=6", "the world is too small for its objects"),
    ],
)
def test_bad_input_exits_2_before_anything_heavy_loads(tmp_path, change, message):
    (tmp_path / "ragged.txt").write_text("....\n...\n")
    result = command(tmp_path, "run", "tileworld-quick", "--set", change)
    assert (result.returncode, result.stdout) == (2, "imported: []\n")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "runs").exists()


def test_help_imports_nothing_heavy(tmp_path):
    result = command(tmp_path, "--help")
    assert result.returncode == 0 and result.stdout.endswith("imported: []\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("generations: 5\ngenerations: 6", "line 2: `generations` is given twice"),
        ("islands.count: 3\nislands: {count: 5}", "mine.yaml: `islands.count` is given twice"),
        ("rules: {tuning: {size: 3}, tuning.size: 4}", "`rules.tuning.size` is given twice"),
        ("stop.seconds: 3\nstop: null", "`stop` is given twice"),
        ("islands.overrides: {1: {population: 9, islands: {population: 8}}}", "given twice"),
        ("rules.c: [yes, no]", "`c` cannot be true"),
        ("migration: {topology: edges, edges: [[0, on]]}", "`edges` cannot be true"),
        ("problem: {name: allocation, workers: {J48: yes}}", "`workers` cannot be true"),
        ("stop: {seconds: 1:30}", "stop.seconds = 1:30: input should be a valid number"),
        ("stop: {seconds: 1:30.5}", "stop.seconds = 1:30.5: input should be a valid number"),
        ("seed: 0x1F", "seed = 0x1F"),
        ("seed: 2020-13-45", "seed = 2020-13-45"),
        ("generations: yes", "`generations` cannot be true"),
        ("generations: 2.5", "generations = 2.5"),
        ("gnp: {alpha: .nan}", "gnp.alpha"),
        ("gnp: {action_time: 2}", "must reach step_time"),
        ("problem: {name: chess}", "problem.name must be one of"),
        ("problem: {sihgt: 3}", "did you mean `problem.sight`"),
        ("islands: 4", "islands = 4: it must hold keys"),
        ("{representation: gnp, islands: {population: 5}}", "selection.elites must be below"),
        ("islands: {population: 2000000}", "islands.population"),
        ("islands: {overrides: {7: {}}}", "names island 7"),
        ("islands: {overrides: {1: {generations: 3}}}", "an island cannot change `generations`"),
        ("islands: {overrides: {1: {gnp: {alfa: 3}}}}", "islands.overrides.1: `gnp.alfa`"),
        ("migration: {emigrants: bset}", "it must be best or tournament or random or module:name"),
        ("migration: {edges: [[0, 1]]}", "go together"),
        ("objectives: [speed]", "'speed' is not one of this problem's"),
        ("- a\n- b", "must hold lines"),
        ("a:\n\tb: 1", "line 2"),
        ("extends: mine.yaml", "circle"),
        ("a: &a [*a]", "past the limits"),
        ("a: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError) as refusal:
        make_plan(load_settings(tmp_path / "mine.yaml"))
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", RUNS)
def test_a_printed_preset_is_that_preset(tmp_path, name):
    (tmp_path / "mine.yaml").write_text(as_yaml(name, lambda settings: make_plan(settings).settings))
    printed, preset = (make_plan(load_settings(one)).settings for one in (tmp_path / "mine.yaml", name))
    assert printed.model_dump() == preset.model_dump()


def test_changes_go_over_the_file_and_the_file_over_what_it_extends(tmp_path):
    text = "\ufeffextends: tileworld-paper\r\ngnp.alpha: 1e-3\r\ngenerations: 7\r\nproblem: {map: m.txt}\r\n"
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    settings = load_settings(tmp_path / "mine.yaml", parse_changes(["generations=9", "stop.agent_steps=1e9"]))
    assert (settings.generations, settings.gnp.alpha, settings.islands.population) == (9, 0.001, 300)
    assert (settings.problem.map, settings.stop.agent_steps) == (str(tmp_path.resolve() / "m.txt"), 10**9)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.yaml").write_text("generations: 7")
    (tmp_path / "b.yaml").write_text("extends: ~/a.yaml")
    assert load_settings("~/b.yaml").generations == load_settings({"extends": "~/a.yaml"}).generations == 7


def test_an_island_overrides_only_its_own_settings():
    settings = load_settings(
        {"islands.overrides.1": {"population": 20, "gnp.epsilon": 0.3}, "gnp.alpha": 0.5}
    )
    own = [for_island(settings, island) for island in (0, 1)]
    assert [(s.islands.population, s.gnp.epsilon, s.gnp.alpha) for s in own] == [
        (100, 0.1, 0.5),
        (20, 0.3, 0.5),
    ]


def test_the_paper_preset_plays_the_papers_steps():
    plan = make_plan(load_settings("tileworld-paper"))
    settings = plan.settings
    assert (
        settings.generations
        * settings.islands.population
        * settings.training.episodes
        * plan.configs[0].turns
        == 4.05e9
    )
