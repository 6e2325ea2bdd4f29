"""Starting Ray, or joining a cluster, so that a local run stays on its machine and leaves nothing behind."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import psutil

from islands.cluster.capacity import cores
from islands.cluster.lifeline import watched
from islands.evaluators.errors import InputError


def ray_is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def ray_session(address: str | None = None) -> Iterator[None]:
    """Use the Ray that the caller started, or join `address`, or start a private one and end it after."""
    import ray

    from islands.cluster.ray_internals import canonical, private, servers, without_uv

    address = None if address == "local" else address  # Ray's word for a new one
    if ray.is_initialized():
        joined, same = ray.get_runtime_context().gcs_address, not address or address == "auto"
        with suppress(ValueError, OSError):
            same = same or ("://" not in str(address) and joined in (address, canonical(address)))
        if not same:
            raise InputError(
                f"address {address}: this process is already connected to the Ray at {joined}. "
                "Leave the address out to use that one, or call ray.shutdown() first."
            )
        with watched(servers()):
            yield
        return
    with without_uv(), nullcontext() if address else private() as options:
        before, sigterm = set(psutil.Process().children(recursive=True)), signal.getsignal(signal.SIGTERM)
        try:
            if options:
                ray.init(**options, num_cpus=cores(), logging_level=logging.ERROR)
            else:
                _join(ray, address)
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, sigterm)  # Ray's handler exits, with no last checkpoint
            with watched(servers()):
                yield
        finally:
            started = set(psutil.Process().children(recursive=True)) - before
            ray.shutdown()  # it returns while its workers are still alive
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(started, timeout=0.2)


def _join(ray: Any, address: str | None) -> None:
    try:
        ray.init(address, logging_level=logging.ERROR)
    except ray.exceptions.AuthenticationError:
        raise InputError(f"--address {address}: it needs the cluster's token in ~/.ray/auth_token") from None
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--address {address}: no Ray cluster answers there ({error})") from None
