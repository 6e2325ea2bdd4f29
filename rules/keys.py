"""A rule as a key: the action and every judgment's result, packed into as many words as they need."""

import numpy as np

from islands.evaluators.spaces import Spaces

ABSENT = -1  # the rule does not ask this judgment
_PLACE = np.dtype([("word", np.uint64), ("shift", np.uint64), ("mask", np.uint64)])


class Codec:
    """A field holds its value plus one, and 0 for absent. The last field is the action's."""

    def __init__(self, spaces: Spaces) -> None:
        places, word, shift = [], 0, 0
        for values in (*spaces.results, len(spaces.actions)):
            bits = values.bit_length()
            if shift + bits > 64:
                word, shift = word + 1, 0
            places.append((word, shift, (1 << bits) - 1 << shift))
            shift += bits
        self.places, self.words = np.array(places, _PLACE), word + 1

    def encode(self, conditions: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Keys [rule, word], from results [rule, judgment] and actions [rule]."""
        keys = np.zeros((len(actions), self.words), np.uint64)
        for place, values in zip(self.places, (*conditions.T, actions), strict=True):
            keys[:, place["word"]] |= (values + 1).astype(np.uint64) << place["shift"]
        return keys

    def decode(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fields = np.empty((len(self.places), len(keys)), np.int16)
        for place, values in zip(self.places, fields, strict=True):
            values[:] = (keys[:, place["word"]] & place["mask"]) >> place["shift"]
        fields -= 1
        return fields[:-1].T, fields[-1]
