"""A private Ray, as seen from a process that imported Ray first and starts two in a row."""

import ipaddress
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from islands.cluster.scratch import LOCK, scratch_folder

SCRIPT = """
import json, os, psutil, ray
from islands.cluster.session import ray_session

class Talker:
    def talk(self, number):
        print("a word from actor", number)

before, seen = dict(os.environ), []
for number in range(2):
    with ray_session():
        actor = ray.remote(Talker).remote()
        ray.get(actor.talk.remote(-1))
        family = psutil.Process(), *psutil.Process().children(True)
        sockets = [s for process in family for s in process.net_connections()]
        seen.append({
            "addresses": [end.ip for s in sockets for end in (s.laddr, s.raddr) if end],
            "token": os.environ["RAY_AUTH_TOKEN"],
            "folder": ray._private.worker.global_worker.node.get_temp_dir_path(),
        })
        assert os.stat(os.path.dirname(seen[-1]["folder"])).st_mode & 0o777 == 0o700
        ray.get(actor.talk.remote(number))
assert "RAY_AUTH_TOKEN" not in os.environ and ray._private.ray_constants.ENABLE_RAY_CLUSTER == CLUSTERS
print(json.dumps(seen))
"""


def test_two_sessions_stay_on_loopback_pass_prints_on_and_leave_nothing(tmp_path):
    script = SCRIPT.replace("CLUSTERS", str(sys.platform == "linux"))
    with socket.create_server(("127.0.0.1", 0)) as proxy:  # any web request would come here
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        env |= {"HOME": str(tmp_path), "http_proxy": url, "https_proxy": url}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
        assert not select.select([proxy], [], [], 0)[0]
    assert done.returncode == 0, done.stderr
    *printed, last = done.stdout.splitlines()
    assert printed == [f"a word from actor {number}" for number in (-1, 0, -1, 1)]
    first, second = json.loads(last)
    assert first["token"] != second["token"]
    for session in (first, second):
        addresses = [ipaddress.ip_address(text.removeprefix("::ffff:")) for text in session["addresses"]]
        assert addresses and all(address.is_loopback for address in addresses)
        assert not Path(session["folder"]).exists()
    assert not (tmp_path / ".ray").exists()


def test_a_killed_process_s_folder_is_removed_and_a_live_one_s_is_not(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        monkeypatch.setenv("RAY_TMPDIR", parent)
        dead, live, other = (Path(parent, name) for name in ("islands-dead", "islands-live", "islands-mine"))
        for folder in (dead, live, other):
            folder.mkdir()
        (dead / LOCK).touch()
        with FileLock(live / LOCK):
            for folder in (dead, live):
                os.utime(folder / LOCK, (0, 0))
            with scratch_folder() as own:
                assert set(Path(parent).iterdir()) == {live, other, own}
        assert not own.exists()
