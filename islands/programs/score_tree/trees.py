"""Score trees: operators on weighted inputs (Šlapák and Neruda), one tree for each output."""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from islands.evaluators.controller import Controller, Helpers
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects
from islands.programs.numeric.decoders import Bands, Decoder, Scores, decoder_for
from islands.programs.numeric.program import NumericProgram
from islands.programs.primitives import BUILT_IN, Primitive
from islands.programs.representation import Mode
from islands.programs.score_tree.entrants import entrants
from islands.programs.score_tree.interpreter import Interpreter, dispatcher, evaluate
from islands.programs.trees.breeder import Breeder
from islands.programs.trees.settings import PAPERS_OPERATORS, USUAL_OPERATORS, TreeSettings
from islands.programs.trees.trees import Trees
from islands.views.functions import Function

if TYPE_CHECKING:
    from islands.views.view import View

CONSTANT, FIRST_INPUT = len(PAPERS_OPERATORS), len(PAPERS_OPERATORS) + 1
EDIT_RATE = 0.5


class ScoreTrees(Trees, NumericProgram):
    """Functions are numbered: the paper's four operators, a constant, the inputs, then the other operators.

    Those are in the order of their names, so a stored genome's meaning follows from the names in its
    settings. A leaf is worth its value, times its input if it has one.
    """

    def __init__(
        self,
        settings: TreeSettings,
        spaces: Spaces,
        objects: Objects | None = None,
        decoder: Decoder | None = None,
    ) -> None:
        NumericProgram.__init__(
            self, spaces, decoder or decoder_for(spaces, settings.decoder, settings.threshold)
        )
        as_in_paper = isinstance(self.decoder, Bands)
        wanted = _operators(settings, self.decoder)
        count, share, others = (
            len(self.inputs),
            settings.constant_share,
            sorted({*wanted} - {*PAPERS_OPERATORS}),
        )
        keys = dict(enumerate(PAPERS_OPERATORS)) | dict(enumerate(others, FIRST_INPUT + count))
        # Few sets are ever compiled: the paper's, or all of ours, with a user's after them.
        compiled = {key: _built_in(key) for key in (BUILT_IN if others else PAPERS_OPERATORS)}
        compiled |= {key: Primitive.named(key, objects) for key in others if key not in BUILT_IN}
        if len({one.name for one in compiled.values()}) < len(compiled):
            raise InputError("tree.operators: two operators have one name, or one of yours has a built-in's")
        self.primitives = {number: compiled[key] for number, key in keys.items()}
        leaves = np.arange(CONSTANT, FIRST_INPUT + count)
        names = dict(enumerate(["constant", *(one.name for one in self.inputs)], CONSTANT))
        #: By function: an operator's place in the dispatcher, or a leaf's register.
        arities, self.meanings = np.zeros((2, len(keys) + len(leaves)), np.int64)
        self.meanings[leaves] = leaves - CONSTANT
        for number, key in keys.items():
            names[number], arities[number] = compiled[key][:2]
            self.meanings[number] = list(compiled).index(key)
        units, unit_weights = np.ones(len(arities)), np.zeros(len(arities), bool)
        units[leaves[1:]] = np.reciprocal(self.scales)
        unit_weights[leaves[1:]] = settings.weights == "unit" if settings.weights else not as_in_paper
        breeder = Breeder(
            settings,
            arities,
            inner=np.array([number for number, key in keys.items() if key in wanted]),
            leaves=leaves,
            leaf_chances=np.array([share, *[(1 - share) / count] * count]),
            # Deep enough to have a leaf for every input, where they are few.
            initial_depth=settings.depth_at_first(min(4, max(1, math.ceil(math.log2(count))))),
            weighted=True,
            units=units,
            unit_weights=unit_weights,
            edit_rate=EDIT_RATE * (not as_in_paper) if settings.edit_rate is None else settings.edit_rate,
            adding=PAPERS_OPERATORS.index("ADD") if "ADD" in wanted and share else -1,
            scaling=np.isin(range(len(arities)), [at for at, key in keys.items() if key in ("MUL", "DIV")]),
        )
        self.set_up(settings, spaces, [names[number] for number in sorted(names)], breeder, len(self.outputs))
        self.has_users_code, self.function = not compiled.keys() <= BUILT_IN.keys(), _evaluate()
        self.helpers = _helpers(tuple(compiled.values()), tuple(self.decoder.helpers.items()))

    @classmethod
    def settled(cls, section: TreeSettings, spaces: Spaces) -> TreeSettings:
        operators = _operators(section, decoder_for(spaces, section.decoder))
        return section.model_copy(update={"operators": operators})

    @classmethod
    def entrants(cls, spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
        return entrants(spaces, episodes, objectives)

    @property
    def competing(self) -> bool:
        """Are its trees the scores of actions?"""
        return isinstance(self.decoder, Scores)

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return Interpreter(genomes, self)

    def parsed(self, formulas: Sequence[str]) -> np.ndarray:
        from islands.programs.score_tree.formulas import genomes_of

        return genomes_of(self, formulas)

    def view(self, genomes: np.ndarray) -> "View":
        from islands.programs.score_tree.view import ScoreView

        return ScoreView(self, genomes)


def _operators(settings: TreeSettings, decoder: Decoder) -> list[str]:
    return settings.operators or (PAPERS_OPERATORS if isinstance(decoder, Bands) else USUAL_OPERATORS)


@cache
def _built_in(name: str) -> Primitive:
    return Primitive.named(name, None)


@cache
def _evaluate() -> Function:
    return Function.of(evaluate, "evaluate")


@cache
def _helpers(primitives: tuple[Primitive, ...], decoding: tuple[tuple[str, object], ...]) -> Helpers:
    return Helpers(apply=dispatcher(primitives), **dict(decoding))  # type: ignore[arg-type]
