"""A function of the inputs that a user gives, as a controller."""

import inspect
from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Helpers
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.programs.numeric.decoders import Decoder, Numbers, decoder_for
from islands.programs.numeric.program import NumericProgram


def plain_decoder(spaces: Spaces, parts: int = 1) -> Decoder:
    """For values in the user's units. Among actions, one is an action's number, and several are scores."""
    return (
        Numbers(spaces, scaled=False)
        if spaces.outputs
        else decoder_for(spaces, "scores" if parts > 1 else "bands")
    )


def controller_of(function: Any, spaces: Spaces) -> Controller:
    """Its parameters name inputs, or else it takes all the measurements and features in order."""
    from islands.evaluators.jit.kernels import require_compilable

    if not inspect.isfunction(function := getattr(function, "py_func", function)):
        raise InputError("it is not a Python function; wrap it in one")
    program = NumericProgram(spaces, plain_decoder(spaces))
    places = {one.name: at for at, one in enumerate(program.inputs) if one.result is None}
    parameters = function.__code__.co_varnames[
        : function.__code__.co_argcount - len(function.__defaults__ or ())
    ]
    if not {*parameters} <= places.keys() and len(parameters) != len(places):
        raise InputError(f"its parameters must be some of, or as many as: {', '.join(places)}")
    positions = [places[name] for name in parameters] if {*parameters} <= places.keys() else places.values()
    targets = ", ".join(f"outputs[{at}]" for at in range(len(program.outputs)))
    arguments = ", ".join(f"inputs[{at}]" for at in positions)
    space: dict[str, Any] = {"function": function, "__name__": __name__}
    # numba cannot spread an array over parameters. The text holds nothing but our own numbers.
    exec(f"def compute(genome, inputs, outputs):\n    {targets} = function({arguments})", space)
    genomes = np.zeros(1, [("unused", np.uint8)])
    require_compilable(
        "it", space["compute"], genomes[0], np.ones(len(program.inputs)), np.ones(len(program.outputs))
    )
    program.helpers = Helpers(function=space["compute"], **program.decoder.helpers)
    return program.controller(genomes, "testing")
