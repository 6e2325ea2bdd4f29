"""The settings with which growing graphs enter a race."""

import math
from typing import Any

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.programs.gnp.growing.genome import CREDITS, USUAL_RESULTS
from islands.programs.gnp.growing.learner import PERIOD

GENERATIONS = 200  # that a budget is cut into
READABLE, RICH = 40, 200  # nodes
#: For a plan. A situation is a result of each judgment, and a region fixes the results of only some.
MOST_SITUATIONS, MOST_REGIONS = 4096, 1_000_000
FEWEST_SITUATIONS = 8  # with fewer, any search soon finds the best action for each
FEWEST_EXPLORED, MOST_EXPLORED = 8, 1 << 16  # episodes in a generation


def entrants(spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
    if objectives > 1:
        return []
    length = int(np.clip(episodes // GENERATIONS, 4 * PERIOD, 1024))
    is_rich = sum(map(len, spaces.own.values())) > 16 and episodes > 20_000
    growth = {
        "selection.method": "growth",
        "islands.population": len(CREDITS),
        "training.episodes": max(4, length // 64),
        "growth.episodes": length,
        "growth.nodes": RICH if is_rich else READABLE,
        "migration.count": 1,
        "rules.best": 1,
        "rules.worst": 1,
    }
    # Cuts blur what a measurement tells, so a model of their results would mislead.
    if spaces.measurements or not can_be_planned(spaces) or math.prod(spaces.results) < FEWEST_SITUATIONS:
        return [growth]
    explored = int(np.clip(episodes // (2 * GENERATIONS), FEWEST_EXPLORED, MOST_EXPLORED))
    planning = {
        "selection.method": "planning",
        # Only exploring teaches it anything, so it spends little on scoring its graphs.
        "islands.population": 2,
        "training.episodes": int(np.clip(explored // 16, 1, 16)),
        "growth.episodes": explored,
        "growth.nodes": READABLE * int(np.clip(math.ceil(max(spaces.results) / USUAL_RESULTS), 1, 3)),
    }
    return [growth, growth | planning]


def can_be_planned(spaces: Spaces) -> bool:
    regions = math.prod(1 + results for results in spaces.results)
    return math.prod(spaces.results) <= MOST_SITUATIONS and regions * len(spaces.actions) <= MOST_REGIONS
