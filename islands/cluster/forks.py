"""Starts a private Ray's workers as forks of one process that has imported what they need.

A new interpreter takes a second and 100 MB to get that far. This file runs as a script, in two roles:

    forks.py serve FD PATH...       the process that is forked, listening on the socket FD
    forks.py ask SOCKET COMMAND...  what the raylet starts in place of a worker's COMMAND
"""

import gc
import marshal
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

POSSIBLE = sys.platform == "linux"  # elsewhere, system libraries do not survive a fork
STREAMS = (0, 1, 2)
MODULES = (
    *("islands.cluster.actors", "islands.evolution.island", "islands.rules.pool"),
    *("islands.evaluators.user.guarded", "islands.programs.gnp.graphs", "islands.search.memetic"),
    *("pyarrow.json", "pyarrow.parquet", "pydantic.v1"),  # Ray imports these where it finds them
)


@contextmanager
def served(path: str, start: Callable[..., Any]) -> Iterator[list[str]]:
    """The words to put before a worker's command. `start` is like `subprocess.Popen`."""
    from subprocess import DEVNULL

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-P", __file__, "serve", str(listener.fileno()), *map(str, sys.path)]
        server = start(command, pass_fds=[listener.fileno()], stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    try:
        yield [sys.executable, "-IS", __file__, "ask", path]
    finally:
        server.kill()
        server.wait()


def ask(path: str, *command: str) -> None:
    """A worker with a runtime environment of its own, or that finds no server, starts as usual."""
    if not any(word.startswith("--serialized-runtime-env-context") for word in command):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as server:
            server.connect(path)
            socket.send_fds(server, [b"."], STREAMS)
            return server.sendall(marshal.dumps((command, dict(os.environ))))
    os.execv(command[0], command)


def serve(descriptor: str, *path: str) -> None:
    from runpy import run_path

    _import_from(path)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a worker that has ended
    with socket.socket(fileno=int(descriptor)) as listener:
        while True:
            with listener.accept()[0] as asker:
                if not os.fork():
                    _take_place_of(asker)
                    break
    run_path(sys.argv[0], run_name="__main__")


def _import_from(path: tuple[str, ...]) -> None:
    """The path is the driver's, so that both have the same modules."""
    gc.disable()
    own, sys.path[:] = sys.path[:], path
    for name in MODULES:
        import_module(name)
    import_module("islands.evaluators.jit.cache").load_compiler()
    sys.path[:] = own
    gc.freeze()  # or the collector would write to every page, and so copy it
    gc.enable()


def _take_place_of(asker: socket.socket) -> None:
    os.setpgid(0, 0)  # the raylet ends a worker's whole group
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for given, stream in zip(socket.recv_fds(asker, 1, len(STREAMS))[1], STREAMS, strict=True):
        os.dup2(given, stream)
        os.close(given)
    with asker.makefile("rb") as request:
        command, environment = marshal.load(request)
    # What comes before the worker's script, and `--language`, are for a launcher that has nothing to do here.
    script = next(at for at, word in enumerate(command) if word.endswith("default_worker.py"))
    sys.argv[:] = [word for word in command[script:] if not word.startswith("--language=")]
    os.environ.update(environment)
    import_module("numpy.random").seed()  # or all would draw the same numbers


if __name__ == "__main__":
    (serve if sys.argv[1] == "serve" else ask)(*sys.argv[2:])
