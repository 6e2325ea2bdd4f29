"""Island-model evolution of graph and tree programs, on Ray."""

from importlib import import_module
from typing import Any

# Every actor imports this package, so each name is loaded when it is first used. The .pyi lists them too.
_HOMES = {
    "islands.problems.gymnasium.from_gymnasium": ["FromGymnasium"],
    "islands.problems.gymnasium.from_pettingzoo": ["FromPettingZoo"],
    "islands.evaluators.function.environment": ["FromFunction"],
    "islands.evaluators.environment": ["Environment"],
    "islands.evaluators.errors": ["InputError", "RunError"],
    "islands.problems.tileworld.playable": ["TileWorld"],
    "islands.api": ["load", "report"],
    "islands.runs.commands": ["evaluate", "replay", "resume", "run"],
    "islands.runs.watching.callback": ["Progress"],
    "islands.runs.playing": ["play"],
    "islands.problems.own.checker": ["check"],
    "islands.problems.tileworld.as_pettingzoo": ["TileWorldEnv"],
    "islands.evaluators.decisions": ["ChoiceEnvironment", "ContinuousEnvironment", "MaskedEnvironment"],
    "islands.evaluators.controller": ["Controller"],
    "islands.programs.numeric.program": ["NumericProgram"],
    "islands.programs.primitives": ["primitive"],
    "islands.programs.representation": ["Representation"],
    "islands.search.elitist": ["Elitist"],
    "islands.search.search": ["Candidates", "Search"],
    "islands.views.view": ["View"],
    "islands.results.run": ["Run"],
    "islands.sweeps.commands": ["sweep"],
    "islands.sweeps.stored": ["Sweep"],
    "islands.results.viewing": ["export", "show"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'islands' has no attribute {name!r}")
