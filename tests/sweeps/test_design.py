import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from islands import sweep
from islands.evaluators.errors import InputError
from islands.settings.load import locate, preset_names
from islands.sweeps.design import load_design

ROOT = Path(__file__).parents[2]


def test_layers_grids_and_seeds(tmp_path):
    (tmp_path / "s.yaml").write_text("""
        base: {extends: tileworld-quick, generations: 7, islands.count: 3}
        seeds: 2
        grid: {islands: {population: [10, 20]}}
        conditions:
          tiles: {islands.count: 5, problem.map: room.txt}
          tasks: {extends: allocation-paper, seeds: [4, 9], grid: {objectives: [[error], [time]]}}
    """)
    design = load_design(tmp_path / "s.yaml", {"test.episodes": 3})
    found = {c.name: (c.settings.problem.name, c.settings.islands.count, c.seeds) for c in design.conditions}
    assert list(found.items())[1:3] == [
        ("tiles, islands.population=20", ("tileworld", 5, [0, 1])),
        ('tasks, islands.population=10, objectives=["error"]', ("allocation", 3, [4, 9])),
    ]
    assert design.runs == 12 and design.conditions[0].settings.problem.map == str(tmp_path / "room.txt")
    assert {(c.settings.generations, c.settings.test.episodes) for c in design.conditions} == {(7, 3)}


def test_a_run_s_preset_with_seeds_is_a_sweep():
    (only,) = load_design("tileworld-paper", {"seeds": 3}).conditions
    assert (only.seeds, only.settings.generations) == ([0, 1, 2], 1500)


def test_names_are_never_paths():
    names = ["../up", "a/b", "a_b", "a b", "..", "ö"]
    design = load_design({"seeds": 1, "conditions": dict.fromkeys(names)})
    folders = [Path(condition.folder(0)) for condition in design.conditions]
    assert len(set(folders)) == len(names)
    assert all(len(folder.parts) == 3 and not folder.parts[1].startswith(".") for folder in folders)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditions: {a: , b: {generatons: 3}}", "condition `b`: `generatons` is not a key; did you mean"),
        ("conditions: {a: , b: {problem.map: none.txt}}", "condition `b`: .*none.txt"),
        ("conditions: {a: , b: {objectives: [fun]}}", "condition `b`: objectives: 'fun'"),
        ("grid: {gnp.epsilon: [0.1, 7]}", "condition `gnp.epsilon=7`"),
        ("grid: {gnp.epsilon: 0.1}", "must be a list"),
        ("grid: {generations: [1, 1]}", "two conditions are called"),
        (
            "grid: {generations: [1]}, conditions: {a: {generations: 2}}",
            "both by the grid and by the condition",
        ),
        ("grid: {" + ", ".join(f"k{n}: [1, 2]" for n in range(40)) + "}", "past the limit"),
        ("condtions: {}", "did you mean `conditions`"),
        ("conditions: [a, b]", "must hold lines"),
        ("conditions: {off: {}}", "put it in quotes"),
        ("conditions: {a: {seed: 3}}", "`seed` cannot be set"),
        ("conditions: {a: {seeds: [1, 1]}}", "a seed twice"),
        ("conditions: {a: {seeds: 100000000000000000000}}", "from 1 to 100,000"),
        ("conditions: {a: {seeds: 0}}", "from 1 to 100,000"),
        ("generations: 3", "goes under `base`"),
        ("compare: [[base, other]]", "`other` names no condition"),
        ("compare: [base, base]", "list of pairs"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"{{seeds: 2, {text}}}")
    with pytest.raises(InputError, match=message):
        sweep(tmp_path / "s.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_driver_refuses_without_loading_ray(tmp_path):
    (tmp_path / "s.yaml").write_text("{seeds: 2, conditions: {a: , b: {generatons: 3}}}")
    command = [sys.executable, "-X", "importtime", ROOT / "driver.py", "s.yaml", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "islands: s.yaml: condition `b`" in done.stderr
    assert not re.search(r"(?m)\| +(ray|numba)$|Traceback", done.stderr)


def test_the_presets_and_the_manual_s_sweep_load():
    studies = [name for name in preset_names() if "seeds" in yaml.safe_load(locate(name).read_text())]
    manual = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/sweeps.md").read_text(), re.S)[1]
    assert all(load_design(source).runs > 1 for source in (*studies, yaml.safe_load(manual)))


@pytest.mark.parametrize("name", ["cluster.yaml", "examples/cloud.yaml"])
def test_cluster_files_fit_ray_s_schema(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = yaml.safe_load((ROOT / name).read_text())
    local = config["provider"]["type"] == "local"  # a cloud's defaults need that cloud's library
    validate_config(prepare_config(config) if local else {"cluster_synced_files": []} | config)
    assert config["auth_mode"] == "token"
    assert all((ROOT / path).exists() for path in config["file_mounts"].values())
