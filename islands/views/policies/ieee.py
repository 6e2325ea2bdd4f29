"""Arithmetic as compiled code does it: where Python would raise an error, it gives infinity or NaN."""

import importlib
import math
import operator
from typing import Any


def _ieee(name: str, *args: Any) -> Any:
    """The function of this name in `operator` or `math`."""
    first, last = args[0], args[-1]
    is_array = hasattr(first, "__len__") or hasattr(last, "__len__")
    library = operator if hasattr(operator, name) else importlib.import_module("numpy") if is_array else math
    try:
        value = getattr(library, name)(*args)
        return math.nan if isinstance(value, complex) else value
    except ValueError:
        if name == "atanh" and abs(first) == 1:
            return first * math.inf
        return -math.inf if name.startswith("log") and first == -(name == "log1p") else math.nan
    except ArithmeticError:
        if name.endswith(("floordiv", "mod")) and isinstance(first + last, int):
            return 0
        if name.endswith(("div", "mod")):
            return first * math.copysign(math.inf, last) if name.endswith("div") else math.nan
        is_odd = name == "sinh" or (name.endswith("pow") and last % 2 == 1)
        return math.copysign(math.inf, first) if is_odd else math.inf


def _item(array: Any, *index: Any) -> Any:
    """`array[index]`, of nested lists too."""
    if not isinstance(array, list):
        return array[index]
    return _item(array[index[0]], *index[1:]) if index[1:] else array[index[0]]
