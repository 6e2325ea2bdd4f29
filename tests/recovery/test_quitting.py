"""A second signal always quits, and the death of Ray is told in our words."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml

import islands
from benchmarks.faults import Driver, living, until
from islands.cluster.sentry import ECHO_SECONDS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="reads other processes as Linux shows them"),
]

SCRIPT = """
import sys, islands
try:
    getattr(islands, sys.argv[1])("job.yaml", out="out", inline=sys.argv[2] == "inline")
except (KeyboardInterrupt, islands.RunError) as error:
    print("The script goes on after", type(error).__name__, error)
"""


def write_job(folder, where="python", sweep=False):
    settings = {
        "problem": {"name": "troubles:Stuck", "arguments": {"flag": str(folder / "flag"), "where": where}},
        "code_folder": str(Path(__file__).parent),
        "representation": "decision-tree",
        "generations": 1_000_000,
        "islands": {"count": 1, "population": 8},
        "evaluators": {"count": 0},
        "rules": {"enabled": False},
        "checkpoint": {"seconds": 0.2},
        "report": False,
    }
    (folder / "run.yaml").write_text(yaml.safe_dump(settings))
    (folder / "job.yaml").write_text(yaml.safe_dump({"base": "run.yaml", "seeds": 1} if sweep else settings))


class Script(Driver):
    def __init__(self, folder, *arguments):
        self.log, command = folder / "log", [sys.executable, "-c", SCRIPT, *arguments]
        with self.log.open("w") as out:
            self.process = psutil.Popen(command, cwd=folder, stdout=out, stderr=subprocess.STDOUT)
        self.family = {self.process: 0.0}


def under_way(driver, folder):
    until(lambda: driver.ended or list(folder.glob("out/**/*.ckpt")))
    assert driver.processes() and not driver.ended, driver.log.read_text()


def server(driver, name):
    return next(process for process in driver.processes() if process.name() == name)


def signal_twice(driver, number=signal.SIGINT):
    for _ in range(2):
        time.sleep(10 * ECHO_SECONDS)
        driver.process.send_signal(number)


def outcome(driver):
    until(lambda: driver.ended and not living(list(driver.family)), 50)
    return driver.process.returncode, driver.log.read_text()


@pytest.mark.parametrize(
    ("where", "number", "code"),
    [
        ("python", signal.SIGTERM, 0),
        ("compiled", signal.SIGINT, 130),
        ("holding the GIL", signal.SIGTERM, -9),
    ],
)
def test_a_script_that_is_stuck_inline_is_ended_only_if_it_must_be(tmp_path, where, number, code):
    write_job(tmp_path, where)
    with Script(tmp_path, "run", "inline") as driver:
        under_way(driver, tmp_path)
        (tmp_path / "flag").touch()
        until((tmp_path / "flag.stuck").exists)
        signal_twice(driver, number)
        ended, log = outcome(driver)
    assert ended == code, log
    assert log.count("islands resume out") == 1
    assert ("goes on after KeyboardInterrupt" in log) == (where == "python")
    assert islands.load(tmp_path / "out").summary["generations"] > 0


@pytest.mark.parametrize(("command", "name"), [("run", "raylet"), ("sweep", "gcs_server")])
def test_a_script_gets_its_keyboard_interrupt_while_ray_is_stopped(tmp_path, command, name):
    write_job(tmp_path, sweep=command == "sweep")
    with Script(tmp_path, command, "ray") as driver:
        under_way(driver, tmp_path)
        server(driver, name).suspend()
        (tmp_path / "flag").touch()
        until((tmp_path / "flag.stuck").exists)
        signal_twice(driver)
        ended, log = outcome(driver)
    assert ended == 0 and "goes on after KeyboardInterrupt" in log, log


@pytest.mark.parametrize(("command", "name"), [("run", "gcs_server"), ("sweep", "raylet")])
def test_the_death_of_ray_is_an_error_that_says_how_to_go_on(tmp_path, command, name):
    write_job(tmp_path, sweep=command == "sweep")
    with Driver(tmp_path / "log", command, "job.yaml", "--out", "out", cwd=tmp_path) as driver:
        under_way(driver, tmp_path)
        server(driver, name).kill()
        ended, log = outcome(driver)
    assert ended == 1 and "has died" in log and "Traceback" not in log, log
    assert ("islands resume out" if command == "run" else "same command again") in log
    if command == "run":
        assert json.loads((tmp_path / "out/summary.json").read_text())["status"] == "failed"
