"""What a process on a cluster's head can tell of that cluster, and waiting for its machines."""

import json
import os
import tempfile
import time
from pathlib import Path

from islands.cluster.watcher import Watcher
from islands.storage.places import in_job

WAIT_SECONDS = 600


def on_cluster() -> bool:
    """Whether `ray start` runs on this machine."""
    temporary = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    return in_job() or Path(temporary, "ray", "ray_current_cluster").exists()


def launched_nodes() -> int:
    """How many machines `ray up` was told to start, the head included. It leaves its settings here."""
    try:
        kinds = json.loads((Path.home() / "ray_bootstrap_config.yaml").read_bytes())["available_node_types"]
    except (OSError, ValueError, KeyError):
        return 1
    return 1 + sum(kind.get("min_workers", 0) for kind in kinds.values())


def wait_for_nodes(expected: int, watcher: Watcher) -> None:
    """`ray up` returns before the workers have joined."""
    import ray

    deadline, seen = time.monotonic() + WAIT_SECONDS, 0
    while (alive := sum(node["Alive"] for node in ray.nodes())) < expected and not watcher.interrupted:
        if time.monotonic() > deadline:
            watcher.say(
                f"Going on with {alive} of {expected} nodes; `ray monitor` shows what holds the rest up."
            )
            return
        if alive != seen:
            watcher.say(f"Waiting for nodes: {alive} of {expected} have joined (--nodes sets how many).")
        seen = alive
        time.sleep(0.5)
