"""One run on Ray's fake multi-node provider, from the head alone. `run` starts it, with no route out."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ray
from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID, FakeMultiNodeProvider

MODULE = '''
import os
import time
from pathlib import Path

import islands


class Coins(islands.Environment):
    judgments = {"coin": ("heads", "tails")}
    actions = ("heads", "tails")
    steps = 50
    compiles = False

    def __init__(self, folder):
        self.folder, self.coin = folder, 0

    def reset(self):
        """Each machine leaves its mark. Until three have, episodes are slow, at no cost in CPU."""
        if machine := on_ray():
            Path(self.folder, machine).touch()
            time.sleep(0.02 * (len(os.listdir(self.folder)) < 3))

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.coin = self.randint(2)

    def act(self, agent, action):
        return float(action == self.coin)


def on_ray():
    import ray

    return ray.is_initialized() and ray.get_runtime_context().get_node_id()
'''
SETTINGS = """
problem: {{name: "coins:Coins", arguments: {{folder: {marks}}}}}
representation: gnp
generations: 24
islands: {{count: 2, population: 40}}
training.episodes: 4
migration: {{mode: lagged, interval: 3, lag: 2}}
evaluators.most: 3
rules.enabled: false
"""


def machines():
    return sum(node["Alive"] for node in ray.nodes())


def run(folder, name, *options):
    command = [sys.executable, "-m", "islands", "run", "run.yaml", "--out", name, *options]
    subprocess.run(command, cwd=folder, check=True)
    return json.loads((folder / name / "summary.json").read_text())


def start_head(folder):
    worker = {"resources": {"CPU": 1, "object_store_memory": 10**8}, "node_config": {}, "max_workers": 4}
    # As `external`, since Ray's wheel lacks the file of defaults that its own name for it would load.
    provider = {"type": "external", "module": f"{FakeMultiNodeProvider.__module__}.FakeMultiNodeProvider"}
    provider |= {"use_node_id_as_ip": True, "disable_node_updaters": True}
    provider |= {
        "disable_launch_config_check": True,
        "launch_multiple": True,
        "head_node_id": FAKE_HEAD_NODE_ID,
    }
    commands = ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray")
    config = {
        "cluster_name": "growth",
        "max_workers": 4,
        "idle_timeout_minutes": 0.1,
        "upscaling_speed": 1.0,
        "provider": provider,
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 1}, "node_config": {}, "max_workers": 0},
            "worker": worker | {"min_workers": 0},
        },
        **{key: {} for key in ("auth", "docker", "file_mounts")},
        **{f"{name}_commands": [] for name in commands},
        "cluster_synced_files": [],
    }
    (file := folder / "cluster.json").write_text(json.dumps(config))
    subprocess.run(["ray", "get-auth-token", "--generate"], check=True, capture_output=True)
    switches = {"RAY_FAKE_CLUSTER": "1", "RAY_enable_autoscaler_v2": "1"}
    switches |= {"AUTOSCALER_UPDATE_INTERVAL_S": "1", "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD_NODE_ID}
    switches |= {"RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID}
    command = [
        "ray",
        "start",
        "--head",
        "--num-cpus=1",
        f"--autoscaling-config={file}",
        "--include-dashboard=false",
    ]
    subprocess.run(
        [*command, "--disable-usage-stats"], env=os.environ | switches, check=True, stdout=subprocess.DEVNULL
    )


def main(folder):
    (marks := folder / "marks").mkdir()
    (folder / "coins.py").write_text(MODULE)
    (folder / "run.yaml").write_text(SETTINGS.format(marks=marks))
    start_head(folder)
    try:
        ray.init("auto")
        assert machines() == 1
        grown = run(folder, "grown", "--address", "auto")
        assert (grown["hosts"], len(list(marks.iterdir())), len(ray.nodes())) == (3, 3, 3)
        deadline = time.monotonic() + 120
        while machines() > 1:
            assert time.monotonic() < deadline, "the machines were not let go"
            time.sleep(1)
    finally:
        ray.shutdown()
        subprocess.run(["ray", "stop", "--force"], capture_output=True)
    assert run(folder, "alone", "--inline")["digest"] == grown["digest"]
    print("The run grew the cluster to 3 machines, used them, let them go, and has the digest of one.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
