"""The ways in which numba's own cache runs the wrong code. Each needs new processes on one cache."""

import os
import subprocess
import sys

PLAY = """
import importlib, sys
import numpy as np
from islands.evaluators.jit import kernels
from islands.evaluators.intrinsics import member

def kernel(things, out):
    out[0] = member(things, 0).value()

for name in sys.argv[1:]:
    thing, out = importlib.import_module(name).Thing(), np.zeros(1)
    blueprint = kernels.Blueprint(type(thing), ["value"], foreign=True)
    kernels.run(kernel, kernels.pack(thing, blueprint, (), False), out)
    print(int(out[0]))
"""
THING = "import helper\nclass Thing:\n    def value(self):\n        return helper.get() + {}\n"
HELPER = "SCALE = {}\ndef get():\n    return SCALE * {}\n"


def test_no_process_runs_stale_or_anothers_code(tmp_path):
    def start(*names):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "play.py", *names]
        return subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True)

    def values(process):
        return list(map(int, process.communicate()[0].split()))

    def write(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)

    def cached():
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("*.nbc")}

    write(play=PLAY, helper=HELPER.format(10, 1), one=THING.format(1), two=THING.format(2))
    together = start("one"), start("two")  # classes of one name and shape, saved at once
    assert [values(process) for process in together] == [[11], [12]]
    before = cached()
    assert values(start("two", "one")) == [12, 11]
    assert len(before) == 4  # each kernel, and the method that it calls
    assert cached() == before

    (tmp_path / "one.py").unlink()  # the cache must not need it
    write(helper=HELPER.format(10, 2))
    assert values(start("two")) == [22]
    write(helper=HELPER.format(30, 2))
    assert values(start("two")) == [62]
    write(two=THING.format(3))
    assert values(start("two")) == [63]


DAMAGE = """
import numba, pathlib, random
from islands.evaluators.jit.cache import compile_cached

def triple(x):
    return 3 * x

def works():
    return compile_cached(triple, "", (numba.int64,))(14) == 42

def zeroed(content, start, count):
    return content[:start] + bytes(count) + content[start + count :]

assert works()
[file] = pathlib.Path("cache").rglob("*.nb?")
whole, rng = file.read_bytes(), random.Random(0)
middles = [zeroed(whole, rng.randrange(len(whole) - 512), 512) for _ in range(5)]
for damaged in (b"", whole[:10], whole[: len(whole) // 2], whole[:-1], bytes(len(whole)), *middles):
    file.write_bytes(damaged)
    assert works()
    assert file.read_bytes() != damaged
    mended = file.stat().st_ino
    assert works() and file.stat().st_ino == mended

file.unlink()
file.mkdir()  # it can be neither read nor replaced
assert works()
for folder in ("__pycache__", "blocked"):  # a file in a folder's place stops root too
    pathlib.Path(folder).touch()
numba.config.CACHE_DIR = "blocked/cache"
assert works()
"""


def test_a_damaged_or_unwritable_cache_only_costs_a_compilation(tmp_path):
    (tmp_path / "damage.py").write_text(DAMAGE)
    blocked = str(tmp_path / "blocked")
    variables = os.environ | {"NUMBA_CACHE_DIR": "cache", "HOME": blocked, "XDG_CACHE_HOME": blocked}
    subprocess.run([sys.executable, "-B", "damage.py"], cwd=tmp_path, env=variables, check=True)


SHARING = """
import sys
import numpy as np
from islands.evaluators.jit import kernels
from islands.evaluators.intrinsics import member

def is_even(number):
    if number == 0:
        return True
    return is_odd(number - 1)

def is_odd(number):
    if number == 0:
        return False
    return is_even(number - 1)

def twice(number):
    return 2 * number

class Thing:
    def loud(self, number):
        print("given", number)
        return twice(number)

    def even(self, number):
        return is_even(number)

def first(things, out):
    out[0], out[1] = member(things, 0).loud(len(out)), member(things, 0).even(len(out))

def second(things, out):
    out[0], out[1] = member(things, 0).loud(len(out) + 1), member(things, 0).even(len(out) + 1)

blueprint, out = kernels.Blueprint(Thing, ["loud", "even"], foreign=True), np.zeros(2, int)
kernels.run(globals()[sys.argv[1]], kernels.pack(Thing(), blueprint, (), False), out)
loaded = {name: bool(one.stats.cache_hits) for name, one in blueprint.methods.items()}
print(*out, loaded["loud"], loaded["even"])
"""


def test_a_new_kernel_takes_the_methods_that_another_process_compiled(tmp_path):
    """But for one that reaches others by their addresses, as recursion in turns does."""
    (tmp_path / "sharing.py").write_text(SHARING)
    variables = os.environ | {"NUMBA_CACHE_DIR": "cache"}

    def printed(kernel):
        command = [sys.executable, "-B", "sharing.py", kernel]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).splitlines()

    assert printed("first") == ["given 2", "4 1 False False"]
    assert printed("second") == ["given 3", "6 0 True False"]
    assert printed("second") == ["given 3", "6 0 False False"]  # the whole kernel is loaded
