"""How a graph grows, and where its new rivals come from."""

from typing import Any

import numpy as np

from islands.evaluators.spaces import MAX_RESULTS
from islands.programs.gnp.growing.genome import RIVALS
from islands.programs.gnp.growing.graph import Graph

NEW, WEAK = 0.05, 0.02  # the chance with which a rival starts, and that below which it has lost
LEAN = 5.0  # how far an advantage moves the chances on a new judgment's branches
BORROWED = 0.6  # the share of mutations that come from a link for the same result
JUDGMENT_CLONES = 0.3  # beside those of processing nodes


def split(graph: Graph, count: int) -> None:
    """Insert the judgments that the last lesson proposed."""
    genome = graph.genome
    for place in np.flatnonzero(genome["split_gain"])[:count]:
        if graph.fits(judgment := genome["split_judgment"][place]):
            width = graph.branches[judgment]
            graph.split(genome["split_link"][place], judgment, genome["split_share"][place, :width])
            lean = LEAN * genome["split_lean"][place, :width]
            chances = graph.chance[-width:] * np.where(lean > 0, 1 + lean, 1 / (1 + abs(lean)))
            graph.chance[-width:] = chances / chances.sum(axis=1, keepdims=True)


def remember(graph: Graph, count: int, rng: np.random.Generator) -> None:
    """Clone nodes that several busy links share. A processing node's copy tries other actions next."""
    flows = graph.use[:, None] * graph.chance
    elsewhere = np.bincount(graph.target.ravel(), flows.ravel(), graph.count)[graph.target] - flows
    weights = np.minimum(flows, elsewhere) * np.where(graph.acts, 1, JUDGMENT_CLONES)[graph.target]
    weights *= graph.chance > 0.3
    for choice in np.unique(_pick(weights.ravel(), count, rng)):
        link, rival = divmod(choice, RIVALS)
        if weights[link, rival] > 0 and graph.fits(graph.function[graph.target[link, rival]]):
            node = graph.clone(link, rival)
            for other in _one_for_each_action(graph, rng)[:3] if graph.acts[node] else ():
                graph.offer(graph.links_of(node), other, 1.5 * NEW)


def _one_for_each_action(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """The busiest processing node of each action that has one, busy actions mostly first."""
    flows, nodes = graph.flows(), np.flatnonzero(graph.acts)
    nodes = nodes[np.argsort(-flows[nodes], kind="stable")]
    nodes = nodes[np.unique(graph.function[nodes], return_index=True)[1]]
    return nodes[np.argsort(-np.sqrt(flows[nodes]) * rng.random(len(nodes)), kind="stable")]


def restore_an_action(graph: Graph, rng: np.random.Generator) -> None:
    """An action that no node takes gets another try."""
    function = int(rng.integers(graph.judgments, len(graph.branches)))
    if function not in graph.function and graph.fits(function):
        [like] = _pick(graph.flows() * graph.acts, 1, rng)
        node = graph.add(function, graph.first[like], NEW)
        graph.offer(np.unique(_pick(graph.use, 4, rng)), node, NEW)


def renew(graph: Graph, share: float, rng: np.random.Generator) -> None:
    """On that share of the links, a rival that has lost gives way to a mutation."""
    links = np.flatnonzero((graph.chance.min(axis=1) < WEAK) & (rng.random(len(graph.use)) < share))
    weights = np.sqrt(graph.flows())
    acting, anywhere = (_pick(own, len(links), rng) for own in (weights * graph.acts, weights))
    nodes = np.where(rng.random(len(links)) < 0.5, acting, anywhere)
    others = _alike(graph, links, rng)
    favourites = graph.target[others, graph.chance[others].argmax(axis=1)]
    graph.offer(links, np.where(rng.random(len(links)) < BORROWED, favourites, nodes), NEW)


def _alike(graph: Graph, links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each link, one that follows the same action or result. What suits one often suits the other."""
    results = np.arange(len(graph.use)) - graph.first[graph.owner]
    kinds = graph.function[graph.owner].astype(int) * MAX_RESULTS + results
    order = np.argsort(kinds, kind="stable")
    bounds = np.r_[0, np.cumsum(np.sqrt(graph.use[order]) + 1e-6, dtype=float)]
    low = bounds[np.searchsorted(kinds[order], kinds[links], "left")]
    high = bounds[np.searchsorted(kinds[order], kinds[links], "right")]
    return order[np.searchsorted(bounds[1:-1], low + rng.random(len(links)) * (high - low), "right")]


def open_with(graph: Graph) -> None:
    """Lead all processing nodes to the judgment with most results, so that they learn there together."""
    links = np.arange(graph.count)
    graph.fix(links, graph.add(int(graph.branches.argmax()), 0, 0))


def scaffold(graph: Graph, states: int, rng: np.random.Generator) -> None:
    """Make a graph of processing nodes a random state machine, with that many more states."""
    for function in np.resize(graph.function.copy(), states):
        if graph.fits(function):
            graph.add(function, 0, 0)
    states, rivals = graph.count, min(graph.count, RIVALS)
    for link in range(states):
        if graph.fits(judgment := int(rng.integers(graph.judgments))):
            graph.split(link, judgment, 0)
    links = np.flatnonzero(graph.chance.max(axis=1) < 1)
    targets = rng.permuted(np.tile(np.arange(states), (len(links), 1)), axis=1)
    graph.target[links, :rivals], graph.chance[links, :rivals] = targets[:, :rivals], 1 / rivals


def guess(graph: Graph, count: int, rng: np.random.Generator) -> None:
    """Whole episodes propose nothing. So insert any judgments, and offer detours through any new nodes."""
    for link in _pick(graph.use * graph.use, count, rng):
        if graph.fits(judgment := int(rng.integers(graph.judgments))):
            graph.split(link, judgment, 1)
    for link in _pick(np.sqrt(graph.use), 2 * count, rng):
        if graph.fits(function := _any_function(graph, rng)):
            node = graph.add(function, link, NEW)
            if function < graph.judgments or rng.random() < 0.5:
                graph.fix(rng.choice(graph.links_of(node)), rng.integers(node))
            graph.offer(np.array([link]), node, NEW)


def mutate(graph: Graph, rng: np.random.Generator) -> None:
    """One blind change, for searches that give no lessons."""
    link, function = int(rng.integers(len(graph.use))), _any_function(graph, rng)
    if rng.random() < 0.5 and graph.fits(function):
        link = rng.choice(graph.links_of(graph.split(link, function, 1)))
    graph.fix(link, rng.integers(graph.count))
    graph.sweep()


def _any_function(graph: Graph, rng: np.random.Generator) -> int:
    """Judgments and actions are as likely."""
    low, high = (0, graph.judgments) if rng.random() < 0.5 else (graph.judgments, len(graph.branches))
    return int(rng.integers(low, high))


def _pick(weights: Any, count: int, rng: np.random.Generator) -> np.ndarray:
    """Positions, in proportion to their weights."""
    bounds = np.cumsum(weights + 1e-12, dtype=float)
    return np.searchsorted(bounds[:-1], rng.random(count) * bounds[-1])
