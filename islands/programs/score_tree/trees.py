"""Score trees: operators on weighted inputs (Šlapák and Neruda)."""

import math
from typing import TYPE_CHECKING

import numpy as np

from islands.evaluators.controller import Controller, Helpers
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects
from islands.programs.numeric.decoders import Bands
from islands.programs.numeric.program import NumericProgram
from islands.programs.primitives import BUILT_IN, Primitive
from islands.programs.representation import Mode
from islands.programs.score_tree.interpreter import Interpreter, dispatcher, evaluate
from islands.programs.trees.breeder import Breeder
from islands.programs.trees.settings import PAPERS_OPERATORS, TreeSettings
from islands.programs.trees.trees import Trees
from islands.views.functions import Function

if TYPE_CHECKING:
    from islands.views.view import View

CONSTANT, FIRST_INPUT = len(PAPERS_OPERATORS), len(PAPERS_OPERATORS) + 1


class ScoreTrees(Trees, NumericProgram):
    """Functions are numbered: the paper's four operators, a constant, the inputs, then the other operators.

    Those are in the order of their names, so a stored genome's meaning follows from the names in its
    settings. A leaf is worth its value, times its input if it has one.
    """

    def __init__(self, settings: TreeSettings, spaces: Spaces, objects: Objects | None = None) -> None:
        NumericProgram.__init__(self, spaces, Bands(spaces, settings.threshold))
        count, share, others = (
            len(self.inputs),
            settings.constant_share,
            {*settings.operators} - {*PAPERS_OPERATORS},
        )
        keys = dict(enumerate(PAPERS_OPERATORS)) | dict(enumerate(sorted(others), FIRST_INPUT + count))
        self.primitives = {number: Primitive.named(key, objects) for number, key in keys.items()}
        if len({one.name for one in self.primitives.values()}) < len(keys):
            raise InputError("tree.operators: two operators have one name")
        leaves = np.arange(CONSTANT, FIRST_INPUT + count)
        names = dict(enumerate(["constant", *(one.name for one in self.inputs)], CONSTANT))
        #: By function: an operator's place in the dispatcher, or a leaf's register.
        arities, self.meanings = np.zeros((2, len(keys) + len(leaves)), np.int64)
        self.meanings[leaves] = leaves - CONSTANT
        for place, (number, one) in enumerate(self.primitives.items()):
            names[number], arities[number], self.meanings[number] = one.name, one.arity, place
        breeder = Breeder(
            settings,
            arities,
            inner=np.array([number for number, key in keys.items() if key in settings.operators]),
            leaves=leaves,
            leaf_chances=np.array([share, *[(1 - share) / count] * count]),
            # Deep enough to have a leaf for every input, where they are few.
            initial_depth=settings.depth_at_first(min(4, max(1, math.ceil(math.log2(count))))),
            weighted=True,
        )
        self.set_up(settings, spaces, [names[number] for number in sorted(names)], breeder)
        self.has_users_code, self.function = bool(others - BUILT_IN.keys()), Function.of(evaluate, "evaluate")
        self.helpers = Helpers(apply=dispatcher([*self.primitives.values()]), decode=self.decoder.decode.run)

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Interpreter(genomes, self)

    def view(self, genomes: np.ndarray) -> "View":
        from islands.programs.score_tree.view import ScoreView

        return ScoreView(self, genomes)
