"""Which antecedents the tuner starts from."""

import math

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD
from islands.rules.tuning.memory import Memory
from islands.rules.tuning.rulebook import Rulebook

FROM_POOL = 0.1  # the share of the antecedents
HEAD_START = 3.0  # about what the first strengths of the rules that hold add up to


def from_pool(pool: np.ndarray, spaces: Spaces, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The antecedents that most of the best individuals gave, and each action's share of their firings."""
    codec, good = Codec(spaces), pool[pool["count"][:, GOOD] > 0]
    keys, actions = good["key"].copy(), codec.decode(good["key"])[1]
    keys[:, codec.places[-1]["word"]] &= ~codec.places[-1]["mask"]
    found, group = np.unique(keys.view((np.void, keys.itemsize * codec.words)).ravel(), return_inverse=True)
    chosen = np.argsort(-np.bincount(group, good["count"][:, GOOD]), kind="stable")[:count]
    fired = np.zeros((len(found), len(spaces.actions)), np.float32)
    fired[group, actions] = good["fired"]
    conditions = codec.decode(found[chosen].view(np.uint64).reshape(-1, codec.words))[0]
    return np.ascontiguousarray(conditions), fired[chosen] / fired[chosen].sum(axis=1, keepdims=True)


def to_grow(memory: Memory, count: int, pool: np.ndarray) -> Rulebook:
    """The antecedent that always holds, the pool's, and one for each judgment's result: `count` at most."""
    results = np.array(memory.spaces.results)
    found, shares = from_pool(pool, memory.spaces, math.ceil(FROM_POOL * (count - 1)))
    judgments, values = np.nonzero(np.arange(results.max()) < results[:, None])
    single = np.where(judgments[:count, None] == np.arange(len(results)), values[:count, None], ABSENT)
    rows = memory.tightened(memory.widened(np.vstack([np.full_like(results, ABSENT), found, single])))
    book, kept = _untaught(memory, rows), distinct(rows)[:count]
    # The pool's rules begin by favouring what the best individuals did, but leave room to try the rest.
    holding = np.where(found == ABSENT, 1, 1 / results).prod(axis=1).sum()  # on an arbitrary observation
    book.strengths[1 : 1 + len(found)] = shares * HEAD_START / max(HEAD_START, holding)
    book.roots[1 : 1 + len(found)] = found
    return book.only(kept)


def at_random(memory: Memory, count: int, rng: np.random.Generator) -> Rulebook:
    """The control: arbitrary antecedents of one to three conditions, which owe nothing to evolution."""
    drawn = 20 * count
    facts = rng.integers(len(memory.facts), size=(drawn, 3))
    rows = np.full((drawn, len(memory.facts)), ABSENT, np.int16)
    asked = np.arange(3) < rng.integers(1, 4, size=(drawn, 1))
    rows[np.nonzero(asked)[0], facts[asked]] = rng.integers(memory.blank[facts[asked]])
    rows[0] = ABSENT  # it always holds
    return _untaught(memory, rows[distinct(rows)[:count]])


def _untaught(memory: Memory, rows: np.ndarray) -> Rulebook:
    strengths = np.zeros((len(rows), len(memory.spaces.actions)), np.float32)
    return Rulebook(memory, rows, strengths, np.full_like(rows[:, : len(memory.spaces.results)], ABSENT))


def distinct(antecedents: np.ndarray) -> np.ndarray:
    """The positions of those that repeat no earlier one."""
    rows = np.ascontiguousarray(antecedents).view((np.void, antecedents.itemsize * antecedents.shape[1]))
    return np.sort(np.unique(rows.ravel(), return_index=True)[1])
