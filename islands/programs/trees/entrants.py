"""What both forms of tree share in the settings with which they enter a race."""

import math
from typing import Any

MOST_NODES = 40  # a person can still read that many
GENERATIONS = 100


def episodes_each(episodes: float) -> float:
    """How many it takes to score a program roughly. A larger budget buys both these and more programs."""
    return math.sqrt(episodes) / 64


def racing(episodes: float, share: float = 1) -> dict[str, Any]:
    """For breeding with this share of so many episodes."""
    each = _within(episodes_each(episodes), 2, 32)
    population = _within(share * episodes / (3 * each * GENERATIONS), 6, 256)
    return {
        "selection.method": "racing",
        "islands.population": population,
        "training.episodes": each,
        "selection.tournament": _within(population / 8, 2, 5),
        "selection.elites": 1,
    }


def broad(episodes: float) -> dict[str, Any]:
    """Many programs on few episodes. Where noise hides every single gain, selection still adds them up."""
    each = _within(episodes_each(episodes), 1, 32)
    population = _within(episodes / (each * GENERATIONS), _within(episodes / 10, 6, 128), 256)
    return {
        "selection.method": "racing",
        "selection.arguments.brood": 1,
        "islands.population": population,
        "training.episodes": each,
        "selection.tournament": 5,
        "selection.elites": _within(population / 32, 1, 5),
    }


def for_a_front(episodes: float) -> dict[str, Any]:
    """For several objectives."""
    each = _within(2 * episodes_each(episodes), 2, 32)
    return {
        "selection.method": "nsga2",
        "islands.population": _within(episodes / (2 * each * GENERATIONS), 16, 256),
        "training.episodes": each,
        "selection.tournament": 2,
    }


def _within(number: float, least: int, most: int) -> int:
    return min(max(round(number), least), most)
