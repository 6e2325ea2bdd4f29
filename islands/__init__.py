"""Island-model evolution of graph and tree programs, on Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evaluators.adapters.from_gymnasium import FromGymnasium as FromGymnasium
    from evaluators.adapters.from_pettingzoo import FromPettingZoo as FromPettingZoo
    from evaluators.environment import Environment as Environment
    from evaluators.errors import InputError as InputError
    from evaluators.errors import RunError as RunError
    from evaluators.tileworld.playable import TileWorld as TileWorld
    from islands.api import evaluate as evaluate
    from islands.api import load as load
    from islands.api import replay as replay
    from islands.api import resume as resume
    from islands.api import run as run
    from islands.problems.checker import check as check
    from islands.problems.tileworld_env import TileWorldEnv as TileWorldEnv
    from islands.reports import report as report
    from islands.runs.stored import Run as Run
    from islands.sweeps.api import sweep as sweep
    from islands.sweeps.stored import Sweep as Sweep
    from islands.views.commands import export as export
    from islands.views.commands import show as show

# Every actor imports this package, so each name is loaded when it is first used.
_HOMES = {
    "evaluators.adapters.from_gymnasium": ["FromGymnasium"],
    "evaluators.adapters.from_pettingzoo": ["FromPettingZoo"],
    "evaluators.environment": ["Environment"],
    "evaluators.errors": ["InputError", "RunError"],
    "evaluators.tileworld.playable": ["TileWorld"],
    "islands.api": ["evaluate", "load", "replay", "resume", "run"],
    "islands.problems.checker": ["check"],
    "islands.problems.tileworld_env": ["TileWorldEnv"],
    "islands.reports": ["report"],
    "islands.runs.stored": ["Run"],
    "islands.sweeps.api": ["sweep"],
    "islands.sweeps.stored": ["Sweep"],
    "islands.views.commands": ["export", "show"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'islands' has no attribute {name!r}")
