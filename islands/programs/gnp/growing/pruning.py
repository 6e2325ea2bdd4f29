"""Prunes a graph by measured loss: for a lesson, a node's heir is its rival on the links to it."""

import numpy as np

from islands.programs.gnp.growing.genome import EPISODE, RIVALS
from islands.programs.gnp.growing.graph import Graph
from islands.programs.gnp.growing.variation import WEAK

TRIAL = 0.25  # an heir's chance, beside that of the node on trial
USUAL_LOSS, SPREAD = 0.1, 1.5  # before any trial: of a changed choice, and how many times that it may be off
NO_LOSS = 0.001
IDLE = 1e-4  # uses in an episode


def put_on_trial(graph: Graph, count: int, youngest: int, rng: np.random.Generator) -> None:
    """Give an heir to the nodes that seem to matter least, of those that had `youngest` lessons."""
    heirs, expected = _successions(graph)
    is_free = (graph.age >= youngest) & (heirs != np.arange(graph.count))
    is_free[0] = False
    for node in np.argsort(expected * (1 + rng.random(graph.count)), kind="stable").tolist():
        if count and is_free[node] and not graph.heir[heirs[node]]:
            count, is_free[heirs[node]], graph.heir[node] = count - 1, False, heirs[node] + 1
    leading = graph.chance * (graph.heir[graph.target] > 0)
    links = np.flatnonzero(leading.max(axis=1) > WEAK)
    places = leading[links].argmax(axis=1)
    graph.offer(links, heirs[graph.target[links, places]], TRIAL * leading[links, places])


def prune(graph: Graph, fewest: int) -> None:
    """End the trials. Heirs replace the nodes whose loss is nothing, and at least the `fewest` cheapest."""
    if len(tried := np.flatnonzero(graph.heir)):
        expected = _successions(graph)[1][tried]
        going = tried[np.argsort(expected, kind="stable")[: max(fewest, (expected <= NO_LOSS).sum())]]
        graph.bypass(going, graph.heir[going] - 1)
    graph.heir[:] = 0
    graph.precision *= 0.9  # the graph moves on
    graph.age += graph.age < 1000
    graph.sweep(WEAK / 4)


def _successions(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Each node's heir, and the loss to expect of it: from the choices that it changes, and from trials."""
    nodes = np.arange(graph.count)
    pairs, flows = (
        graph.owner[:, None] * graph.count + graph.target,
        (graph.use[:, None] + 1e-9) * graph.chance,
    )
    onward = np.bincount(pairs.ravel(), flows.ravel(), graph.count**2).reshape(graph.count, -1)
    flow, acting = onward.sum(axis=1), np.flatnonzero(graph.acts)
    shares = onward[acting] / flow[acting, None]
    # A judgment's heir is where most of its flow goes.
    np.fill_diagonal(onward, 0)
    heirs = onward.argmax(axis=1)
    changed = flow - onward[nodes, heirs]
    # A processing node's has the same action if it can, and goes on alike.
    is_same = graph.function[acting, None] == graph.function[acting]
    likeness = 4 * is_same + shares[:, shares.argmax(axis=1)].T + flow[acting] / flow.sum()
    np.fill_diagonal(likeness, -1)
    twins = likeness.argmax(axis=1)
    apart = np.where(is_same[np.arange(len(acting)), twins], abs(shares - shares[twins]).sum(axis=1) / 2, 2)
    heirs[acting], changed[acting] = acting[twins], flow[acting] * apart
    prior = USUAL_LOSS * changed
    trust = graph.precision * (SPREAD * prior) ** 2
    return heirs, (prior + trust * graph.loss) / (1 + trust)


def tidy(graph: Graph, weakest: float, most: int = RIVALS) -> None:
    """For a reader: drop weak rivals, links that no agent uses, and judgments that decide nothing."""
    graph.drop(weakest, 1 if graph.genome["credit"] == EPISODE else most)
    busiest = np.lexsort((-graph.use, graph.owner))[graph.first][graph.owner]
    idle = np.flatnonzero((graph.use < IDLE) & (graph.use[busiest] >= IDLE))
    graph.target[idle], graph.chance[idle] = graph.target[busiest[idle]], graph.chance[busiest[idle]]
    while True:
        graph.sweep()
        favourites = graph.target[np.arange(len(graph.use)), graph.chance.argmax(axis=1)]
        heirs = favourites[graph.first]
        is_sure = (graph.chance.max(axis=1) == 1) & (favourites == heirs[graph.owner])
        is_idle = np.logical_and.reduceat(is_sure, graph.first) & ~graph.acts
        if not len(going := np.flatnonzero(is_idle & ~is_idle[heirs])):
            return
        graph.bypass(going, heirs[going])
