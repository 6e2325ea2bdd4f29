from itertools import count

import pytest

import islands

SCORE, ODD = "<script>e</script>[/b]", "=1+1 [red]\x1b[2J$x$"


def fit(rule, rng, stage):
    x = rng.random(8)
    return float(abs(rule(x, x * x) - 3 * x * x * x - 1).mean()), float(abs(rule(x, x)).mean())


PROBLEM = islands.FromFunction(fit, inputs=("a", "b"), objectives={SCORE: "min", "reach": "min"})
SMALL = {
    **{"representation": "score-tree", "generations": 12, "islands": {"count": 2, "population": 12}},
    **{"training.episodes": 1, "validation.episodes": 5, "test.episodes": 8, "migration.interval": 3},
    **{"baselines": {"far": "a - 9", ODD: "3 * b"}, "problem.compile": False, "report": False},
}


class Fit:
    """Small runs on a curve to be fitted, with awkward names."""

    problem, settings, score, odd = PROBLEM, SMALL, SCORE, ODD

    def __init__(self, folder):
        self._folder, self._numbers = folder, count()

    def folder(self):
        return self._folder / str(next(self._numbers))

    def __call__(self, changes=None, **options):
        options = {"out": self.folder(), "inline": True, "progress": False} | options
        return islands.run(SMALL, changes, environment=PROBLEM, **options)

    def replayed(self, run):
        return islands.replay(run, self.folder(), objects=[PROBLEM], inline=True, progress=False)


@pytest.fixture
def small(tmp_path):
    return Fit(tmp_path)


@pytest.fixture(scope="session")
def calm(tmp_path_factory):
    """One that nobody watched."""
    return Fit(tmp_path_factory.mktemp("calm"))()
