"""DEAP as its documentation advises: `gp.compile`, `varAnd`, `migRing`, and a process pool's `map`."""

import operator
import random
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from typing import Any

from deap import algorithms, base, creator, gp, tools

from benchmarks.peers.plain_allocation import Table, simulate
from benchmarks.peers.work import Pace, Work

INTERVAL, MIGRANTS, MAX_DEPTH = 4, 2, 8
UNSOLVED_PENALTY = 1000  # DEAP has no constraint that ranks first; its documentation advises a penalty
Routine = Callable[[], None]

creator.create("Food", base.Fitness, weights=(1.0,))
creator.create("ErrorAndTime", base.Fitness, weights=(-1.0, -1.0))
creator.create("AntTree", gp.PrimitiveTree, fitness=creator.Food)
creator.create("ScoreTree", gp.PrimitiveTree, fitness=creator.ErrorAndTime)

#: The pool's workers inherit it, so that only trees travel.
_evaluate: Callable[[Any, list[int]], tuple[tuple[float, ...], int]]


def allocation(table: Table, work: Work, cores: int, seed: int) -> Pace:
    def evaluate(tree: Any, episodes: list[int]) -> tuple[tuple[float, ...], int]:
        score = gp.compile(tree, SCORES)
        error, logs, unsolved, offers = map(
            sum, zip(*(simulate(table, score, one) for one in episodes), strict=True)
        )
        penalty = UNSOLVED_PENALTY * unsolved
        return (error / len(episodes) + penalty, logs / len(episodes) + penalty), offers

    toolbox = _toolbox(SCORES, creator.ScoreTree, depth=2, nodes=21)
    toolbox.register("parents", tools.selTournamentDCD)
    toolbox.register("survivors", tools.selNSGA2)
    return _evolve(toolbox, evaluate, work, cores, seed, keeps_parents=True)


def ant(cells: list[str], work: Work, cores: int, seed: int) -> Pace:
    walker = PlainAnt(cells)
    toolbox = _toolbox(walker.primitives, creator.AntTree, depth=3, nodes=127)
    toolbox.register("parents", tools.selTournament, tournsize=7)
    toolbox.register("survivors", tools.selBest)
    return _evolve(toolbox, lambda tree, _: walker.run(tree), work, cores, seed, keeps_parents=False)


def if_positive(condition: float, yes: float, no: float) -> float:
    return yes if condition > 0 else no


SCORES = gp.PrimitiveSet("score", 4)
for function, arity in ((operator.add, 2), (operator.sub, 2), (operator.mul, 2), (if_positive, 3)):
    SCORES.addPrimitive(function, arity)
SCORES.addEphemeralConstant("constant", partial(random.uniform, -1, 1))


class PlainAnt:
    """A tree compiles to nested calls, as in DEAP's own ant example."""

    def __init__(self, cells: list[str], steps: int = 600) -> None:
        self.steps, self.height, self.width = steps, len(cells), len(cells[0])
        self.trail = [[symbol == "#" for symbol in line] for line in cells]
        self.start = divmod("".join(cells).index("S"), self.width)
        self.all_food = "".join(cells).count("#")
        self.primitives = gp.PrimitiveSet("ant", 0)
        self.primitives.addPrimitive(self.if_food_ahead, 2)
        for count in (2, 3):
            self.primitives.addPrimitive(_in_turn, count, name=f"prog{count}")
        for action in (self.move, self.left, self.right):
            self.primitives.addTerminal(action)

    def run(self, tree: Any) -> tuple[tuple[int], int]:
        routine = gp.compile(tree, self.primitives)
        self.food = [line.copy() for line in self.trail]
        (self.row, self.column), self.down, self.across, self.eaten = self.start, 0, 1, 0
        self.taken, self.limit = 0, self.steps
        while self.taken < self.limit:
            routine()
        return (self.eaten,), self.limit

    def if_food_ahead(self, yes: Routine, no: Routine) -> Routine:
        def branch() -> None:
            ahead = self.food[(self.row + self.down) % self.height][(self.column + self.across) % self.width]
            (yes if ahead else no)()

        return branch

    def move(self) -> None:
        self.taken += 1
        self.row, self.column = (self.row + self.down) % self.height, (self.column + self.across) % self.width
        if self.food[self.row][self.column] and self.taken <= self.limit:
            self.food[self.row][self.column] = False
            self.eaten += 1
            if self.eaten == self.all_food:
                self.limit = self.taken

    def left(self) -> None:
        self.taken += 1
        self.down, self.across = -self.across, self.down

    def right(self) -> None:
        self.taken += 1
        self.down, self.across = self.across, -self.down


def _in_turn(*routines: Routine) -> Routine:
    def sequence() -> None:
        for routine in routines:
            routine()

    return sequence


def _toolbox(primitives: Any, kind: type, depth: int, nodes: int) -> Any:
    toolbox = base.Toolbox()
    toolbox.register("tree", lambda: kind(gp.genHalfAndHalf(primitives, 1, depth)))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=primitives)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(len, nodes))
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), MAX_DEPTH))
    return toolbox


def _evolve(toolbox: Any, evaluate: Any, work: Work, cores: int, seed: int, keeps_parents: bool) -> Pace:
    """As in our run, everybody is scored in every generation, on that generation's episodes."""
    global _evaluate
    _evaluate, evaluations, steps = evaluate, 0, 0
    random.seed(seed)
    with get_context("fork").Pool(cores) as pool:
        began = time.perf_counter()
        demes = [[toolbox.tree() for _ in range(work.population)] for _ in range(work.islands)]
        for generation in range(work.generations):
            for deme in demes if generation else ():
                children = algorithms.varAnd(toolbox.parents(deme, work.population), toolbox, 0.5, 0.3)
                deme[:] = children + deme if keeps_parents else children
            trees = [tree for deme in demes for tree in deme]
            episodes = [random.getrandbits(60) for _ in range(work.episodes)]
            for tree, (fitness, taken) in zip(trees, pool.map(partial(_score, episodes), trees), strict=True):
                tree.fitness.values, evaluations, steps = fitness, evaluations + 1, steps + taken
            demes = [toolbox.survivors(deme, work.population) for deme in demes]
            if (generation + 1) % INTERVAL == 0:
                tools.migRing(demes, MIGRANTS, tools.selBest, tools.selWorst)
        seconds = time.perf_counter() - began
    return Pace(evaluations / seconds, steps / seconds)


def _score(episodes: list[int], tree: Any) -> tuple[tuple[float, ...], int]:
    return _evaluate(tree, episodes)
