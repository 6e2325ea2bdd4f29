"""The search for growing graphs: a few pupils take lessons, and the population keeps their best graduates."""

from typing import Any

import numpy as np

from islands.evaluators.errors import InputError
from islands.programs.genomes import join, take
from islands.programs.gnp.growing import revision
from islands.programs.gnp.growing.graphs import GrowingGraphs
from islands.programs.gnp.growing.learner import PERIOD
from islands.search.population import Population
from islands.search.search import Candidates, Scored, Search, SearchConfig, SearchState

K = dict(
    bonus=0.002,
    grow=0.02,
    clone=1,
    trials=0.0,
    chosen=0.1,
    settle=0.8,
    parts=2,
    tidy=0.02,
    last=0.08,
    neg=0.002,
    patience=12,
    turn=0,
    shrink=0.08,
    low=0.2,
)


class Growth(Search):
    """A generation is some lessons, in rounds of their own, and a final round for the graduates."""

    def __init__(self, config: SearchConfig) -> None:
        super().__init__(config)
        if not isinstance(config.representation, GrowingGraphs):
            raise InputError("selection.method: growth is the search of `representation: growing-gnp` alone")
        self.graphs, self.settings = config.representation, config.representation.settings

    def ask(self, population: Population, state: SearchState, rng: np.random.Generator) -> Candidates:
        if "taught" not in state:
            self.plan(state, rng)
        pupils = take(state["pupils"], state["taught"])
        if not state["due"]:
            return Candidates(join([self.graduates(pupils, state["progress"]), population.genomes]))
        for number, genome in zip(state["taught"], pupils, strict=True):
            self.prepare(genome, state["progress"], number == self.config.size, rng)
        first = self.config.episodes + (state["due"] - 1) * state["length"]
        return Candidates(pupils, range(first, first + state["length"]), final=False)

    def plan(self, state: SearchState, rng: np.random.Generator) -> None:
        """Choose this generation's pupils, and cut its episodes into lessons."""
        pupils, progress, size = state["pupils"], state["progress"], self.config.size
        order = np.lexsort(pupils["standing"][:size].T[::-1])
        if progress >= K["settle"]:
            if "ladder" not in state:
                state["pupils"] = pupils = join([pupils, take(pupils, order[:1])])
                state["ladder"], state["chosen"] = pupils[:0].copy(), int(order[0])
            taught = np.array([state["chosen"], size][: 1 + (pupils["nodes"][size] > 4)])
        else:
            is_stalled = pupils["lessons"] > np.maximum(
                2 * pupils["best_lesson"], pupils["best_lesson"] + K["patience"]
            )
            for number in order[1:][is_stalled[order[1:]]]:
                self.restart(pupils, number, order[0], rng)
            if is_stalled[order[0]]:
                taught = order[1:]
            else:
                taught = order[
                    : max(self.settings.learners, int(np.ceil(size * (1 - progress / K["chosen"]))))
                ]
        # A small graph needs less evidence, and gains more from changing often.
        periods = -(-self.settings.episodes // PERIOD)
        lessons = int(
            np.clip(self.settings.nodes // pupils["nodes"][taught].max(), 1, min(K["parts"], periods))
        )
        state["taught"], state["due"], state["length"] = taught, lessons, periods // lessons * PERIOD

    def restart(self, pupils: np.ndarray, number: int, leader: int, rng: np.random.Generator) -> None:
        """It begins anew, or from the leader's graph, and keeps its own kind of credit."""
        credit = pupils["credit"][number]
        pupils[number] = pupils[leader] if rng.random() < 0.5 else self.graphs.random(1, rng)[0]
        for name in ("value", "worth", "noise", "use", "loss", "lessons", "best_lesson", "split_gain"):
            pupils[name][number] = 0
        pupils["credit"][number], pupils["standing"][number] = credit, np.inf

    def prepare(self, genome: Any, progress: float, shrinks: bool, rng: np.random.Generator) -> None:
        graph, left = self.graphs.graph(genome), (1 - progress) / (1 - K["settle"])
        if progress < K["settle"]:
            genome["rate"], genome["bonus"] = self.settings.rate, K["bonus"] * (1 - progress / K["settle"])
            if genome["lessons"]:
                revision.remember(graph, rng.binomial(self.step(graph.count), K["clone"]), rng)
                revision.restore_an_action(graph, rng)
                revision.renew(graph, rng)
        else:
            genome["rate"] = self.settings.rate * (1 if shrinks else max(K["low"], left))
            genome["bonus"] = -K["neg"] * (1 - left)
            if shrinks:
                revision.renew(graph, rng)
            else:
                revision.tidy(graph, K["last"] * (1 - left))
        if shrinks:
            revision.put_on_trial(graph, 1 + int(2.5 * K["shrink"] * graph.count), rng, 0)
        elif progress < 0.95:
            revision.put_on_trial(graph, 1 + int(K["trials"] * graph.count), rng)

    def step(self, nodes: int) -> int:
        return 1 + int(K["grow"] * nodes)

    def revise(self, genome: Any, progress: float, shrinks: bool, rng: np.random.Generator) -> None:
        graph, fewest = self.graphs.graph(genome), 0
        if progress < K["settle"]:
            step = self.step(graph.count)
            revision.split(graph, step, rng)
            fewest = min(graph.count + 2 * step - self.settings.nodes, int(np.ceil(K["turn"] * step)))
        revision.prune(graph, 1 + int(K["shrink"] * graph.count) if shrinks else fewest)

    def graduates(self, pupils: np.ndarray, progress: float) -> np.ndarray:
        for genome in pupils:
            revision.tidy(self.graphs.graph(genome), K["tidy"])
        return pupils

    def tell(self, scored: Scored, state: SearchState) -> None:
        genomes, costs, violation = scored.population
        standings = np.column_stack([violation, costs[:, 0]]).clip(-1e300, 1e300)
        if "pupils" not in state:
            state["pupils"] = take(genomes, np.argsort(scored.asked))
            return
        pupils, taught = state["pupils"], state["taught"]
        if state["due"]:
            state["due"] -= 1
            for genome, number, standing in zip(genomes, taught[scored.asked], standings, strict=True):
                pupils[number] = genome
                rng = np.random.default_rng(
                    [genome["lessons"], genome["nodes"], int(1e6 * state["progress"])]
                )
                self.revise(pupils[number], state["progress"], number == self.config.size, rng)
                self.mark(pupils[number], standing)
                if number == self.config.size and (
                    not len(state["ladder"]) or pupils["nodes"][number] <= 0.75 * state["ladder"]["nodes"][-1]
                ):
                    state["ladder"] = join([state["ladder"], self.graduates(take(pupils, [number]), 1)])
            return
        del state["taught"]

    def mark(self, genome: Any, standing: np.ndarray) -> None:
        genome["standing"] = (genome["standing"] + standing) / 2 if genome["lessons"] else standing
        genome["lessons"] += 1
        if genome["lessons"] == 1 or tuple(genome["standing"]) < tuple(genome["record"]):
            genome["record"], genome["best_lesson"] = genome["standing"], genome["lessons"]

    def finalists(self, population: Population, state: SearchState) -> np.ndarray | None:
        return state.get("ladder")

    @property
    def evaluations(self) -> int:
        return self.config.size + self.settings.learners * (
            1 + self.settings.episodes // self.config.episodes
        )
