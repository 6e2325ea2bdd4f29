"""Starting Ray, or joining a cluster, so that a local run stays on its machine and leaves nothing behind."""

import logging
import os
import re
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from evaluators.errors import InputError
from islands.cluster.capacity import cores
from islands.cluster.lifeline import watched
from islands.cluster.reaping import reaped
from islands.cluster.scratch import scratch_folder

# Ray's processes inherit these.
_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_worker_niceness": "0",
    "RAY_max_direct_call_object_size": "1000000",  # a batch travels in the call, not through the object store
    "OPENBLAS_NUM_THREADS": "1",
}
PRINT_SECONDS = 0.4  # Ray looks for what its workers printed every 0.1 s


def ray_is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def ray_session(address: str | None = None, runtime_env: dict[str, Any] | None = None) -> Iterator[None]:
    """Use the Ray that the caller started, or join `address`, or start a private one and end it after."""
    # Imported before anything is changed, so that the caller's own use of Ray is as it would have been.
    import ray
    from ray._private import ray_constants, worker

    address = None if address == "local" else address  # Ray's word for a new one
    if ray.is_initialized():
        _require_joined(address)
        with watched(_servers()):
            yield
        return
    with ExitStack() as stack:
        # Or `uv run` builds a new environment on every start.
        stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        stack.enter_context(patch.object(worker, "print_to_stdstream", _relay))
        folder = None if address else stack.enter_context(_private())
        before = set(psutil.Process().children(recursive=True))
        try:
            with _own_sigterm():
                options = {"runtime_env": runtime_env, "logging_level": logging.ERROR}
                if address:
                    _join(address, options)
                else:
                    ray.init(
                        "local", num_cpus=cores(), include_dashboard=False, _temp_dir=str(folder), **options
                    )
            with watched(_servers()):
                yield
        finally:
            if ray.is_initialized() and (folder is None or _has_printed(folder)):
                time.sleep(PRINT_SECONDS)
            started = set(psutil.Process().children(recursive=True)) - before
            ray.shutdown()
            _end(started)


@contextmanager
def _private() -> Iterator[Path]:
    """Set up for a Ray on loopback, with a token and a folder of its own."""
    from ray._private import node, ray_constants, services, utils
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    def forget() -> None:
        """Ray keeps the first mode and token that it sees."""
        Config.initialize("")
        AuthenticationTokenLoader.instance().reset_cache()

    try:
        with (
            reaped() if os.name == "posix" else nullcontext(services.ConsolePopen) as popen,
            patch.dict(os.environ, _LOCAL | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            # The API server asks cloud metadata addresses who we are, even with the dashboard off.
            patch.object(node.Node, "start_api_server"),
            # One machine needs neither an autoscaler nor a dashboard's agent: 130 MB between them.
            patch.object(node.Node, "start_monitor"),
            patch.object(utils, "get_dashboard_dependency_error", return_value=ImportError()),
            patch.object(services, "ConsolePopen", popen),
            scratch_folder() as folder,
        ):
            forget()
            yield folder / "ray"  # Ray opens its own folder to everyone
    finally:
        forget()


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    try:
        ray.init(address, **options)
    except ray.exceptions.AuthenticationError:
        raise InputError(f"--address {address}: it needs the cluster's token in ~/.ray/auth_token") from None
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--address {address}: no Ray cluster answers there ({error})") from None


def _require_joined(address: str | None) -> None:
    import ray
    from ray._private.services import canonicalize_bootstrap_address

    if not address or address == "auto":
        return
    joined = ray.get_runtime_context().gcs_address
    with suppress(ValueError, OSError):
        if "://" not in address and joined in (address, canonicalize_bootstrap_address(address)):
            return
    raise InputError(
        f"address {address}: this process is already connected to the Ray at {joined}. "
        "Leave the address out to use that one, or call ray.shutdown() first."
    )


def _servers() -> dict[str, str]:
    """Those that this driver cannot live without. A `ray://` client has none."""
    from ray._private.worker import global_worker

    if not (node := global_worker.node):
        return {}
    return {"GCS": node.gcs_address, "raylet": f"{node.node_ip_address}:{node.node_manager_port}"}


def _relay(batch: dict[str, Any], ignore_prefix: bool = False) -> None:
    """Show what users' code prints in a worker. Of Ray's own remarks, only shortages matter to them."""
    for line in batch["lines"]:
        if batch["pid"] not in ("raylet", "autoscaler") or re.search("memory pressure|% full", line):
            print(line, file=sys.stderr if batch["is_err"] else sys.stdout, flush=True)


def _has_printed(folder: Path) -> bool:
    """Ray's own lines in a worker's log are like `:job_id:01000000`."""
    for log in folder.glob("session_latest/logs/worker-*.[oe][ur][tr]"):
        with log.open("rb") as lines:
            if any(not line.startswith(b":") for line in lines):
                return True
    return False


@contextmanager
def _own_sigterm() -> Iterator[None]:
    """Ray installs a SIGTERM handler that exits; ours must stay, to write a last checkpoint."""
    handler = signal.getsignal(signal.SIGTERM)
    yield
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)


def _end(processes: set[psutil.Process]) -> None:
    """`ray.shutdown` returns while its workers are still alive."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=0.2)
