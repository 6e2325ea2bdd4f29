import numpy as np
import pytest

from examples.ant import Ant
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.controller import Obedient
from islands.evaluators.jit import kernels, pipeline
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.compile_check import check_compilation


@pytest.mark.slow
def test_a_users_turn_that_allocates_nothing_counts_no_references(monkeypatch, tmp_path):
    """That would take twice as long as the turn itself."""
    (trail := tmp_path / "trail.txt").write_text("S#.\n.#.")
    ant, modules, finalize = check_compilation(Ant(trail)).environment, {}, pipeline._Whole.finalize

    def noted(library):
        finalize(library)
        modules[library.name] = library.get_llvm_str()

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels, "_ENTRIES", {})
    monkeypatch.setattr(pipeline._Whole, "finalize", noted)
    keys = np.ones((1, 1), np.uint64)
    open_arena(ant, Spaces.of(ant)).play_compiled(Batch(Obedient(), keys, keys))
    [code] = (code for name, code in modules.items() if name.startswith("play_episodes"))
    assert "call void @NRT_incref" not in code
