"""Quits work that will not stop: by KeyboardInterrupt if Python gets a turn, else by ending the process."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from islands.cluster import sentry

#: How long the main thread has to take the KeyboardInterrupt, and then to clean up.
ANSWER_SECONDS, CLEAN_UP_SECONDS = 4, 20

if hasattr(os, "register_at_fork"):  # a forked child's signals are not ours
    os.register_at_fork(after_in_child=lambda: Quitter.current and signal.set_wakeup_fd(-1))


class Quitter:
    """`notice` is shown on the first signal, and `farewell` says how to go on."""

    current: "Quitter | None" = None

    def __init__(self, notice: str, farewell: str) -> None:
        self._notice, self._farewell = notice, farewell
        self.wanted = self.answered = False
        self.failure: str | None = None
        self._left = threading.Event()
        self._others = set(psutil.Process().children(recursive=True))

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Python's handlers wait for compiled code to return, but the wake-up pipe is written at once."""
        command = [sys.executable, "-IS", sentry.__file__, str(os.getpid()), self._farewell]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, start_new_session=True) as process:
            assert process.stdin and process.stdout
            wake = process.stdin.fileno()
            if os.name == "posix":
                os.set_blocking(wake, False)
            listener = threading.Thread(target=self._listen, args=(process.stdout.fileno(), wake))
            listener.start()
            before = Quitter.current, signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
            Quitter.current = self
            try:
                yield
            finally:
                self._left.set()
                Quitter.current = before[0]
                signal.set_wakeup_fd(before[1])
                process.kill()
                listener.join()

    def quit(self, failure: str | None = None) -> None:
        """From another thread. It returns once the work has been left."""
        self.wanted, self.failure = True, failure or self.failure
        for process in psutil.Process().children():
            with suppress(psutil.Error):  # a call into Ray waits for a stopped one, deaf to signals
                if process.name() in ("raylet", "gcs_server"):
                    process.resume()
        began = time.monotonic()
        while not self._left.is_set():
            patient = self.answered or _compiling()
            if time.monotonic() - began > ANSWER_SECONDS + patient * CLEAN_UP_SECONDS:
                self._exit()
            _thread.interrupt_main()  # again and again: users' code may swallow it
            self._left.wait(0.5)

    def _listen(self, news: int, wake: int) -> None:
        while heard := os.read(news, 1):
            with suppress(OSError):  # the same Ctrl-C ends a `| tee`
                if heard == sentry.SECOND:
                    os.write(wake, sentry.ANSWER)
                    self.quit()
                elif self._notice and not self.wanted:
                    os.write(2, f"\n{self._notice}\n".encode())

    def _exit(self) -> None:
        with suppress(OSError):
            sentry.say(f"{self.failure or 'Quit.'} {self._farewell}")
        for process in set(psutil.Process().children(recursive=True)) - self._others:
            with suppress(psutil.Error):
                process.kill()
        os._exit(1 if self.failure else 130)


def _compiling() -> bool:
    """LLVM takes seconds over one call, but does return."""
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return frame.f_globals.get("__name__", "").startswith("llvmlite")
