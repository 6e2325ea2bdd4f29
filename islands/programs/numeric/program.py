"""The base of the kinds of program that compute."""

import inspect
from typing import TYPE_CHECKING, Any, NamedTuple, Self, get_args

import numpy as np

from islands.evaluators.controller import Controller, Helpers
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Decision, Spaces
from islands.plugins.resolver import Objects
from islands.programs.numeric.arrays import TRIALS, exportable
from islands.programs.numeric.calculator import FunctionCalculator
from islands.programs.numeric.decoders import Decoder, DecoderName, decoder_for
from islands.programs.representation import Mode, Representation
from islands.views.functions import Function

if TYPE_CHECKING:
    from islands.views.view import View

MAX_INPUTS = 10_000


class Input(NamedTuple):
    """A measurement, a feature or, with a `result`, 1 where that judgment has that result and 0 otherwise."""

    name: str
    source: int  # its number among the measurements, the features or the judgments
    result: int | None


class NumericProgram(Representation):
    """A subclass sets `dtype`, and defines `random`, `breed` and `compute`. All else follows from those."""

    stateless, decisions = True, get_args(Decision)
    helpers: Helpers
    function: Function

    def __init__(self, spaces: Spaces, decoder: Decoder | DecoderName | None = None) -> None:
        self.spaces, self.decoder = (
            spaces,
            decoder if isinstance(decoder, Decoder) else decoder_for(spaces, decoder),
        )
        self.outputs = self.decoder.outputs
        self.inputs = [Input(name, at, None) for at, name in enumerate(spaces.measurements)] + [
            Input(f"{name} = {label}", at, result)
            for at, (name, labels) in enumerate(spaces.own.items())
            for result, label in enumerate(labels)
        ]
        self.inputs += [Input(name, at, None) for at, name in enumerate(spaces.features)]
        sizes = iter(spaces.scales)
        #: The usual size of each input.
        self.scales = [1.0 if one.result is not None else next(sizes, 1.0) for one in self.inputs]
        if len(self.inputs) > MAX_INPUTS:
            raise InputError(f"representation: it takes {MAX_INPUTS:,} inputs, not {len(self.inputs):,}")

    @classmethod
    def build(cls, settings: Any, spaces: Spaces, objects: Objects | None) -> Self:
        from islands.evaluators.jit.kernels import require_compilable

        self = super().build(settings, spaces, objects)
        if cls.compute is NumericProgram.compute or inspect.ismethod(self.compute):
            raise InputError(
                f"{cls.__name__} must define the @staticmethod `compute(genome, inputs, outputs)`"
            )
        genomes, inputs, outputs = (
            self.random(TRIALS, np.random.default_rng(0)),
            len(self.inputs),
            len(self.outputs),
        )
        sample = genomes[0], np.ones(inputs), np.zeros(outputs)
        if require_compilable(f"{cls.__name__}.compute", cls.compute, *sample) != "none":
            raise InputError(
                f"{cls.__name__}.compute must write its numbers into `outputs`, and return nothing"
            )
        self.function = exportable(cls.compute, genomes, inputs, outputs)
        self.helpers = Helpers(function=cls.compute, **self.decoder.helpers)
        return self

    @staticmethod
    def compute(genome: Any, inputs: Any, outputs: Any) -> None:
        """Write a number into each of `outputs`, which start at 0. It is compiled, and exported as it is."""
        raise NotImplementedError("a numeric program must define `compute`, as a static method")

    def describe(self, genome: Any) -> list[str] | str:
        """The program as lines of text. By default, its genes."""
        return [f"{name} = {genome[name].round(4).tolist()}" for name in self.dtype.names or ()]

    def controller(self, genomes: np.ndarray, mode: Mode) -> Controller:
        return FunctionCalculator(genomes, self)

    def view(self, genomes: np.ndarray) -> "View":
        from islands.programs.numeric.view import NumericView

        return NumericView(self, genomes)
