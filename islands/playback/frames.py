"""The frames of an environment that draws itself.

Another process takes the episode's actions again and draws. Graphics libraries print, take over signals,
and crash where there is no display, and none of that may reach a run.
"""

import io
import os
import pickle
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.playback.witness import Limits, Turn, Witness, follow

LONGEST_SIDE = 480
#: How much longer than its `seconds` the process may take, to start and to draw one frame.
GRACE = 60


def draws_itself(environment: Environment) -> bool:
    return callable(getattr(environment, "render", None)) or getattr(environment, "_islands_draws", False)


def frames(
    environment: Environment, spaces: Spaces, key: int, turns: list[Turn], most: Limits
) -> list[bytes]:
    """JPEG or PNG: one before each turn, and one after the last. Raises InputError where there are none."""
    from ray import cloudpickle

    task = cloudpickle.dumps((environment, spaces, key, turns[: most.turns], most))
    variables = {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"}
    variables |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    with TemporaryDirectory(prefix="islands-") as scratch:
        file = Path(scratch, "frames")
        command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()", str(file)]
        try:
            ended = subprocess.run(
                command,
                input=task,
                capture_output=True,
                env=os.environ | variables,
                timeout=most.seconds + GRACE,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"drawing took more than {most.seconds + GRACE:g} seconds") from None
        if file.exists():
            return pickle.loads(file.read_bytes())
    last = ended.stderr.decode(errors="replace").strip().splitlines()[-1:]
    raise InputError(
        last[0] if ended.returncode == 1 and last else f"drawing ended with code {ended.returncode}"
    )


def main() -> None:
    environment, spaces, key, turns, most = pickle.load(sys.stdin.buffer)
    drawn: list[bytes] = []

    def draw(started: Any, agent: int) -> None:
        simulator = getattr(started, "_islands_simulator", None)
        if not simulator or simulator.close.alive:
            drawn.append(
                _encoded(started.render() if hasattr(started, "render") else started._islands_render())
            )
            witness.size += len(drawn[-1])

    environment._islands_drawn = True
    with closing(witness := Witness(spaces, most._replace(turns=len(turns)), draw)):
        follow(environment, key, witness, lambda _: turns[len(witness.turns)].action)
    if repr(witness.turns) != repr(turns[: len(witness.turns)]):
        sys.exit("with the same seed and actions, the episode went another way")
    Path(sys.argv[1]).write_bytes(pickle.dumps(drawn))


def _encoded(pixels: Any) -> bytes:
    from PIL import Image

    pixels = np.asarray(pixels)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not np.issubdtype(pixels.dtype, np.integer):
        sys.exit("`render` must return whole numbers from 0 to 255, by row, column and colour")
    image, file = Image.fromarray(np.ascontiguousarray(pixels[..., :3], np.uint8)), io.BytesIO()
    if (times := LONGEST_SIDE // max(image.size)) > 1:  # its pixels are cells, which must stay sharp
        image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST).save(file, "PNG")
    else:
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BOX)
        image.save(file, "JPEG", quality=75, optimize=True)
    return file.getvalue()
