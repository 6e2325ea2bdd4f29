import numpy as np
import pytest

from examples.ant import Ant
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.jit import kernels, pipeline
from islands.evolution.plan import make_plan
from islands.settings.load import load_settings


@pytest.mark.slow
def test_a_users_turn_that_allocates_nothing_counts_no_references(monkeypatch, tmp_path):
    """That would take twice as long as the turn itself."""
    (trail := tmp_path / "trail.txt").write_text("S#.\n.#.")
    modules, finalize = {}, pipeline._Whole.finalize

    def noted(library):
        finalize(library)
        modules[library.name] = library.get_llvm_str()

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels, "_ENTRIES", {})
    monkeypatch.setattr(pipeline._Whole, "finalize", noted)
    plan = make_plan(
        load_settings({"problem.name": "ant:Ant", "representation": "decision-tree"}), {"ant:Ant": Ant(trail)}
    )
    trees, keys = plan.configs[0].representation, np.ones((1, 1), np.uint64)
    modules.clear()
    controller = trees.controller(trees.random(1, np.random.default_rng(0)), "training")
    open_arena(plan.problem.environment, plan.spaces).play_compiled(Batch(controller, keys, keys))
    [code] = (code for name, code in modules.items() if name.startswith("play_episodes"))
    assert code.count("call void @NRT_") == 0
