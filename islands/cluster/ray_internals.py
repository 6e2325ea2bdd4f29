"""All that touches Ray's insides. Most of it keeps a local run private, for which Ray has no switch."""

import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ray._private import node, ray_constants, services, utils, worker
from ray._private.services import canonicalize_bootstrap_address as canonical
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

from islands.cluster import forks

__all__ = ["canonical", "private", "servers", "without_uv"]

# Ray's processes inherit these.
_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_worker_niceness": "0",
    "RAY_max_direct_call_object_size": "1000000",  # a batch travels in the call, not through the object store
    "OPENBLAS_NUM_THREADS": "1",
}
#: The raylet needs an agent that lives as long as it does, as `cat` on its pipe will, and the agent's ports.
_NO_AGENT = (
    *("--dashboard_agent_command=cat", "--dashboard_agent_listen_port=-1"),
    *("--metrics-agent-port=-1", "--metrics_export_port=-1"),
)
#: Ray keeps sockets in its folder, and a socket's path is limited to 103 bytes.
LONGEST_PARENT = 18
# It reads process groups until our end of the pipe closes, which it does however we end.
_REAPER = 'while read -r group; do set -- "$@" "-$group"; done; kill -s KILL -- "$@"; sleep 1; rm -rf -- "$0"'


@contextmanager
def private() -> Iterator[dict[str, Any]]:
    """Gives `ray.init` the options for a Ray on loopback, with a token and a folder of its own."""
    parent, posix = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir(), os.name == "posix"
    if posix and (len(os.fsencode(parent)) > LONGEST_PARENT or not os.path.isdir(parent)):
        parent = "/tmp"
    try:
        with (
            tempfile.TemporaryDirectory(prefix="islands-", dir=parent, ignore_cleanup_errors=True) as folder,
            _reaped(folder) if posix else nullcontext(),
            patch.dict(os.environ, _LOCAL | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            # The API server asks cloud metadata addresses who we are, even with the dashboard off.
            patch.object(node.Node, "start_api_server"),
            # With all its modules, the dashboard's agent makes web requests of its own.
            patch.object(utils, "get_dashboard_dependency_error", return_value=ImportError()),
            patch.object(node.Node, "start_monitor"),  # the autoscaler
            patch.object(node.Node, "start_raylet", _start_raylet),
            _lean_raylet(folder) if forks.POSSIBLE else nullcontext(),
        ):
            _forget_token()
            # Ray opens its own folder to everyone, so that lies inside ours.
            yield {"address": "local", "include_dashboard": False, "_temp_dir": str(Path(folder, "ray"))}
    finally:
        _forget_token()


def without_uv() -> AbstractContextManager[Any]:
    """Under `uv run`, Ray would upload the working folder and install packages on every start."""
    return patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)


def servers() -> dict[str, str]:
    """The addresses of those that this driver cannot live without. A `ray://` client has none."""
    if not (own := worker.global_worker.node):
        return {}
    return {"GCS": own.gcs_address, "raylet": f"{own.node_ip_address}:{own.node_manager_port}"}


def _forget_token() -> None:
    """Ray keeps the first mode and token that it sees."""
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _reaped(folder: str) -> Iterator[None]:
    """Each of Ray's processes leads a group. If this process is killed, they and `folder` go too.

    So a SIGTERM to our own group does not end Ray before the last checkpoint, and after `kill -9`
    the raylet's agents do not stay on for minutes, trying to report its death.
    """
    command, quiet = ["/bin/sh", "-c", _REAPER, folder], subprocess.DEVNULL
    with subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as reaper:

        def start(*args: Any, **options: Any) -> Any:
            process = subprocess.Popen(*args, start_new_session=True, **options)
            assert reaper.stdin
            reaper.stdin.write(b"%d\n" % process.pid)
            return process

        try:
            with patch.object(services, "ConsolePopen", start):
                yield
        finally:
            reaper.kill()  # the groups have ended, and their numbers may be used again


@contextmanager
def _lean_raylet(folder: str) -> Iterator[None]:
    """Its workers are forks, and it starts no dashboard agent."""
    start = services.ConsolePopen

    def start_lean(command: list[str], **options: Any) -> Any:
        if command[0] == services.RAYLET_EXECUTABLE:  # of a flag's values, the last counts
            worker = next(word for word in command if word.startswith("--python_worker_command="))
            command = [*command, *_NO_AGENT, worker.replace("=", f"={subprocess.list2cmdline(asker)} ", 1)]
        return start(command, **options)

    with (
        forks.served(f"{folder}/forks", start) as asker,
        patch.object(services, "ConsolePopen", start_lean),
        patch.dict(os.environ, RAY_worker_maximum_startup_concurrency="64"),  # or one for each core
    ):
        yield


def _start_raylet(own: Any, *args: Any, start: Any = node.Node.start_raylet, **options: Any) -> None:
    """Ray looks for the new raylet only once a second."""
    start(own, *args, **options)
    deadline = time.monotonic() + 5
    while not own.get_gcs_client().get_all_node_info() and time.monotonic() < deadline:
        time.sleep(0.01)
