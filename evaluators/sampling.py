"""Records random play, and cuts measurements at its quantiles."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from islands.evaluators.batches import Batch, Scores
from islands.evaluators.chance import RandomActions
from islands.evaluators.environment import Environment, most_turns
from islands.evaluators.errors import InputError
from islands.evaluators.rng import Stream, below, keys
from islands.evaluators.spaces import MAX_JUDGMENTS, Spaces

MAX_VALUES = 1 << 20  # recorded of one episode
SAMPLE_EPISODES, SAMPLE_TURNS = 200, 10_000

Play = Callable[[Batch], Scores]


class Recording(NamedTuple):
    """One episode of random play."""

    turns: (
        np.ndarray
    )  # [turn]: agent, reward (of its action before), judgments, measurements, the chosen features
    length: int  # a very long episode has more turns than are recorded
    objectives: np.ndarray


class Recorder(RandomActions):
    reads_judgments = False

    def __init__(self, spaces: Spaces, turns: int) -> None:
        super().__init__(spaces)
        self.judged, self.measured = len(spaces.own), len(spaces.measurements)
        width = 2 + self.judged + self.measured + len(spaces.features)
        self.rows, self.filled = np.empty((min(turns, MAX_VALUES // width + 1), width)), np.zeros(1, np.int64)

    def prepare(self) -> None:
        self.filled[0] = 0

    def drawn(self, lane: Any) -> None:
        if self.filled[0] < len(self.rows):
            row = self.rows[self.filled[0]]
            row[0], row[1] = lane.agent, lane.reward[lane.agent]
            for at in range(self.judged):
                row[2 + at] = lane.judgments[at]
            for at in range(self.measured):
                row[2 + self.judged + at] = lane.measurements[at]
            self.filled[0] += 1

    def result(self) -> np.ndarray:
        return self.rows[: self.filled[0]].copy()  # with no limit, `rows` is far longer than most episodes


class CandidateRecorder(Recorder):
    def drawn(self, lane: Any) -> None:
        if self.filled[0] < len(self.rows):
            for at in range(lane.features.shape[1]):
                self.rows[self.filled[0], 2 + self.judged + self.measured + at] = lane.features[
                    lane.action, at
                ]
        Recorder.drawn(self, lane)


class Stubborn(RandomActions):
    """Each individual favours one action: even ones always take it, and odd ones three times in four."""

    def drawn(self, lane: Any) -> None:
        if not (lane.individual % 2 and below(lane, 4) == 0):
            lane.action = lane.individual // 2 % self.actions


def episode_key(number: int) -> np.ndarray:
    """No seed goes in, so all runs on one problem agree on its senses."""
    return keys(0, Stream.SAMPLING, number)


def record(play: Play, environment: Environment, number: int) -> Recording:
    spaces, key = Spaces.of(environment), episode_key(number)
    recorder = (CandidateRecorder if spaces.features else Recorder)(spaces, most_turns(environment))
    scores = play(Batch(recorder, key, keys(key, Stream.CONTROLLER)[None]))
    return Recording(scores.result, int(scores.turns[0, 0]), scores.objectives[0, 0])


def random_play(play: Play, environment: Environment, episodes: int, turns: int) -> Iterator[Recording]:
    """Episodes 0, 1, 2 and so on, until there are that many of them or of turns."""
    for number in range(episodes):
        yield (trace := record(play, environment, number))
        if (turns := turns - trace.length) <= 0:
            return


def pace(environment: Environment) -> float:
    """Agent-steps a second in random play: the best of a few episodes, since the first may compile."""
    from islands.evaluators.arena import open_arena

    play, paces, spent = open_arena(environment, Spaces.of(environment)).play, list[float](), 0.0
    while len(paces) < 2 or (len(paces) < 10 and spent < 1):
        began = time.perf_counter()
        length = record(play, environment, len(paces)).length
        spent += (took := time.perf_counter() - began) * bool(paces)
        paces.append(length / took)
    return max(paces)


def require_costs(environment: Environment) -> None:
    """Gymnasium's habit is to return minus the cost, and minimising that finds the dearest policy."""
    from islands.evaluators.arena import open_arena

    lowest = {at: 0.0 for at, way in enumerate(environment.objectives.values()) if way == "min"}
    if environment.negative_costs or not lowest:
        return
    play = open_arena(environment, Spaces.of(environment)).play
    for trace in random_play(play, environment, SAMPLE_EPISODES, SAMPLE_TURNS):
        costs = trace.objectives
        if not (lowest := {at: min(low, costs[at]) for at, low in lowest.items() if costs[at] <= 0}):
            return
    for at, low in lowest.items():
        if low < 0:
            raise InputError(
                f'the objective {list(environment.objectives)[at]!r} is "min", but in random play it was '
                f"never positive, and as low as {low:g}. If it is minus a cost, the dearest policy would "
                'win: give the cost itself, or make it "max". If lower really is better, set '
                "`negative_costs = True` in the class"
            )


def sampled_spaces(environment: Environment, count: int) -> Spaces:
    """The declared spaces, with scales, and up to `count` cuts in each measurement that has none."""
    spaces = Spaces.of(environment)
    names = (
        environment.measurements if spaces.actions else ()
    )  # only graphs, trees and rules over actions judge
    uncut = [at for at, name in enumerate(names) if name not in environment.cuts]
    cuts = list(spaces.cuts)
    if len(spaces.results) + len(uncut) * count > MAX_JUDGMENTS:
        raise InputError(
            f"problem.cuts = {count}: with {len(uncut):,} measurements, that is past the limit of "
            f"{MAX_JUDGMENTS:,} judgments"
        )
    if spaces.measurements or spaces.features:
        from islands.evaluators.arena import open_arena

        traces = random_play(open_arena(environment, spaces).play, environment, SAMPLE_EPISODES, SAMPLE_TURNS)
        seen = np.concatenate([trace.turns[:, 2 + len(spaces.own) :] for trace in traces])
        cuts += [(at, cut) for at in uncut for cut in quantile_cuts(seen[:, at], count)]
        spaces = replace(spaces, scales=list(map(scale_of, seen.T)))
    return replace(spaces, cuts=sorted(cuts, key=lambda cut: cut[0]))


def scale_of(values: np.ndarray) -> float:
    """The power of ten nearest to the usual size of those that are not 0, so that weights stay readable."""
    sizes = abs(values[np.isfinite(values) & (values != 0)])
    return float(10.0 ** np.clip(np.rint(np.log10(np.quantile(sizes, 0.75))), -20, 20)) if len(sizes) else 1.0


def quantile_cuts(values: np.ndarray, count: int) -> list[float]:
    """Up to `count` cuts into equal parts. No two split `values` alike, and none leaves a side empty."""
    values = values[np.isfinite(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:  # better play may yet move it
        return distinct.tolist() or [0.0]
    quantiles = np.quantile(values, np.arange(1, count + 1) / (count + 1), method="inverted_cdf")
    lower = np.minimum(np.searchsorted(distinct, quantiles), len(distinct) - 2)
    gaps = range(len(distinct) - 1) if len(distinct) <= count + 1 else np.unique(lower)
    return [_roundest(float(distinct[at]), float(distinct[at + 1])) for at in gaps]


def _roundest(low: float, high: float) -> float:
    """A short number between the two, for people to read."""
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((value for value in rounded if low < value < high), low)
