"""A program that computes, and its decoder."""

from typing import Any

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.numeric.policy import Computation
from islands.programs.numeric.program import NumericProgram
from islands.views.policies.base import Seen
from islands.views.view import Past, View, legible


class NumericView(View):
    runtime = Computation

    def __init__(self, kind: NumericProgram, genomes: np.ndarray) -> None:
        super().__init__(kind.spaces)
        self.kind, self.genome, self.size = kind, genomes[0], int(kind.sizes(genomes)[0])
        self.caption = f"A program of your own kind, of size {self.size:,}."

    def computation(self) -> list[str]:
        lines = self.kind.describe(self.genome)
        return list(map(legible, lines.splitlines() if isinstance(lines, str) else lines))

    def lines(self, limit: int | None) -> list[str]:
        words = list(map(legible, self.kind.decoder.words()))
        return [*self.computation(), *[""] * bool(words), *words]

    def explain(self, seen: Seen, past: Past, limit: int | None) -> list[str]:
        if self.spaces.features:
            raise InputError("--observation: this program scores candidates; export it, and call `choose`")
        program, names = self.program(), list(map(legible, self.kind.outputs))
        decision = program.choose(seen)
        values = zip(names, program.values(seen) if self.actions else decision, strict=True)
        computed = [
            f"{name[0].upper() + name[1:] if self.actions else name}: {value:.6g}" for name, value in values
        ]
        return [
            *self.lines(limit),
            "",
            *computed,
            *([f"Action: {self.actions[decision]}"] if self.actions else []),
        ]

    def genes(self) -> Any:
        """The genome, as the exported `compute` takes it."""
        return {name: self.genome[name].tolist() for name in self.kind.dtype.names or ()}

    def data(self) -> dict[str, Any]:
        kind, decoder = self.kind, self.kind.decoder
        deciding = {"outputs": len(kind.outputs), "decode": decoder.decode, "parameters": decoder.parameters}
        return {"compute": kind.function, "genome": self.genes()} | deciding
