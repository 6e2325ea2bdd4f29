"""Decision trees: judgments and sequences inside, actions at the leaves. The path to an action is a rule."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.programs.decision_tree.controller import Decider, TracedDecider
from islands.programs.representation import Mode
from islands.programs.trees.breeder import Breeder
from islands.programs.trees.entrants import MOST_NODES, for_a_front, racing
from islands.programs.trees.settings import TreeSettings
from islands.programs.trees.trees import Trees

INITIAL_DEPTH = 3
SEQUENCES = {"THEN2": 2, "THEN3": 3}


class DecisionTrees(Trees):
    """A function is a judgment's number or, counting on from the judgments, an action's, then a sequence's.

    A judgment has one child for each of its results, in their order. A sequence does its children in
    turn (Koza's PROGN). An action ends the step, and the agent's next step goes on from there.
    """

    gives_rules = True

    def __init__(self, settings: TreeSettings, spaces: Spaces, objects: Any = None) -> None:
        if not spaces.results:
            raise InputError("representation: a decision tree needs judgments, or cuts of the measurements")
        if settings.max_nodes <= min(spaces.results):
            raise InputError(f"tree.max_nodes: a single judgment needs {min(spaces.results) + 1} nodes")
        sequences = SEQUENCES if settings.sequences else {}
        arities = np.array([*spaces.results, *[0] * len(spaces.actions), *sequences.values()])
        inner, leaves = np.flatnonzero(arities), np.flatnonzero(arities == 0)
        depth = settings.depth_at_first(INITIAL_DEPTH)
        breeder = Breeder(settings, arities, inner, leaves, np.ones(len(leaves)), depth, weighted=False)
        names = [*(name for name, _ in spaces.judgments), *spaces.actions, *sequences]
        self.set_up(settings, spaces, names, breeder)

    @classmethod
    def entrants(cls, spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
        if not spaces.results:
            return []
        search = racing(episodes) if objectives == 1 else for_a_front(episodes)
        return [search | {"tree.max_nodes": max(MOST_NODES, 2 * max(spaces.results))}]

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Decider(genomes, self.spaces)

    def tracer(self, genomes: np.ndarray, sources: np.ndarray) -> Controller:
        return TracedDecider(genomes, self.spaces).trace(self.spaces, sources)

    def view(self, genomes: np.ndarray) -> Any:
        from islands.programs.decision_tree.view import DecisionView

        return DecisionView(self, genomes)
