"""Which antecedents the tuner starts from."""

import numpy as np

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD


def from_pool(pool: np.ndarray, spaces: Spaces, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The antecedents that most of the best individuals gave, and each action's share of their firings."""
    codec, good = Codec(spaces), pool[pool["count"][:, GOOD] > 0]
    keys, actions = good["key"].copy(), codec.decode(good["key"])[1]
    keys[:, codec.places[-1]["word"]] &= ~codec.places[-1]["mask"]
    distinct, group = np.unique(
        keys.view((np.void, keys.itemsize * codec.words)).ravel(), return_inverse=True
    )
    chosen = np.argsort(-np.bincount(group, good["count"][:, GOOD]), kind="stable")[:count]
    fired = np.zeros((len(distinct), len(spaces.actions)), np.float32)
    fired[group, actions] = good["fired"]
    conditions = codec.decode(distinct[chosen].view(np.uint64).reshape(-1, codec.words))[0]
    return np.ascontiguousarray(conditions), fired[chosen] / fired[chosen].sum(axis=1, keepdims=True)


def at_random(spaces: Spaces, count: int, rng: np.random.Generator) -> np.ndarray:
    """The control: arbitrary antecedents of one to three judgments, which owe nothing to evolution."""
    drawn = 20 * count
    lengths = rng.integers(1, 4, size=(drawn, 1))
    asked = rng.permuted(np.arange(len(spaces.results)) < lengths, axis=1)
    conditions = np.where(asked, rng.integers(spaces.results, size=asked.shape), ABSENT).astype(np.int16)
    return conditions[np.sort(np.unique(conditions, axis=0, return_index=True)[1])[:count]]
