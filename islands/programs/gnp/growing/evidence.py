"""Reads a lesson's tallies: where a judgment would pay, and what the nodes on trial are worth."""

import numpy as np

from islands.programs.gnp.growing.genome import PROPOSALS, RIVALS
from islands.programs.gnp.growing.graph import Graph

MOST_WATCHED, MOST_TALLIES = 256, 1 << 17
DOUBT = 50  # draws: an advantage that rests on this many counts half
SIGNIFICANCE = 3.0  # standard errors


def watched_links(genomes: np.ndarray, links: int, cells: int) -> np.ndarray:
    """[individual, place]: the links whose rivals are tallied by each judgment's result."""
    count = max(1, min(links, MOST_WATCHED, MOST_TALLIES // (cells * RIVALS)))
    doubt = genomes["use"][:, :links] * (1.01 - genomes["chance"][:, :links].max(axis=2))
    return np.argsort(-doubt, axis=1, kind="stable")[:, :count]


def write_splits(graph: Graph, links: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    """Propose the judgments by whose results a link's rivals differ most.

    The draws and their advantages are by [link, rival, result], with all judgments' results in a row.
    """
    genome, results = graph.genome, graph.branches[: graph.judgments]
    firsts, by_result = np.cumsum(results) - results, counts.sum(axis=1, keepdims=True)
    draws, shares = counts[..., : results[0]].sum(axis=2, keepdims=True), counts / np.maximum(by_result, 1)
    # Take out what the result alone explains, and then what the rival alone does.
    sums = sums - shares * sums.sum(axis=1, keepdims=True)
    usual = np.repeat(np.add.reduceat(sums, firsts, axis=2), results, axis=2) / np.maximum(draws, 1)
    surprise, doubt = sums - counts * usual, 1 / (counts + DOUBT)
    lean, weight = surprise * doubt, counts * doubt
    by_chance = weight * (1 - shares) * (1 - counts / np.maximum(draws, 1))
    # A difference pays only where it makes another rival better than the link's favourite.
    merit = usual * (draws / (draws + DOUBT)) + lean
    favourite = merit[np.arange(len(links)), draws[..., 0].argmax(axis=1)]
    lead = np.maximum(0, (merit - np.sqrt(doubt)).max(axis=1) - favourite) * by_result[:, 0]
    terms = (surprise * lean - by_chance).sum(axis=1), (by_chance * weight).sum(axis=1), lead
    excess, variance, lead = (np.add.reduceat(term, firsts, axis=1) for term in terms)
    gains = np.maximum(0, excess - SIGNIFICANCE * np.sqrt(2 * variance)) * (lead + 1e-3)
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
    tried = np.flatnonzero(variance)
    precision = episodes**2 / variance[tried]
    graph.precision[tried] += precision
    graph.loss[tried] += (loss[tried] / episodes - graph.loss[tried]) * precision / graph.precision[tried]
