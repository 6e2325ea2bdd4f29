"""Reads the tuned rules of format 1, whose contexts become conditions like any other.

A context was (unchanged, earlier): whether the last action changed nothing, and the last actions, the latest
first, with -1 for none yet. Every antecedent had strengths for each context, and for (None, ()).
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from islands.evaluators.spaces import Spaces
from islands.rules.tuning.memory import ACTION, MAX_STEPS, UNCHANGED, Fact, Memory
from islands.rules.tuning.rulebook import Rulebook

Context = tuple[int | None, tuple[int, ...]]


def book_from_rows(spaces: Spaces, rows: pa.Table, conditions: np.ndarray, actions: np.ndarray) -> Rulebook:
    """From one controller's rows of tuned.parquet, with their columns `if` and `then`."""
    own = list(zip(rows["unchanged"].to_pylist(), map(tuple, rows["earlier"].to_pylist()), strict=True))
    contexts = {context: at for at, context in enumerate(dict.fromkeys(own))}
    _, firsts, antecedents = np.unique(rows["antecedent"], return_index=True, return_inverse=True)
    strengths = np.zeros((len(contexts), len(firsts), len(spaces.actions)), np.float32)
    strengths[[contexts[context] for context in own], antecedents, actions] = rows["strength"]
    return _book(spaces, conditions[firsts], list(contexts), strengths)


def is_of_format_1(progress: dict[str, Any]) -> bool:
    return "depth" in progress


def books_from_progress(spaces: Spaces, progress: dict[str, Any]) -> dict[str, Rulebook]:
    """From a checkpoint's `tuning`."""
    antecedents, actions = progress["antecedents"], len(spaces.actions)
    if sum(2 * (actions + 1) ** (ago + 1) for ago in range(progress["depth"])) + 1 != len(
        progress["weights"]
    ):
        raise ValueError("it tunes other rules")
    contexts: list[Context] = [(None, ())]
    for level in range(1, progress["depth"] + 1):
        digits = product(*[range(-1, actions)] * level, (0, 1))
        contexts += [(unchanged, tuple(earlier[::-1])) for *earlier, unchanged in digits]
    weights = [one for one in (progress["unpruned"], progress["weights"]) if one is not None]
    return {
        name: replace(
            _book(spaces, antecedents, contexts, own[..., :-1]), original=(antecedents, own[..., :-1])
        )
        for name, own in zip(("rules-tuned", "rules-compact"), weights, strict=False)
    }


def _book(spaces: Spaces, conditions: np.ndarray, contexts: list[Context], strengths: np.ndarray) -> Rulebook:
    """`strengths` is [context, antecedent, action]."""
    memory = Memory(spaces, max(len(earlier) for _, earlier in contexts))
    if memory.steps > MAX_STEPS or strengths.shape != (len(contexts), len(conditions), len(spaces.actions)):
        raise ValueError("the strengths do not fit the antecedents and contexts")
    Memory(spaces).check(conditions)
    antecedents = np.tile(memory.widened(conditions), (len(contexts), 1, 1))
    for rows, (unchanged, earlier) in zip(antecedents, contexts, strict=True):
        for ago, action in enumerate(earlier, 1):
            rows[:, memory.facts.index(Fact(ago, ACTION))] = len(spaces.actions) if action < 0 else action
        if earlier and earlier[0] >= 0:
            rows[:, memory.facts.index(Fact(1, UNCHANGED))] = unchanged
    roots = np.tile(conditions.astype(np.int16), (len(contexts), 1))
    return Rulebook(memory, np.vstack(list(antecedents)), np.vstack(list(strengths)), roots).trimmed()
