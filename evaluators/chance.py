"""The controller that decides at random, whatever the decision."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Controller, Helpers, next_lane
from islands.evaluators.rng import below, uniform
from islands.evaluators.spaces import Output, Spaces


def _an_action(self: Any, lane: Any) -> None:
    lane.action = below(lane, self.actions)


def _an_allowed_action(self: Any, lane: Any) -> None:
    seen = 0
    for action in range(self.actions):
        seen += lane.allowed[action] != 0
        if lane.allowed[action] and below(lane, seen) == 0:
            lane.action = action


def _a_candidate(self: Any, lane: Any) -> None:
    lane.action = below(lane, lane.candidates)


def _numbers(self: Any, lane: Any) -> None:
    for at in range(len(lane.action)):
        low, span, whole = self.ranges[at, 0], self.ranges[at, 1], self.ranges[at, 2]
        offset = uniform(lane) * (span + whole)
        lane.action[at] = low + (np.floor(offset) if whole else offset)


_DRAWS = {draw: Helpers(draw_for=draw) for draw in (_an_action, _an_allowed_action, _a_candidate, _numbers)}


class RandomActions(Controller):
    draw_for: Any  # one of `helpers`

    def __init__(self, spaces: Spaces) -> None:
        self.actions, self.ranges = (
            len(spaces.actions),
            np.array(list(map(_range, spaces.outputs))).reshape(-1, 3),
        )
        among_actions = _an_allowed_action if spaces.masked else _an_action
        self.helpers = _DRAWS[
            _numbers if spaces.outputs else _a_candidate if spaces.features else among_actions
        ]

    def decide(self, lanes: Any, live: Any) -> None:
        while live:
            number, live = next_lane(live)
            self.draw_for(self, lanes[number])
            self.drawn(lanes[number])

    def drawn(self, lane: Any) -> None:
        """The lane has its decision."""


def _range(output: Output) -> tuple[float, float, float]:
    """Its lowest value, span, and 1 if whole. With a bound missing, the span is 2."""
    _, low, high, whole = output
    low = low if low is not None else -1.0 if high is None else high - 2
    return low, 2.0 if high is None else high - low, float(whole)
