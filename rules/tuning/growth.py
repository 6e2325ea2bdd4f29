"""Finds the condition that an antecedent lacks: the one by which the votes of its turns differ most."""

from typing import Any

import numpy as np

from islands.evaluators.intrinsics import lowest_bit, u64
from islands.rules.keys import ABSENT
from islands.rules.tuning.memory import ACTION, Memory, as_bits

MOST_VOTES = 300_000  # twice as many of the heaviest still fit a tally
HEAVIEST = 25.0
UNIT = 8  # weights are tallied in whole numbers of 1 / UNIT
DOUBT = 10.0  # added to a variance, so that a few votes cannot make a rule
_SPLIT = np.dtype([("gain", np.float64), ("fact", np.int64), ("value", np.int64)])


def children(memory: Memory, parents: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each antecedent with its best further condition, and the gain: about a chi-squared statistic."""
    from islands.evaluators.jit.kernels import run  # `show` imports this module, and needs no numba

    rows = [
        as_bits(values == np.arange(int(last) + 1, dtype=values.dtype)[:, None])
        for values, last in zip(votes["facts"].T.copy(), memory.blank, strict=True)
    ]
    voters = np.vstack([*rows, as_bits(np.ones((1, len(votes)), bool))])  # for each value, and then all
    # Only an action is asked to be blank, since that says all about a step before the first.
    choices = memory.blank.astype(np.int64) + [about == ACTION for _, about in memory.facts]
    tally = np.zeros((len(memory.spaces.actions), memory.starts[-1] + 1), np.int64)
    found, members = np.zeros(len(parents), _SPLIT), np.zeros(len(votes), np.uint32)
    run(_split, parents, votes, voters, memory.starts, choices, voters[0].copy(), members, tally, found)
    grown, gaining = parents.copy(), np.flatnonzero(found["gain"])
    grown[gaining, found["fact"][gaining]] = found["value"][gaining]
    return memory.tightened(grown), found["gain"]


def _split(
    parents: Any,
    votes: Any,
    voters: Any,
    starts: Any,
    choices: Any,
    words: Any,
    members: Any,
    tally: Any,
    found: Any,
) -> None:
    for at in range(len(parents)):
        count, best = _list_voters(parents[at], voters, starts, words, members), found[at]
        _count(votes, members[:count], starts, tally)
        for fact in range(len(choices)):
            for value in range(choices[fact]):
                gain = 0.0
                for action in range(len(tally)):
                    gain += _gain(tally[action, np.int64(starts[fact]) + value], tally[action, -1])
                if gain > best.gain:
                    best.gain, best.fact, best.value = gain, fact, value


def _list_voters(conditions: Any, voters: Any, starts: Any, words: Any, members: Any) -> int:
    for word in range(len(words)):
        words[word] = voters[-1, word]
    for fact in range(len(conditions)):
        if conditions[fact] != ABSENT:
            row = voters[np.int64(starts[fact]) + np.int64(conditions[fact])]
            for word in range(len(words)):
                words[word] &= row[word]
    count = 0
    for word in range(len(words)):
        bits = words[word]
        while bits:
            members[u64(count)] = u64(64 * word) + lowest_bit(bits)
            bits, count = bits & bits - u64(1), count + 1
    return count


def _count(votes: Any, members: Any, starts: Any, tally: Any) -> None:
    """For each action and value, and last for all: a word with the weights above, and their squares below."""
    for action in range(len(tally)):
        for value in range(tally.shape[1]):
            tally[action, value] = 0
    for member in members:
        vote = votes[member]
        weight = max(-HEAVIEST, min(HEAVIEST, np.float64(vote.weight)))
        above, below = np.int64(np.rint(weight * UNIT)) << 32, np.int64(weight * weight * UNIT)
        taken, rival = tally[vote.action], tally[vote.rival]
        taken[-1] += below + above
        rival[-1] += below - above
        for fact in range(len(vote.facts)):
            value = starts[fact] + vote.facts[fact]
            taken[value] += below + above
            rival[value] += below - above


def _gain(part: int, whole: int) -> float:
    """The square of the part's votes beyond its share of the whole's, over their variance.

    This favours small parts, whose rules take less time, since they hold less often.
    """
    variance = whole & 0xFFFF_FFFF
    share = (part & 0xFFFF_FFFF) / max(1, variance)
    excess = ((part >> 32) - share * (whole >> 32)) / UNIT
    return excess * excess / (variance / UNIT * share + DOUBT)
