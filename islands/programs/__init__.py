"""The kinds of program. Each is one folder, with its settings, genome, controller, view and export."""

from typing import Any

from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects, Registry
from islands.programs.representation import Representation

REPRESENTATIONS = Registry(
    "representation",
    Representation,
    {
        "gnp": "islands.programs.gnp.graphs:Graphs",
        "decision-tree": "islands.programs.decision_tree.trees:DecisionTrees",
        "score-tree": "islands.programs.score_tree.trees:ScoreTrees",
    },
)


def representation_of(settings: Any, spaces: Spaces, objects: Objects | None) -> Representation:
    """The one that an island's settings name. With `objects` None, no user's code is imported."""
    return REPRESENTATIONS.find(settings.representation, objects).build(settings, spaces, objects)
