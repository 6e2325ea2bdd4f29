"""Reads a lesson's tallies: where a judgment would pay, and what the nodes on trial are worth."""

import numpy as np

from islands.programs.gnp.growing.genome import PROPOSALS, RIVALS
from islands.programs.gnp.growing.graph import Graph

MOST_WATCHED, MOST_TALLIES = 256, 1 << 17
DOUBT = 50  # draws: an advantage that rests on this many counts half
K = dict(sig=3.0, lse=0.5, flip=1)


def watched_links(genomes: np.ndarray, links: int, cells: int) -> np.ndarray:
    """[individual, place]: the links whose rivals are tallied by each judgment's result."""
    count = max(1, min(links, MOST_WATCHED, MOST_TALLIES // (cells * RIVALS)))
    doubt = genomes["use"][:, :links] * (1.01 - genomes["chance"][:, :links].max(axis=2))
    return np.argsort(-doubt, axis=1, kind="stable")[:, :count]


def write_splits(
    graph: Graph, links: np.ndarray, counts: np.ndarray, sums: np.ndarray, episodes: int
) -> None:
    """Propose the judgments by whose results a link's rivals differ most."""
    genome, results = graph.genome, graph.branches[: graph.judgments]
    firsts = np.cumsum(results) - results
    by_result = counts.sum(axis=1, keepdims=True)
    sums = sums - counts * (sums.sum(axis=1, keepdims=True) / np.maximum(by_result, 1))
    draws, advantages = (one[..., : results[0]].sum(axis=2, keepdims=True) for one in (counts, sums))
    # Each judgment centres the advantages in its own way.
    advantages = np.repeat(np.add.reduceat(sums, firsts, axis=2), results, axis=2)
    surprise = sums - counts * (advantages / np.maximum(draws, 1))
    lean, weight = surprise / (counts + DOUBT), counts / (counts + DOUBT)
    # By chance alone, each term is about its weight.
    expected = weight * (1 - counts / np.maximum(by_result, 1)) * (1 - counts / np.maximum(draws, 1))
    excess = np.add.reduceat((surprise * lean - expected).sum(axis=1), firsts, axis=1)
    spread = np.sqrt(2 * np.add.reduceat((expected * weight).sum(axis=1), firsts, axis=1))
    gains = excess - K["sig"] * spread
    if K["flip"]:
        adv = advantages / (draws + DOUBT) + lean - 1 / np.sqrt(counts + DOUBT) * K["flip"]
        top = np.take_along_axis(advantages / (draws + DOUBT) + lean, draws.argmax(axis=1)[:, None], 1)[:, 0]
        g = np.add.reduceat(np.maximum(0, adv.max(axis=1) - top) * by_result[:, 0], firsts, axis=1)
        gains = np.sqrt(np.maximum(gains, 0) * (g + 1e-3))
    judgments, gains = gains.argmax(axis=1), gains.max(axis=1)
    genome["split_gain"] = genome["split_share"] = genome["split_lean"] = 0
    for place, at in enumerate(np.argsort(-gains, kind="stable")[:PROPOSALS]):
        if gains[at] > 0:
            first, width = firsts[judgments[at]], results[judgments[at]]
            seen = by_result[at, 0, first : first + width]
            genome["split_link"][place], genome["split_judgment"][place] = links[at], judgments[at]
            genome["split_gain"][place] = gains[at]
            genome["split_share"][place, :width] = seen / seen.sum()
            genome["split_lean"][place, :width] = lean[at, :, first : first + width].T


def write_losses(graph: Graph, totals: np.ndarray, episodes: int) -> None:
    """Compare each node on trial with its heir, on the links where they were rivals."""
    heirs = graph.heir[graph.target].astype(int) - 1
    is_held = graph.chance > 0
    is_pair = (heirs[:, :, None] == graph.target[:, None]) & is_held[:, :, None] & is_held[:, None]
    links, own, other = np.nonzero(is_pair)
    (draws, sums), (other_draws, other_sums) = totals[links, :, own].T, totals[links, :, other].T
    flow, nodes = draws + other_draws, graph.target[links, own]
    gap = sums / (draws + 1) - other_sums / (other_draws + 1)
    loss = np.bincount(nodes, flow * gap, graph.count)
    variance = np.bincount(nodes, flow * flow * (1 / (draws + 1) + 1 / (other_draws + 1)), graph.count)
    np.copyto(graph.loss, (loss + K["lse"] * np.sqrt(variance)) / episodes, where=graph.heir > 0)
