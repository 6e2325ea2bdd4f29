"""Copies arrays of records. As plain bytes, numpy does that many times faster than field by field."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def take(records: np.ndarray, which: Any) -> np.ndarray:
    """`records[which]`."""
    return records.view((np.void, records.itemsize))[which].view(records.dtype)


def join(groups: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate(groups)`."""
    raw = (np.void, groups[0].itemsize)
    return np.concatenate([group.view(raw) for group in groups]).view(groups[0].dtype)


def content(records: np.ndarray) -> bytes:
    """Their bytes, without the padding between fields: copies fill that with anything."""
    return b"".join(records[name].tobytes() for name in records.dtype.names or ())
