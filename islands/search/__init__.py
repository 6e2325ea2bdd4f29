"""Searches: which programs to score next, and which of them are best. Each is `ask` and `tell`."""

from functools import partial

from islands.evaluators.errors import InputError
from islands.plugins.resolver import Objects, Registry, construct
from islands.search.elitist import Elitist
from islands.search.guarded import Guarded, bred_from_copies
from islands.search.screening import Screening
from islands.search.search import Search, SearchConfig

SEARCHES = Registry(
    "selection.method",
    Search,
    {
        "elitist": "islands.search.elitist:Elitist",
        "pareto": "islands.search.pareto:Pareto",
        "nsga2": "islands.search.nsga2:Nsga2",
        "growth": "islands.search.growth:Growth",
        "planning": "islands.search.planning.search:Planning",
        "racing": "islands.search.racing:Racing",
        "memetic": "islands.search.memetic:Memetic",
    },
)


def search_of(config: SearchConfig, candidates: int, objects: Objects) -> Search:
    """The one that the settings name, with screening where `training.candidates` is above 1."""
    kind = SEARCHES.find(config.selection.method, objects)
    is_users = config.selection.method not in SEARCHES
    config = config._replace(breed=partial(bred_from_copies, config)) if is_users else config
    search = construct("selection.arguments", kind, config, **config.selection.arguments)
    if not hasattr(search, "config"):
        raise InputError(f"{kind.__name__}: `__init__` must call `super().__init__(config)`")
    if kind.ask is Search.ask:
        raise InputError(f"{kind.__name__}: a search must define `ask`")
    if candidates > 1 and not (isinstance(search, Elitist) and kind.ask is Elitist.ask):
        raise InputError(f"training.candidates must be 1 for {kind.__name__}, which asks for its own rounds")
    running = Screening(search, candidates) if isinstance(search, Elitist) and candidates > 1 else search
    return Guarded(running, search) if is_users else running
