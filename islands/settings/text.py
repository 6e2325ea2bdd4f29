"""A setting's value, as messages and tables give it."""

import json
from pathlib import Path
from typing import Any


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value, default=str)
