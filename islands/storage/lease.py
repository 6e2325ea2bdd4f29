"""Keeps two drivers from writing to one URI. Stores have no locks, so each leaves a file and renews it."""

import os
import random
import socket
import threading
import time
from contextlib import suppress
from uuid import uuid4

import psutil
from pyarrow import fs

from islands.evaluators.errors import InputError

PREFIX = ".driver,"
RENEWAL_SECONDS, LAPSE_SECONDS = 15, 120
TRIES = 4


class Lease:
    """A driver writes its file before it looks for others', so of any two at least one sees the other."""

    def __init__(self, files: fs.FileSystem, root: str, name: str) -> None:
        self._files, self._root, self._ended = files, root, threading.Event()
        self._own = f"{root}/{PREFIX}{socket.gethostname()},{os.getpid()},{uuid4().hex}"
        for _ in range(TRIES):
            self._write()
            if not (rival := self._rival()):
                threading.Thread(target=self._renew, daemon=True).start()
                return
            files.delete_file(self._own)
            time.sleep(random.uniform(0, 0.5))  # both may have given way
        raise InputError(
            f"{name} is in use by another process, {rival}. "
            f"If that was killed, try again in {LAPSE_SECONDS} seconds."
        )

    def check(self) -> None:
        if not self._files.get_file_info(self._own).is_file:
            raise OSError("another process has taken it over")

    def release(self) -> None:
        self._ended.set()
        with suppress(OSError):  # then it lapses
            self._files.delete_file(self._own)

    def _write(self) -> None:
        self._files.open_output_stream(self._own, compression=None).close()

    def _renew(self) -> None:
        while not self._ended.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                self.check()
                self._write()

    def _rival(self) -> str | None:
        now = self._files.get_file_info(self._own).mtime_ns  # by the store's clock
        for info in self._files.get_file_info(fs.FileSelector(self._root)):
            if info.base_name.startswith(PREFIX) and info.path != self._own:
                _, host, pid, _ = info.base_name.split(",")
                dead = host == socket.gethostname() and not psutil.pid_exists(int(pid))
                if not dead and now - info.mtime_ns < LAPSE_SECONDS * 1e9:
                    return f"{pid} on {host}"
                with suppress(FileNotFoundError):
                    self._files.delete_file(info.path)
        return None
