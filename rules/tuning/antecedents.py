"""Which antecedents the tuner starts from."""

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD
from islands.rules.tuning.memory import Memory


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


def at_random(memory: Memory, count: int, rng: np.random.Generator) -> np.ndarray:
    """The control: arbitrary antecedents of one to three conditions, which owe nothing to evolution."""
    drawn = 20 * count
    facts = rng.integers(len(memory.facts), size=(drawn, 3))
    conditions = np.full((drawn, len(memory.facts)), ABSENT, np.int16)
    asked = np.arange(3) < rng.integers(1, 4, size=(drawn, 1))
    conditions[np.nonzero(asked)[0], facts[asked]] = rng.integers(memory.blank[facts[asked]])
    conditions[0] = ABSENT  # the one that always holds, which the others have too
    return conditions[distinct(conditions)[:count]]


def basic(spaces: Spaces, count: int) -> np.ndarray:
    """The antecedent that always holds, and one for each result of each judgment: `count` at most."""
    pairs = np.argwhere(np.arange(max(spaces.results)) < np.array(spaces.results)[:, None])[: count - 1]
    conditions = np.full((1 + len(pairs), len(spaces.results)), ABSENT, np.int16)
    conditions[1 + np.arange(len(pairs)), pairs[:, 0]] = pairs[:, 1]
    return conditions


def distinct(antecedents: np.ndarray) -> np.ndarray:
    """The positions of those that repeat no earlier one."""
    rows = np.ascontiguousarray(antecedents).view((np.void, antecedents.itemsize * antecedents.shape[1]))
    return np.sort(np.unique(rows.ravel(), return_index=True)[1])
