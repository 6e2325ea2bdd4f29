"""An exported `compute` is given lists, and so needs no numpy, unless it works on whole arrays."""

from contextlib import suppress
from typing import Any

import numpy as np

from islands.views.functions import Function

TRIALS = 20


def exportable(compute: Any, genomes: np.ndarray, inputs: int, outputs: int) -> Function:
    """`compute`, in the form that a trial on these genomes shows it to need."""
    on_lists, on_arrays = (
        Function.of(one, "compute") for one in (compute, _on_arrays(compute, genomes.dtype))
    )
    with suppress(Exception):
        results, expected = (_results(one, genomes, inputs, outputs) for one in (on_lists, on_arrays))
        if np.allclose(results, expected, equal_nan=True):
            return on_lists
    return on_arrays


def _results(function: Function, genomes: np.ndarray, inputs: int, outputs: int) -> list[list[float]]:
    compute, rng, results = function.exported(), np.random.default_rng(0), []
    for genome in genomes:
        results.append(values := [0.0] * outputs)
        genes = {name: genome[name].tolist() for name in genomes.dtype.names or ()}
        with np.errstate(all="ignore"):
            compute(genes, rng.random(inputs).tolist(), values)
    return results


def _on_arrays(function: Any, dtype: np.dtype) -> Any:
    # Compiled code computes with small integers in 64 bits.
    kinds = {name: dtype[name] for name in dtype.names or ()}
    fields = [
        (name, "i8" if one.base.kind in "iu" else one.base.str, one.shape) for name, one in kinds.items()
    ]

    def compute(genome: Any, inputs: Any, outputs: Any) -> None:
        values = np.array(outputs)
        function(np.rec.array([tuple(genome.values())], fields)[0], np.array(inputs), values)
        outputs[:] = values.tolist()

    return compute
