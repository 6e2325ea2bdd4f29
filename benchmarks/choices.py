"""The job shop and bin packing against their prototype in C: one core each, the same trees."""

import ctypes
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.bench import PROTOTYPES, Bench, call, table, timed
from benchmarks.kernel import FLAGS
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.rng import Stream, keys
from islands.evolution.plan import make_plan
from islands.programs.genomes import take
from islands.settings.load import load_settings

OPERATORS, NODES = ("ADD", "SUB", "MUL", "DIV", "MIN", "MAX"), 46
#: The prototype's number for each problem, and its inputs, each with the unit in which it sees them.
PROBLEMS = {
    "jobshop": (2, dict.fromkeys(("PT", "NPT", "WINQ", "WKR", "NOR", "OWT", "TIS"), 1)),
    "binpacking": (3, {"item": 100, "room": 100, "left": 100, "alike": 1, "alike_after": 1}),
}
EPISODES = 2


def measure(bench: Bench) -> Iterator[str]:
    if not PROTOTYPES.exists():
        yield "The prototype is not on this machine."
        return
    rows = []
    for name in PROBLEMS:
        contest = _Contest(name, _build(bench.scratch))
        for age in (0, bench.size(15, 1)):
            genomes = contest.evolved(bench.size(128, 8), age)
            passes = [contest.both(genomes, number) for number in range(bench.repeats * bench.size(3, 1))]
            ours, theirs, *scores = map(np.array, zip(*passes, strict=True))
            verdict = bench.judge(f"{name}, generation {age}", median(theirs / ours), "≥", 1)
            nodes = contest.kind.sizes(genomes).mean()
            rows.append([f"`{name}`", age, nodes, *map(np.median, (*scores, ours, theirs)), *verdict])
    scores = "Our score", "C's", "Ours, ms an episode", "C, ms"
    yield table(("Problem", "Generation", "Mean nodes", *scores, "Ratio", "Target", "Met"), rows)


def _build(folder: Path) -> Any:
    source, library = Path(__file__).with_name("choices.c"), folder / "choices.so"
    call(
        [
            "cc",
            *FLAGS,
            "-DWIDTH=16",
            f"-I{PROTOTYPES}",
            "-shared",
            "-fPIC",
            str(source),
            "-o",
            str(library),
            "-lm",
        ]
    )
    evaluate = ctypes.CDLL(str(library)).evaluate
    evaluate.argtypes = [*[ctypes.c_int] * 5, *[np.ctypeslib.ndpointer(flags="C")] * 4]
    return evaluate


class _Contest:
    def __init__(self, name: str, evaluate: Any) -> None:
        tree = {"operators": OPERATORS, "max_nodes": NODES, "max_depth": 12}
        plan = make_plan(load_settings({"problem.name": name, "tree": tree, "generations": 1}))
        self.kind: Any = plan.configs[0].representation
        self.arena, self.evaluate = open_arena(plan.problem.environment, plan.spaces), evaluate
        self.problem, self.inputs = PROBLEMS[name]

    def evolved(self, count: int, generations: int) -> np.ndarray:
        """By truncation, over the inputs that both sides have."""
        rng = np.random.default_rng(0)
        genomes = self._shared(self.kind.random(count, rng), rng)
        for generation in range(generations):
            best = np.argsort(self._play(genomes, 1000 + generation).mean(axis=1))[: count // 4]
            genomes = self._shared(self.kind.breed(take(genomes, rng.choice(best, count)), rng), rng)
        return genomes

    def both(self, genomes: np.ndarray, number: int) -> tuple[float, ...]:
        """CPU milliseconds an episode for us and for C, then the median score of each."""
        self._play(genomes[:1], number)  # loads the kernel
        ours, our_scores = timed(partial(self._play, genomes, number), time.process_time)
        trees, scores = self._translated(genomes), np.zeros((len(genomes), EPISODES))
        shape = self.problem, len(genomes), trees[1].shape[1], EPISODES, number
        theirs, _ = timed(partial(self.evaluate, *shape, *trees, scores), time.process_time)
        return 1e3 * ours / scores.size, 1e3 * theirs / scores.size, np.median(our_scores), np.median(scores)

    def _play(self, genomes: np.ndarray, number: int) -> np.ndarray:
        worlds = keys(number, Stream.SAMPLING, np.arange(EPISODES))
        batch = Batch(self.kind.controller(genomes, "testing"), worlds, np.tile(worlds, (len(genomes), 1)))
        return self.arena.play(batch).objectives[..., 0]

    def _shared(self, genomes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        functions, names = self.kind.trees(genomes)["function"], list(self.kind.names)
        is_lacking = ~np.isin(names, [*OPERATORS, "constant", *self.inputs])[functions]
        functions[is_lacking] = rng.choice(list(map(names.index, self.inputs)), is_lacking.sum())
        return genomes

    def _translated(self, genomes: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each tree's length, functions and weights. In the job shop C takes the lowest, so of 0 minus it."""
        trees, names = self.kind.trees(genomes)[:, 0], self.kind.names
        codes = {name: at for at, name in enumerate([*OPERATORS, "IF", "constant", *self.inputs])}
        functions = np.array([codes.get(name, 0) for name in names], np.uint8)[trees["function"]]
        weights = trees["value"] * np.array([self.inputs.get(name, 1) for name in names])[trees["function"]]
        before = ((0, 0), (2 * (self.problem == 2), 0))
        functions, weights = np.pad(functions, before), np.pad(weights, before).astype(np.float32)
        functions[:, : before[1][0]] = (codes["SUB"], codes["constant"])[: before[1][0]]
        return trees["size"][:, 0].astype(np.int32) + before[1][0], functions, weights
