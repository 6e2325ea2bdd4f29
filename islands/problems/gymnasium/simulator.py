"""One open Gymnasium or PettingZoo environment."""

import getpass
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary, finalize

from filelock import FileLock

from islands.evaluators.closing import closer

_sole: WeakValueDictionary[str, "Simulator"] = WeakValueDictionary()


class Simulator:
    """Of those that have the same `sole` name, one at most is open on this machine."""

    def __init__(self, make: Callable[[], Any], sole: str | None) -> None:
        with ExitStack() as stack:
            if sole:
                if earlier := _sole.pop(sole, None):  # its episode was abandoned
                    earlier.close()
                name = f"islands-{zlib.crc32(f'{getpass.getuser()} {sole}'.encode()):08x}.lock"
                stack.enter_context(FileLock(Path(tempfile.gettempdir(), name), thread_local=False))
            self.inner = make()
            stack.callback(self.inner.close)
            self.close: finalize = closer(self, stack.pop_all().close)
        if sole:
            _sole[sole] = self
