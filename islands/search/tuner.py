"""Tunes the weights of one score tree with CMA-ES, a step at a time."""

import math

import numpy as np

from islands.programs.genomes import take
from islands.programs.score_tree.growth import tunable
from islands.programs.score_tree.trees import ScoreTrees
from islands.programs.trees.breeder import LARGEST
from islands.search.cma import Gaussian
from islands.search.rounds import Playing, Referee
from islands.search.search import SearchState

MOST_WEIGHTS = 300  # at a time, since the covariance has the square of that many
#: Times the samples that are usual without noise. Scores that compete have more traps, and need more.
BREADTH, COMPETING_BREADTH = 1.3, 2.5
STEPS, STEPS_A_WEIGHT = 14, 1.4
#: A weight's first deviation: so many times its last one, and at least this share of itself.
WIDENING, LEAST_SHARE = 1.2, 0.08


class Tuner:
    """All that it remembers is in `state`. A leaf's `momentum` takes its deviation on to the next tuning."""

    def __init__(
        self, kind: ScoreTrees, state: SearchState, rng: np.random.Generator, referee: Referee
    ) -> None:
        self.kind, self.state, self.rng, self.referee = kind, state, rng, referee

    def begin(self, genome: np.ndarray) -> None:
        free = np.sort(self.rng.permutation(tunable(self.kind, genome))[:MOST_WEIGHTS])
        trees = self.kind.trees(genome).ravel()
        values, steps = (trees[name].ravel()[free].astype(float) for name in ("value", "momentum"))
        units = self.kind.breeder.units[trees["function"].ravel()[free]]
        # The deviation of a weight that does nothing would otherwise grow without end.
        least, most = LEAST_SHARE * abs(values) + 1e-6 * units, 2 * units * max(1, *abs(values) / units)
        self.state.update(tuned=genome, free=free, steps=0, lowest=math.inf, stalled=0)
        self._move_to(values, (WIDENING * abs(steps)).clip(least, most))

    def scatter(self, count: int) -> Playing[None]:
        """Move to the best of many samples, near and far: a mean of them would miss a narrow success."""
        gaussian, usual = _gaussian(self.state), self.referee.usual
        shape, reach = (count, len(gaussian.mean)), 2.0 ** self.rng.integers(-1, 3, (count, 1))
        # Where few inputs matter, or some are far from 0, the others drown them. So most samples are sparse.
        moved = self.rng.random(shape) < (2 / shape[1]) ** self.rng.random((count, 1))
        points = gaussian.points(reach * moved * self.rng.standard_normal(shape))
        genomes = _programs(self.kind, self.state, points)
        results = yield from self.referee.play(genomes, usual)
        ahead = results.order()[: count // 8]
        more = yield from self.referee.play(take(genomes, ahead), 4 * usual)
        best = ahead[results.take(ahead).extended(more).order()[0]]
        self._move_to(points[best], 0.7 * reach[best] * gaussian.deviations)

    def step(self) -> Playing[bool]:
        """One generation of CMA-ES. Returns whether it is the last."""
        state, gaussian, referee = self.state, _gaussian(self.state), self.referee
        size, breadth = len(gaussian.mean), COMPETING_BREADTH if self.kind.competing else BREADTH
        normals = self.rng.standard_normal((round(breadth * (4 + 3 * math.log(size))), size))
        results = yield from referee.play(
            _programs(self.kind, state, gaussian.points(normals)), referee.usual
        )
        scores = np.column_stack([results.violation, results.means])
        ranks = np.unique(scores, axis=0, return_inverse=True)[1].ravel()
        if ranks.any():
            gaussian = gaussian.updated(normals, ranks)
        elif state["steps"] < STEPS:  # a plateau: look further
            gaussian = gaussian.widened(1.4)
        # Noise shakes the mean about, so its recent average is better.
        rate = 1 if referee.is_steady else max(0.3, 2 / (state["steps"] + 2))
        centre = state["centre"] + rate * (gaussian.mean - state["centre"])
        state.update(gaussian._asdict(), centre=centre, steps=state["steps"] + 1)
        usual = STEPS + STEPS_A_WEIGHT * min(size, 30)
        if not referee.is_steady:
            return state["steps"] >= usual
        # Without noise it is plain whether it still gains.
        cost, state["stalled"] = float(results.means[results.order()[len(ranks) // 4]]), state["stalled"] + 1
        if cost + 0.01 * abs(cost) < state["lowest"]:
            state.update(lowest=cost, stalled=0)
        return state["stalled"] >= usual / 2 or state["steps"] >= 10 * usual

    def _move_to(self, mean: np.ndarray, deviations: np.ndarray) -> None:
        self.state.update(Gaussian.around(mean, deviations)._asdict(), centre=mean)


def centre_of(kind: ScoreTrees, state: SearchState) -> np.ndarray:
    """The program that is being tuned, with its best weights so far."""
    return _programs(kind, state, state["centre"][None])


def _gaussian(state: SearchState) -> Gaussian:
    return Gaussian(*(state[name] for name in Gaussian._fields))


def _programs(kind: ScoreTrees, state: SearchState, points: np.ndarray) -> np.ndarray:
    genomes = take(state["tuned"], np.zeros(len(points), int))
    trees = kind.trees(genomes)
    at = slice(None), *np.divmod(state["free"], kind.settings.max_nodes)
    trees["value"][at] = points.clip(-LARGEST, LARGEST)
    trees["momentum"][at] = _gaussian(state).deviations.clip(0, LARGEST)
    return genomes
