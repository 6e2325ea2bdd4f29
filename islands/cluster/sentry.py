"""A small process that hears the driver's signals, even while compiled code holds the driver's GIL.

It runs as `python sentry.py DRIVER FAREWELL`, with the driver's signal numbers on its standard input.
"""

import os
import signal
import sys
import threading
import time

ECHO_SECONDS = 0.05  # `timeout` and `uv run` pass one signal on twice
KILL_SECONDS = 8
#: It tells the driver of the first two signals. The driver must answer the second, or is killed.
FIRST, SECOND, ANSWER = b"1", b"2", b"\0"


def say(message: str) -> None:
    if message:
        cursor = "\x1b[?25h" if os.isatty(2) else ""  # progress bars hide it
        os.write(2, f"{cursor}\n{message}\n".encode(errors="replace"))


def main(driver: int, farewell: str) -> None:
    def kill() -> None:
        try:
            say(farewell and f"Quit. {farewell}")
        finally:
            os.kill(driver, getattr(signal, "SIGKILL", signal.SIGTERM))
            os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    first, timer = None, threading.Timer(KILL_SECONDS, kill)
    while heard := os.read(0, 1):
        if heard == ANSWER:
            timer.cancel()
        elif heard[0] not in (signal.SIGINT, signal.SIGTERM) or timer.ident:
            continue
        elif first is None:
            first = time.monotonic()
            os.write(1, FIRST)
        elif time.monotonic() - first > ECHO_SECONDS:
            os.write(1, SECOND)
            timer.start()
    timer.cancel()
    # A driver that ends in order ends us first. Ray exits one that touches a dead raylet.
    say(farewell and f"islands: ended abruptly, by a kill, a crash or the loss of Ray. {farewell}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
