"""The kinds of program. Each is one folder, with its settings, genome, controller, view and export."""

from typing import Any

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects, Registry
from islands.programs.representation import Representation

AUTO = "auto"
REPRESENTATIONS = Registry(
    "representation",
    Representation,
    {
        "gnp": "islands.programs.gnp.graphs:Graphs",
        "growing-gnp": "islands.programs.gnp.growing.graphs:GrowingGraphs",
        "decision-tree": "islands.programs.decision_tree.trees:DecisionTrees",
        "score-tree": "islands.programs.score_tree.trees:ScoreTrees",
    },
)


def representation_of(settings: Any, spaces: Spaces, objects: Objects | None) -> Representation:
    """The one that an island's settings name. With `objects` None, no user's code is imported."""
    name = able_to_decide(spaces)[0] if settings.representation == AUTO else settings.representation
    kind = REPRESENTATIONS.find(name, objects)
    if spaces.decision not in kind.decisions:
        raise InputError(
            f"representation: {name} cannot make this problem's decision, which is {spaces.decision}; "
            f"{' and '.join(able_to_decide(spaces))} can"
        )
    return kind.build(settings, spaces, objects)


def able_to_decide(spaces: Spaces, from_formulas: bool = False) -> list[str]:
    """The built-in kinds that can make the problem's decision, and if need be start from formulas."""
    kinds = {name: REPRESENTATIONS.find(name) for name in REPRESENTATIONS}
    able = (name for name, kind in kinds.items() if spaces.decision in kind.decisions)
    return [name for name in able if not from_formulas or kinds[name].parsed is not Representation.parsed]
