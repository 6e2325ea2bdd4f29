"""Notices at once when Ray dies under a driver. Ray itself waits a minute, and then exits the process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from islands.cluster.quitting import Quitter


@contextmanager
def watched(servers: dict[str, str]) -> Iterator[None]:
    """Quit the work under way if one of `servers`, each a name and a HOST:PORT, dies."""
    ended = threading.Event()
    for server in servers.items():
        threading.Thread(target=_watch, args=(*server, ended), daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _watch(name: str, address: str, ended: threading.Event) -> None:
    """A death closes our idle connection, and refuses the next. Silence may be a link that will come back."""
    host, _, port = address.rpartition(":")
    while not ended.is_set():
        try:
            with socket.create_connection((host.strip("[]"), int(port)), timeout=1) as line:
                while not ended.is_set():
                    with suppress(TimeoutError):
                        if not line.recv(4096):
                            break
        except ConnectionRefusedError:
            if Quitter.current and not ended.is_set():
                Quitter.current.quit(f"Ray's {name} has died. Was it killed, or is memory short?")
            return
        except OSError:
            ended.wait(0.01)
