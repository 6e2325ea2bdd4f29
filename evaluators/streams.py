"""An episode's numpy generator. Compiled code runs numpy's own C functions, on state in its record."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from islands.evaluators.intrinsics import u64

#: A stream is SFC64's four words, its spare 32 bits, and the addresses of its three functions.
WORDS, FUNCTIONS = 4, 5


def seed(stream: Any, key: Any) -> None:
    word = u64(key)
    for at in range(WORDS):
        word = u64(u64(word ^ word >> u64(29)) * u64(0xBF58476D1CE4E5B9) + u64(0x9E3779B97F4A7C15))
        stream[at] = word
    stream[WORDS] = 0


def generator_for(key: int) -> np.random.Generator:
    bits, stream = np.random.SFC64(int(key)), np.zeros(FUNCTIONS, np.uint64)  # `spawn` goes by this seed
    seed(stream, key)
    bits.state = bits.state | {"state": {"state": stream[:WORDS]}}  # type: ignore[assignment]
    return np.random.Generator(bits)


def stream_of(generator: np.random.Generator | None) -> np.ndarray:
    """What compiled code goes on from. It is valid in this process only."""
    stream = np.array([*[0] * FUNCTIONS, *_addresses()], np.uint64)
    if generator is not None:
        state: Any = generator.bit_generator.state
        stream[:WORDS] = state["state"]["state"]
        stream[WORDS:FUNCTIONS].view(np.uint32)[:] = state["has_uint32"], state["uinteger"]
    return stream


@cache
def _addresses() -> list[Any]:
    own = np.random.SFC64(0).ctypes
    return [
        ctypes.cast(one, ctypes.c_void_p).value for one in (own.next_uint64, own.next_uint32, own.next_double)
    ]
