"""Stops Ray on a worker machine once the head has stopped, which `ray down` does not do.

cluster.yaml starts it beside Ray, as `python -m islands.cluster.watchdog HEAD PORT`.
"""

import socket
import subprocess
import sys
import time

import psutil


def has_stopped(host: str, port: int) -> bool:
    """Only a refusal says so. Silence may be a link that will come back."""
    try:
        socket.create_connection((host, port), timeout=2).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def main() -> None:
    user = psutil.Process().username()
    own = [p for p in psutil.process_iter(["name", "username"]) if p.info["username"] == user]
    raylets = [process for process in own if process.info["name"] == "raylet"]
    # If the raylet goes first, this machine is being started again, with a watchdog of its own.
    while any(raylet.is_running() for raylet in raylets):
        if has_stopped(sys.argv[1], int(sys.argv[2])):
            subprocess.run(["ray", "stop", "--force"], check=False)
            return
        time.sleep(1)


if __name__ == "__main__":
    main()
