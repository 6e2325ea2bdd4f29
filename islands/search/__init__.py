"""Searches: which programs to score next, and which of them are best. Each is `ask` and `tell`."""

from islands.evaluators.errors import InputError
from islands.plugins.resolver import Objects, Registry, construct
from islands.search.elitist import Elitist
from islands.search.screening import Screening
from islands.search.search import Search, SearchConfig

SEARCHES = Registry(
    "selection.method",
    Search,
    {
        "elitist": "islands.search.elitist:Elitist",
        "nsga2": "islands.search.nsga2:Nsga2",
    },
)


def search_of(config: SearchConfig, candidates: int, objects: Objects) -> Search:
    """The one that the settings name, with screening where `training.candidates` is above 1."""
    kind = SEARCHES.find(config.selection.method, objects)
    search = construct("selection.arguments", kind, config, **config.selection.arguments)
    if candidates == 1:
        return search
    if not isinstance(search, Elitist):
        raise InputError(f"training.candidates must be 1 for {kind.__name__}, which asks for its own rounds")
    return Screening(search, candidates)
