"""The one episode loop. It plays several episodes side by side, each in a lane.

Their steps are independent, so the processor overlaps them instead of waiting on each.
"""

from typing import Any

import numpy as np

from islands.evaluators.controller import MAX_LANES, next_lane
from islands.evaluators.intrinsics import member, restore, scratch, signed, u64, wipe
from islands.evaluators.masks import next_allowed


class OutOfRange(Exception):
    """An environment gave a number that would lead a controller outside its arrays, or NaN."""


class Endless(Exception):
    """An episode went on past the most turns."""


def start_episodes(environments: Any, keys: Any) -> None:
    for number in range(len(keys)):
        member(environments, number)._islands_start(keys[number])


def play_episodes(
    environments: Any,
    starts: Any,
    controllers: Any,
    lanes: Any,
    cuts: Any,
    limits: Any,
    trusted: Any,
    offers: Any,
    masks: Any,
    lagging: Any,
    answers: Any,
    payment: Any,
    episodes: Any,
    results: Any,
    rows: int,
    columns: int,
) -> None:
    """Play `episodes[individual, episode]`, in blocks of `rows` by `columns`, into `results`.

    numba leaves out a branch only where it depends on an argument that is None, so these may be:

        limits    each judgment's number of results, then the most turns; or else `trusted` is given
        offers    given where there are candidates or masks
        masks     given where a forbidden action must give way to the next allowed one
        lagging   given where the environment has `catch_up`
        answers   [row, situation]: the action that a steady individual took there, plus 1
    """
    controller, (step, final, objective) = member(controllers, 0), payment
    for top in range(0, episodes.shape[0], rows):
        if answers is not None:
            answers[:] = 0
        for left in range(0, episodes.shape[1], columns):
            width = min(columns, episodes.shape[1] - left)
            count = min(rows, episodes.shape[0] - top) * width
            for number in range(count):
                episode, lane = episodes[top + number // width, left + number % width], lanes[number]
                restore(environments, number, starts[episode["start"]])
                wipe(lane)
                lane.individual, lane._islands_rng_state = episode["individual"], episode["rng_key"]
                if answers is not None:
                    lane.row = number // width
                controller.begin(lane)
            live = u64(-1) >> u64(MAX_LANES - count)
            _play(
                environments,
                controller,
                lanes,
                live,
                cuts,
                limits,
                trusted,
                offers,
                masks,
                lagging,
                answers,
                step,
            )
            for number in range(count):
                environment, lane = member(environments, number), lanes[number]
                result = results[top + number // width, left + number % width]
                result["objectives"][0] = result["total"] = lane.total
                result["turns"] = lane.turns
                lane.terminal = environment.done or final != 0
                environment.outcome(result["objectives"])
                for agent in range(len(lane.reward) if final else 0):
                    lane.reward[agent] += final * result["objectives"][objective]
                controller.end(lane)
                result["faulty"] = lane.faulty


def _play(
    environments: Any,
    controller: Any,
    lanes: Any,
    live: Any,
    cuts: Any,
    limits: Any,
    trusted: Any,
    offers: Any,
    masks: Any,
    lagging: Any,
    answers: Any,
    step: float,
) -> None:
    turns = 0
    while live:
        waiting = live
        while waiting:
            number, waiting = next_lane(waiting)
            environment, lane = member(environments, number), lanes[number]
            agent = environment.turn() if answers is None else _repeat(environment, lane, answers[lane.row])
            if agent < 0:
                lane.turns += turns
                live ^= u64(1) << number
                continue
            lane.agent = agent
            if trusted is not None:
                environment.observe(lane.agent, lane.judgments, lane.measurements)
            if limits is not None:
                check_agent(lane, agent)
                _observe_guarded(environment, lane, limits)
            if offers is not None:
                environment._islands_offer(agent, lane)
                if limits is not None:
                    check_offer(lane)
            if cuts is not None:
                cut(lane, cuts)
        if limits is not None:
            check_round(lanes[0], live, limits)
        controller.decide(lanes, live)
        waiting, behind = live, u64(0)
        while waiting:
            number, waiting = next_lane(waiting)
            environment, lane = member(environments, number), lanes[number]
            agent = lane.agent
            if masks is not None:
                lane.action = next_allowed(lane.action, lane.allowed)
            if answers is not None:  # a fault must show in each episode that meets it
                answers[lane.row, environment._islands_situation(agent)] = (
                    0 if lane.faulty else lane.action + 1
                )
            if trusted is not None:
                reward = float(environment.act(agent, lane.action))
            if limits is not None:  # unsigned numbers are faster, but `-action` would surprise its author
                reward = np.float64(environment.act(np.int64(agent), signed(lane.action)))
            lane.reward[agent] = step * reward
            lane.total += reward
            if lagging is not None:
                behind |= u64(bool(environment.is_behind())) << number
        if lagging is not None:
            _catch_up(environments, _catch_up(environments, behind, 0), 1)
        turns += 1


def _repeat(environment: Any, lane: Any, answers: Any) -> int:
    """Play on while the answers are known, and return the agent that must be asked."""
    total, turns = lane.total, 0
    while True:
        agent = environment.turn()
        answer = np.int64(answers[environment._islands_situation(np.uint32(agent))]) if agent >= 0 else 0
        if not answer:
            lane.total, lane.turns = total, lane.turns + turns
            return agent
        total += environment.act(np.uint32(agent), np.uint32(answer - 1))
        turns += 1


def _catch_up(environments: Any, behind: Any, stage: int) -> Any:
    still = u64(0)
    while behind:
        number, behind = next_lane(behind)
        still |= u64(bool(member(environments, number).catch_up(stage))) << number
    return still


def _observe_guarded(environment: Any, lane: Any, limits: Any) -> None:
    seen = scratch(lane.seen)  # on the stack, so the compiler can keep it in registers
    # Results that `observe` leaves alone stay as they were. With no judgments, the one slot is a cut's.
    for judgment in range(len(seen)):
        seen[judgment] = min(lane.judgments[judgment], limits[judgment] - 1)
    environment.observe(np.int64(lane.agent), seen, lane.measurements)
    take_results(lane, seen, limits)


def check_agent(lane: Any, agent: Any) -> None:
    if agent >= len(lane.reward):
        raise OutOfRange


def check_round(first: Any, live: Any, limits: Any) -> None:
    """Each live lane has had one turn a round, so the first lane counts for all."""
    first.rounds += 1
    if live and first.rounds > limits[len(first.seen)]:
        raise Endless


def take_results(lane: Any, seen: Any, limits: Any) -> None:
    """`observe` wrote them where any integer fits, so that none has wrapped round into range."""
    for judgment in range(len(seen)):
        result = seen[judgment]
        if u64(result) >= u64(limits[judgment]):
            raise OutOfRange
        lane.judgments[judgment] = result
    numbers = True
    for at in range(len(lane.measurements)):
        numbers &= lane.measurements[at] == lane.measurements[at]
    if not (numbers or lane.faulty):
        raise OutOfRange


def check_offer(lane: Any) -> None:
    """A lane has either candidates or a mask. The other has room for one entry, which is not used."""
    if len(lane.allowed) > 1:
        if not lane.allowed[next_allowed(0, lane.allowed)]:
            raise OutOfRange
        return
    if not 1 <= lane.candidates <= len(lane.features):
        raise OutOfRange
    numbers = True
    for candidate in range(lane.candidates):
        for feature in range(lane.features.shape[1]):
            numbers &= lane.features[candidate, feature] == lane.features[candidate, feature]
    if not (numbers or lane.faulty):
        raise OutOfRange


def cut(lane: Any, cuts: Any) -> None:
    if cuts is not None:
        for one in cuts:
            lane.judgments[one["judgment"]] = lane.measurements[one["measurement"]] > one["value"]
