"""Slips in a user's primitive, representation or search get a message that names the cause."""

import re

import numpy as np
import pytest
from own_representation import Linear
from samples import KINDS, run, with_operators
from variants import Table, TablePlayer, TableView

import islands
from islands import Candidates, InputError, RunError


def five(a, b, c, d, e):
    return a


def noisy(a):
    return a + np.random.random()


def pair(a):
    return a, a


def forgetful(a):
    if a > 0:
        return a


def printing(a):
    return float(f"{a:.2f}")


@islands.primitive(notation="{0} ? {1}")
def miswritten(a):
    return a


@islands.primitive
def bare(a):
    return -a


def like(base, **members):
    return type("Mine", (base,), members)


def linear(**members):
    return {"representation": like(Linear, **members)}


def table(**members):
    return {"representation": like(Table, **members)}


def search(**members):
    return KINDS["score-tree"] | {"selection.method": like(islands.Elitist, **members)}


def played_by(pick):
    player = like(TablePlayer, pick=pick)
    return table(controller=lambda self, genomes, mode: player(genomes))


def flat(self, spaces):
    islands.NumericProgram.__init__(self, spaces)
    self.dtype = np.dtype(float)


def overrun(genome, inputs, outputs):
    outputs[0] = genome["weights"][0][len(inputs)]


def misspelt(genome, inputs, outputs):
    outputs[0] = genome["wieghts"][0][0]


def returning(genome, inputs, outputs):
    return genome["biases"][0]


EARLY = [
    (with_operators(five), "1 to 4 arguments"),
    (with_operators(lambda a: a), "needs a name"),
    (with_operators(np.sin), "wrap it in one"),
    (with_operators(noisy), "global generator"),
    (with_operators(pair), "must return one number"),
    (with_operators(forgetful), "must return one number"),
    (with_operators(printing), "printing cannot be compiled: "),
    (with_operators(miswritten), "notation may hold only {0} to {0}"),
    (with_operators("variants:absent"), "cannot be imported"),
    ({"representation": "variants:Racing"}, "not a subclass of islands.Representation"),
    (linear() | {"program.stride": 1}, "program: Mine: got an unexpected keyword argument 'stride'"),
    (linear(__init__=lambda self, spaces: None), "super().__init__(spaces)"),
    (linear(__init__=flat), "`dtype` must have named fields"),
    (linear(random=lambda self, count, rng: rng.random((count, 3))), "`random` must return an array"),
    (table(breed=lambda self, parents, rng, rate=0: parents[:4] if rate else None), "`breed` must return"),
    (linear(compute=lambda self, genome, inputs, outputs: None), "@staticmethod"),
    (linear(compute=staticmethod(misspelt)), "wieghts"),
    (linear(compute=staticmethod(returning)), "into `outputs`"),
    (linear(describe=lambda self, genome: [genome["absent"]]), "test_mistakes.py, line"),
    (table(view=islands.Representation.view), "must define `view`"),
    (table(controller=lambda self, genomes, mode: None), "must return an islands.Controller"),
    (search(__init__=lambda self, config: None), "super().__init__(config)"),
    (search(ask=islands.Search.ask), "must define `ask`"),
    (search() | {"selection.arguments.heat": 1}, "selection.arguments: Mine: got an unexpected"),
    (search(ask=lambda *_: None) | {"training.candidates": 2}, "training.candidates must be 1"),
]
LATE = [
    (linear(compute=staticmethod(overrun)), "IndexError"),
    (played_by(lambda self, lane: 3), "not the number of an action"),
    (played_by(lambda self, lane: -1), "not the number of an action"),
    (played_by(lambda self, lane: self.table[lane.individual, 3]), "IndexError"),
    (played_by(lambda self, lane: self.tabel[0, 0]), "tabel"),
    (search(ask=lambda self, population, *_: population.genomes), "must return islands.Candidates"),
    (search(ask=lambda self, population, *_: Candidates(population.costs)), "array like the parents"),
    (search(ask=lambda self, population, *_: Candidates(population.genomes, 3)), "the episodes' numbers"),
    (search(tell=lambda self, scored, state: state.update(seen=[1])), "state['seen'] must be a number"),
    (search(tell=lambda self, scored, state: setattr(self, "best", 1)), "Keep it in state['best']"),
    (search(rank=lambda self, population: population.costs[:, 0]), "each position once"),
]


@pytest.mark.parametrize(("changes", "message"), EARLY, ids=[one[1] for one in EARLY])
def test_refused_before_the_run(changes, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        run(tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("changes", "message"), LATE, ids=[one[1] for one in LATE])
def test_stopped_in_the_run(changes, message, tmp_path):
    with pytest.raises(RunError, match=re.escape(message)):
        run(tmp_path, changes)


def test_the_decorator_needs_no_brackets():
    assert bare(2) == -2


def test_breeding_from_a_slice_leaves_the_population_as_it_was(tmp_path):
    def ask(self, population, state, rng):
        return self.with_elites(self.config.breed(population.genomes[:15], rng), population)

    best = run(tmp_path, search(ask=ask), {"training.fresh": False, "islands.count": 1}).history["best"]
    assert best.to_pylist() == sorted(best.to_pylist())


def test_a_view_without_python_says_so(tmp_path):
    view = like(TableView, python=islands.View.python)
    result = run(tmp_path, table(view=lambda self, genomes: view(self.spaces, genomes["action"][0].tolist())))
    with pytest.raises(InputError, match="no export as Python"):
        islands.export(result)
    assert " then " in islands.show(result)
