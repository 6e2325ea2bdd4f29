"""An exported function computes what the compiled one does."""

import importlib
import math
import operator
from itertools import product

import numpy as np
import pytest

from islands.views.functions import Function
from islands.views.policies.ieee import _ieee
from islands.views.portable import _FUNCTIONS

NUMBERS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1001.0, -1001.0, 1e200, -1e200, math.inf, math.nan]
OPERATORS = [(name, 2) for name in ("truediv", "floordiv", "mod", "itruediv", "ipow")]


@pytest.mark.parametrize(("name", "arity"), sorted({*_FUNCTIONS.values(), *OPERATORS}))
def test_arithmetic_is_numpys(name, arity):
    peer = getattr(operator, name, None) or getattr(np, name)
    for args in product(NUMBERS, repeat=arity):
        with np.errstate(all="ignore"):
            expected = peer(*map(np.float64, args))
        assert _ieee(name, *args) == pytest.approx(expected, nan_ok=True), args


MAIN = """
from collections import namedtuple
import export_helpers
from export_helpers import scaled

SCALE, math = 2, 100
LIMITS = namedtuple("Limits", "low high")(1, 7)

class Shape:
    SIDES = 3
    @staticmethod
    def area(x: float) -> float:
        return Shape.SIDES * x

def factorial(n):
    return n * factorial(n - 1) if n else 1

def maker(offset):
    def total(x, times=SCALE):
        x /= 2
        parts = scaled(x), export_helpers.scaled(x), Shape.area(x), factorial(3), LIMITS.high
        return (*parts, SCALE * times + math + offset)
    return total
"""


def test_helpers_and_constants_of_several_modules_come_along(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "export_main.py").write_text(MAIN)
    helpers = "import math\nSCALE = 10\ndef scaled(x): return SCALE * math.floor(x)"
    (tmp_path / "export_helpers.py").write_text(helpers)
    function = Function.of(importlib.import_module("export_main").maker(0.5), "op")
    assert "import export_" not in function.source and "from export_" not in function.source
    assert function.exported()(3) == function(3) == (10, 10, 4.5, 6, 7, 104.5)
