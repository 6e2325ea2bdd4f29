"""What is done to a graph before and after each lesson, as a run goes from progress 0 to 1."""

import numpy as np

from islands.programs.gnp.growing import pruning, variation
from islands.programs.gnp.growing.genome import EPISODE, RIVALS
from islands.programs.gnp.growing.graph import Graph

SETTLING = 0.8  # from this progress on, nothing is added
GROWTH, TRIALS, SHRINKING = 0.012, 0.05, 0.04  # shares of a graph's nodes, in a lesson
RENEWAL = 0.2  # share of its links
BOLDNESS = 2.5  # times the rate and the renewal, for whole episodes: each gives a rival just one draw
BONUS = 0.001
FEW = 3  # rivals on a link of a finished graph
WIDE = 8  # results of a judgment, from which a split on it would lack the evidence
GRACE = 8  # lessons, before a new node can be put on trial
WEAKEST = 0.05  # rival, once a graph has settled


class Course:
    """A graph grows and then settles. One that `shrinks` loses some nodes in every lesson instead."""

    def __init__(self, graph: Graph, progress: float, shrinks: bool, rng: np.random.Generator) -> None:
        self.graph, self.progress, self.shrinks, self.rng = graph, progress, shrinks, rng
        self.races = graph.genome["credit"] == EPISODE
        self.step = 1 + int((SHRINKING if shrinks else GROWTH) * graph.count)

    def before_lesson(self, rate: float) -> None:
        graph, genome, rng, boldness = self.graph, self.graph.genome, self.rng, BOLDNESS if self.races else 1
        genome["rate"] = rate * boldness * (0.6 if self.shrinks else max(0.1, 1 - self.progress))
        genome["bonus"] = BONUS * max(0, 1 - self.progress / SETTLING)
        if self.shrinks:
            graph.drop(0, FEW)
            variation.renew(graph, RENEWAL * boldness, rng)
            pruning.put_on_trial(graph, 3 * self.step, 0, rng)
            return
        if self.progress >= SETTLING and genome["lessons"]:
            settled = (self.progress - SETTLING) / (1 - SETTLING)
            graph.drop(WEAKEST * settled, max(FEW, RIVALS - int(2 * RIVALS * settled)))
            graph.sweep()
        elif genome["lessons"]:
            variation.remember(graph, rng.poisson(0.1 + GROWTH * graph.count), rng)
            variation.restore_an_action(graph, rng)
            variation.renew(graph, RENEWAL * boldness, rng)
            variation.guess(graph, self.step * self.races, rng)
        elif self.races and graph.acts.all():
            variation.scaffold(graph, int(rng.integers(10)), rng)
        elif graph.acts.all() and graph.branches.max() >= WIDE:
            variation.open_with(graph)
        if self.progress < (1 + SETTLING) / 2:
            pruning.put_on_trial(graph, 1 + int(TRIALS * graph.count), GRACE, rng)

    def after_lesson(self) -> None:
        graph, fewest = self.graph, self.step * self.shrinks
        if self.progress < SETTLING:
            variation.split(graph, self.step)
            # A full graph makes room for what may pay more.
            fewest = min(graph.count + 2 * self.step - len(graph.genome["function"]), self.step)
        pruning.prune(graph, fewest)
