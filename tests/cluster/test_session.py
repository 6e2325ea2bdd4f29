"""A private Ray, as seen from a process that imported Ray first and starts two in a row."""

import ipaddress
import json
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

SCRIPT = """
import json, os, psutil, ray
from islands.cluster.session import ray_session

class Talker:
    def talk(self):
        pass

before, seen = dict(os.environ), []
for number in range(2):
    with ray_session():
        actor = ray.remote(Talker).remote()
        ray.get(actor.talk.remote())
        family = psutil.Process(), *psutil.Process().children(True)
        sockets = [s for process in family for s in process.net_connections()]
        seen.append({
            "addresses": [end.ip for s in sockets for end in (s.laddr, s.raddr) if end],
            "token": os.environ["RAY_AUTH_TOKEN"],
            "folder": ray._private.worker.global_worker.node.get_temp_dir_path(),
        })
        assert os.stat(os.path.dirname(seen[-1]["folder"])).st_mode & 0o777 == 0o700
assert "RAY_AUTH_TOKEN" not in os.environ and ray._private.ray_constants.ENABLE_RAY_CLUSTER == CLUSTERS
print(json.dumps(seen))
"""


def test_two_sessions_stay_on_loopback_and_leave_nothing(tmp_path):
    script = SCRIPT.replace("CLUSTERS", str(sys.platform == "linux"))
    with socket.create_server(("127.0.0.1", 0)) as proxy:  # any web request would come here
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        env |= {"HOME": str(tmp_path), "http_proxy": url, "https_proxy": url}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
        assert not select.select([proxy], [], [], 0)[0]
    assert done.returncode == 0, done.stderr
    first, second = json.loads(done.stdout.splitlines()[-1])
    assert first["token"] != second["token"]
    for session in (first, second):
        addresses = [ipaddress.ip_address(text.removeprefix("::ffff:")) for text in session["addresses"]]
        assert addresses and all(address.is_loopback for address in addresses)
        assert not Path(session["folder"]).exists()
    assert not (tmp_path / ".ray").exists()
