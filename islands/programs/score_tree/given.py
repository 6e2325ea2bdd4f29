"""Formulas that a user gives, as controllers. They are computed exactly as written, in the user's units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects
from islands.programs.numeric.given import plain_decoder
from islands.programs.primitives import BUILT_IN
from islands.programs.score_tree.formulas import MAX_NODES, parser_for, written
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.genome import tree_dtype


class Formulas:
    """Reads formulas over one problem's inputs."""

    def __init__(self, settings: Any, spaces: Spaces, objects: Objects) -> None:
        """`settings` are a run's. A formula may call the user's own operators among them."""
        self.spaces, self.objects = spaces, objects
        own = [name for name in settings.tree.operators or () if name not in BUILT_IN]
        self.settings = settings.tree.model_copy(
            update={"operators": [*BUILT_IN, *own], "max_nodes": MAX_NODES}
        )

    def controller(self, formula: str, constants: Sequence[Mapping[str, float]] = ({},)) -> Controller:
        """It has one individual for each of `constants`."""
        trees = self._trees(1)
        programs = [parser_for(trees, values).parse(formula) for values in constants]
        if self.spaces.actions and len(programs[0]) > 1:
            trees = self._trees(len(programs[0]))
        nodes = max((len(part) for program in programs for part in program), default=1)
        trees.tree_dtype = tree_dtype(2 * nodes, real=np.float64)  # an even length needs no padding
        trees.dtype = tree_dtype(2 * nodes, len(trees.outputs), np.float64)
        return trees.controller(written(trees, programs), "testing")

    def _trees(self, parts: int) -> ScoreTrees:
        return ScoreTrees(self.settings, self.spaces, self.objects, plain_decoder(self.spaces, parts))
