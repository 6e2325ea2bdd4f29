"""How a controller that knows nothing of masks obeys one. Exported policies hold this file."""

from typing import Any


def next_allowed(action: Any, allowed: Any) -> int:
    """The action itself or, counting on and round, the next that is allowed. With none, the first."""
    for step in range(len(allowed)):
        if allowed[(int(action) + step) % len(allowed)]:
            return (int(action) + step) % len(allowed)
    return 0
