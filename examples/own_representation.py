"""Adds a kind of program, a weighted sum of the inputs:  python own_representation.py"""

import numpy as np

import islands


class Linear(islands.NumericProgram):
    def __init__(self, spaces, step=0.2):
        super().__init__(spaces)
        self.step, outputs = step, len(self.outputs)
        self.dtype = np.dtype(
            [("weights", float, (outputs, len(self.inputs))), ("biases", float, (outputs,))]
        )

    def random(self, count, rng):
        return self.breed(np.zeros(count, self.dtype), rng, step=1.0)

    def breed(self, parents, rng, step=None):
        for field in ("weights", "biases"):
            parents[field] += rng.normal(0, step or self.step, parents[field].shape)
        return parents

    @staticmethod
    def compute(genome, inputs, outputs):
        for output in range(len(outputs)):
            outputs[output] = genome["biases"][output]
            for at in range(len(inputs)):
                outputs[output] += genome["weights"][output][at] * inputs[at]

    def describe(self, genome):
        lines = []
        for name, weights, bias in zip(self.outputs, genome["weights"], genome["biases"], strict=True):
            terms = (f" {weight:+.3g} * {one.name}" for weight, one in zip(weights, self.inputs, strict=True))
            lines.append(f"{name} = {bias:.3g}{''.join(terms)}")
        return lines


SETTINGS = {"generations": 30, "representation": Linear, "program": {"step": 0.1}}

if __name__ == "__main__":
    print(islands.show(islands.run("allocation-paper", SETTINGS)))
