"""The command, with a Ray of its own: signals, kills of the driver, and what it leaves behind."""

import ipaddress
import json
import os
import random
import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress

import psutil
import pytest
import yaml

import islands
from benchmarks.faults import ACTORS, Driver, trial, until
from islands.cluster.watcher import ECHO_SECONDS
from islands.settings.load import load_settings

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="reads other processes as Linux shows them"),
]


def endless(job, **options):
    """A run that goes on until it is stopped, and its folder."""
    folder, settings = job.folder(), load_settings(job.source, job.changes | {"generations": 1_000_000})
    file = folder.with_suffix(".yaml")
    file.write_text(yaml.safe_dump(settings.model_dump(mode="json", exclude_unset=True)))
    return Driver(folder.with_suffix(".log"), "run", file, "--out", folder, **options), folder


def saved_generations(folder):
    file = folder / "summary.json"
    return json.loads(file.read_text())["generations"] if file.exists() else 0


def under_way(driver, folder):
    until(lambda: driver.ended or saved_generations(folder) > 3)
    assert driver.processes() and not driver.ended, driver.log.read_text()


def resumes_exactly(job, folder):
    changes = {"generations": saved_generations(folder) + 40}  # past any island, even one a checkpoint ahead
    return job.agrees(islands.resume(folder, changes, inline=True), changes)


def stopped_cleanly(driver, folder):
    assert driver.wait() == 130, driver.log.read_text()
    assert f"islands resume {folder}" in driver.log.read_text()
    run = islands.load(folder)
    assert run.summary["status"] == "interrupted"
    return len(run.history) >= 8 and "champion" in run.summary["test"]


def test_ctrl_c_on_one_core_with_nothing_leaving_the_machine(gnp):
    """Whatever asks for a web address, such as a cloud's metadata, reaches the proxy instead."""
    with socket.create_server(("127.0.0.1", 0)) as proxy, tempfile.TemporaryDirectory() as home:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {k: v for k, v in os.environ.items() if not k.lower().startswith(("ray_", "no_proxy"))}
        env |= {name: address for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")}
        env |= {"HOME": home, "no_grpc_proxy": "127.0.0.1,localhost"}
        core = {min(os.sched_getaffinity(0))}
        driver, folder = endless(gnp, env=env, preexec_fn=lambda: os.sched_setaffinity(0, core))
        with driver:
            under_way(driver, folder)
            sockets = []
            for process in driver.processes():
                with suppress(psutil.NoSuchProcess):
                    sockets += process.net_connections("inet")
            with pytest.raises(islands.InputError, match="in use by another process"):
                islands.resume(folder, inline=True)
            os.killpg(driver.process.pid, signal.SIGINT)  # as a terminal does
            assert stopped_cleanly(driver, folder)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
        assert not os.path.exists(f"{home}/.ray")
    assert sum(one.status == psutil.CONN_LISTEN for one in sockets) >= 5
    for end in (end for one in sockets for end in (one.laddr, one.raddr) if end):
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback, end
    assert resumes_exactly(gnp, folder)


def test_sigterm_to_the_whole_group(gp):
    driver, folder = endless(gp)
    with driver:
        under_way(driver, folder)
        os.killpg(driver.process.pid, signal.SIGTERM)
        assert stopped_cleanly(driver, folder)
    assert resumes_exactly(gp, folder)


def test_a_second_signal_quits_while_an_island_hangs(gp):
    driver, folder = endless(gp)
    with driver:
        under_way(driver, folder)
        driver.processes(ACTORS["island"])[0].suspend()  # the first signal alone would wait for it
        driver.process.send_signal(signal.SIGINT)
        until(lambda: "Stopping" in driver.log.read_text())
        for _ in range(2):  # the third meets the clean-up
            time.sleep(2 * ECHO_SECONDS)
            driver.process.send_signal(signal.SIGINT)
        assert driver.wait() in (130, -signal.SIGINT), driver.log.read_text()
        assert "StackTrace" not in driver.log.read_text()
        assert f"islands resume {folder}" in driver.log.read_text()
    assert resumes_exactly(gp, folder)


def test_kill_9_of_the_driver_leaves_no_process(gnp):
    driver, folder = endless(gnp)
    with driver:
        under_way(driver, folder)
        [reaper] = driver.processes("/bin/sh")
        assert os.path.isdir(scratch := reaper.cmdline()[-1])
        driver.process.kill()
        until(lambda: not driver.processes(), 30)  # left alone, Ray's agents stay for over a minute
    assert not os.path.exists(scratch)
    assert resumes_exactly(gnp, folder)


def test_the_fault_script(gnp, tmp_path):
    victims = [
        ("island", "starting"),
        ("evaluator", "evolving"),
        ("pool", "evolving"),
        ("evaluator", "tuning"),
    ]
    kills = trial(gnp.source | {"generations": 100}, tmp_path, victims, random.Random(0))
    assert kills.total() >= 2
