"""A built-in problem whose inputs' sizes follow from its keys, so that no trial play need measure them."""

from dataclasses import dataclass, field, replace

import numpy as np

from islands.evaluators.sampling import scale_of
from islands.evaluators.spaces import Spaces
from islands.problems.problem import Problem


@dataclass
class ScaledProblem(Problem):
    #: The usual size of each measurement and feature, by name.
    sizes: dict[str, float] = field(default_factory=dict)

    def spaces(self) -> Spaces:
        spaces = super().spaces()
        sizes = [self.sizes[name] for name in (*spaces.measurements, *spaces.features)]
        return replace(spaces, scales=[scale_of(np.array([size])) for size in sizes])
