import importlib
import sys

from islands.settings.code import code_digests
from islands.settings.load import load_settings

POLICY = """
try:
    from ...beyond import nothing
except ImportError:
    from . import formula

def pick(costs, count, rng):
    import coded_later
    import numpy.linalg
"""


def test_digests_follow_imports_and_describe_the_code_that_is_loaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "coded").mkdir()
    files = {"coded/__init__": "", "coded/policy": POLICY, "coded_later": "def (", "coded/unused": ""}
    files["coded/formula"] = "X = " + " + ".join(["len('')"] * 400)
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_text(text)
    importlib.import_module("coded.policy")
    settings = load_settings("tileworld-quick", {"selection.parents": "coded.policy:pick"})
    first = code_digests(settings, {})
    assert set(first) == {"coded", "coded.policy", "coded.formula", "coded_later"}

    (tmp_path / "coded/formula.py").write_text("X = 1")
    (tmp_path / "coded/policy.py").unlink()
    assert code_digests(settings, {}) == first
    importlib.reload(sys.modules["coded.formula"])
    assert [name for name, digest in code_digests(settings, {}).items() if digest != first[name]] == [
        "coded.formula"
    ]
