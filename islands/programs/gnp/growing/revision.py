"""What happens to a graph between lessons: it grows, takes on new rivals, and is pruned."""

from typing import Any

import numpy as np

from islands.programs.gnp.growing.genome import EPISODE, RIVALS
from islands.programs.gnp.growing.graph import Graph

K = dict(
    new=0.05,
    weak=0.02,
    renew=0.1,
    lean=5.0,
    grace=4,
    trial=0.25,
    prior=0.05,
    acts=0.5,
    kid=0.08,
    cj=0.0,
    kin=0.0,
)


def pick(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Positions, in proportion to their weights."""
    bounds = np.cumsum(weights + 1e-12, dtype=float)
    return np.searchsorted(bounds[:-1], rng.random(count) * bounds[-1])


def split(graph: Graph, count: int, rng: np.random.Generator) -> None:
    """Insert the judgments that the lesson proposed. Whole episodes propose none, so there it guesses."""
    genome = graph.genome
    if genome["credit"] == EPISODE:
        for link in pick(graph.use * graph.use, count, rng):
            if graph.fits(judgment := int(rng.integers(graph.judgments))):
                graph.split(link, judgment, 1)
        return
    for place in np.flatnonzero(genome["split_gain"])[:count]:
        if graph.fits(judgment := genome["split_judgment"][place]):
            width = graph.branches[judgment]
            graph.split(genome["split_link"][place], judgment, genome["split_share"][place, :width])
            lean = K["lean"] * genome["split_lean"][place, :width]
            chances = graph.chance[-width:] * np.where(lean > 0, 1 + lean, 1 / (1 + abs(lean)))
            graph.chance[-width:] = chances / chances.sum(axis=1, keepdims=True)


def remember(graph: Graph, count: int, rng: np.random.Generator) -> None:
    """Clone processing nodes that several links share, and let each copy try other actions next."""
    flows = graph.use[:, None] * graph.chance
    elsewhere = np.bincount(graph.target.ravel(), flows.ravel(), graph.count)[graph.target] - flows
    weights = (
        np.where(graph.acts, 1, K["cj"])[graph.target] * np.minimum(flows, elsewhere) * (graph.chance > 0.3)
    )
    for choice in np.unique(pick(weights.ravel(), count, rng)):
        link, rival = divmod(choice, RIVALS)
        if weights[link, rival] > 0 and graph.fits(graph.function[graph.target[link, rival]]):
            node = graph.clone(link, rival)
            if graph.acts[node]:
                for other in _one_for_each_action(graph, rng)[:3]:
                    graph.offer(graph.links_of(node), other, K["kid"])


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
        [like] = pick(graph.flows() * graph.acts, 1, rng)
        node = graph.add(function, graph.first[like], K["new"])
        graph.offer(np.unique(pick(graph.use, 4, rng)), node, K["new"])


def renew(graph: Graph, rng: np.random.Generator) -> None:
    """Rivals that have lost give way to mutations."""
    is_due = (graph.chance.min(axis=1) < K["weak"]) & (rng.random(len(graph.use)) < K["renew"])
    links, weights = np.flatnonzero(is_due), np.sqrt(graph.flows())
    acting, anywhere = (pick(own, len(links), rng) for own in (weights * graph.acts, weights))
    graph.offer(links, np.where(rng.random(len(links)) < K["acts"], acting, anywhere), K["new"])


def put_on_trial(graph: Graph, count: int, rng: np.random.Generator, grace: Any = None) -> None:
    """Give the nodes that seem to matter least an heir each, as a rival on the links that lead to them."""
    size = graph.count
    pairs = graph.owner[:, None] * size + graph.target
    flows = (graph.use[:, None] + 1e-9) * graph.chance
    onward = np.bincount(pairs.ravel(), flows.ravel(), size * size).reshape(size, size)
    flow = onward.sum(axis=1)
    # A judgment's heir is where most of its flow goes. A processing node's has its action, and goes on alike.
    heirs = (onward * ~np.eye(size, dtype=bool)).argmax(axis=1)
    changed = flow - onward[np.arange(size), heirs]
    acting = np.flatnonzero(graph.acts)
    shares = onward[acting] / flow[acting, None]
    likeness = shares[:, shares.argmax(axis=1)].T + flow[acting] / flow.sum()
    likeness += 4 * (graph.function[acting, None] == graph.function[acting])
    np.fill_diagonal(likeness, -1)
    twins = likeness.argmax(axis=1)
    heirs[acting] = acting[twins]
    is_same = graph.function[acting] == graph.function[heirs[acting]]
    changed[acting] = flow[acting] * np.where(is_same, abs(shares - shares[twins]).sum(axis=1) / 2, 2)
    expected = (K["prior"] * changed + np.maximum(graph.loss, 0)) * (1 + rng.random(size))
    is_free = (graph.age >= (K["grace"] if grace is None else grace)) & (heirs != np.arange(size))
    is_free[0] = False
    for node in np.argsort(expected, kind="stable"):
        if count and is_free[node] and not graph.heir[heirs[node]]:
            count, is_free[heirs[node]], graph.heir[node] = count - 1, False, heirs[node] + 1
    leading = graph.chance * (graph.heir[graph.target] > 0)
    links = np.flatnonzero(leading.max(axis=1) > K["weak"])
    places = leading[links].argmax(axis=1)
    graph.offer(links, heirs[graph.target[links, places]], leading[links, places] * K["trial"])


def prune(graph: Graph, fewest: int) -> None:
    """End the trials. Heirs replace the nodes that measured no loss, and at least the `fewest` cheapest."""
    tried = np.flatnonzero(graph.heir)
    tried = tried[np.argsort(graph.loss[tried], kind="stable")]
    going = tried[: max(fewest, (graph.loss[tried] <= 0).sum())]
    if len(going):
        graph.bypass(going, graph.heir[going] - 1)
    graph.heir[:] = 0
    graph.loss *= 0.95  # so that each is tried again some day
    graph.age += graph.age < 1000
    graph.sweep(K["weak"] / 4)


def tidy(graph: Graph, weakest: float) -> None:
    """For a reader: without weak rivals, and with links that no agent uses led along their node's busiest."""
    graph.drop(1 if graph.genome["credit"] == EPISODE else weakest)
    busiest = np.lexsort((-graph.use, graph.owner))[graph.first][graph.owner]
    idle = np.flatnonzero((graph.use < 1e-4) & (graph.use[busiest] >= 1e-4))
    graph.target[idle], graph.chance[idle] = graph.target[busiest[idle]], graph.chance[busiest[idle]]
    graph.sweep()


def mutate(graph: Graph, rng: np.random.Generator) -> None:
    """One blind change, for searches that give no lessons."""
    link, function = int(rng.integers(len(graph.use))), int(rng.integers(len(graph.branches)))
    if rng.random() < 0.5 and graph.fits(function):
        node = graph.split(link, function, 1)
        link = rng.choice(graph.links_of(node))
    graph.fix(link, rng.integers(graph.count))
    graph.sweep()
