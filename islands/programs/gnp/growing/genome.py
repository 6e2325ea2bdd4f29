"""The record of a growing graph. Nodes fill it from the front, and their links follow in the same order."""

import numpy as np

from islands.evaluators.spaces import Spaces

RIVALS = 6  # on a link
USUAL_RESULTS = 6  # a judgment with more takes the room of several nodes
PROPOSALS = 16  # of splits, from one lesson
#: How a choice is judged: by the rewards soon after it, by those long after it, or by the whole episode.
CREDITS = NEAR, FAR, EPISODE = range(3)
WORST = 1e300  # standing: finite, so that it can be stored and averaged
NODE_FIELDS, LINK_FIELDS = (
    ("function", "heir", "age", "loss", "precision"),
    ("target", "chance", "value", "use"),
)


def branches_of(spaces: Spaces) -> np.ndarray:
    """By function: a judgment has a link for each result, and an action has one."""
    return np.array([*spaces.results, *[1] * len(spaces.actions)])


def dtype_of(spaces: Spaces, nodes: int) -> np.dtype:
    widest = max(spaces.results)
    links = nodes * min(widest, USUAL_RESULTS) + 8 * widest
    fields = [
        ("nodes", np.uint16),
        ("credit", np.uint8),
        ("function", np.uint16, (nodes,)),  # a judgment's number or, counting on, an action's
        ("target", np.uint16, (links, RIVALS)),
        ("chance", np.float32, (links, RIVALS)),  # 0 for an empty place
        # What a lesson is given. Without a rate, the graph only plays.
        ("rate", np.float32),
        ("bonus", np.float32),  # a pull towards even chances
        ("heir", np.uint16, (nodes,)),  # the node that may replace one on trial, plus 1
        # The critic expects a link's value, plus the worth of each judgment's result.
        ("value", np.float32, (links,)),
        ("worth", np.float32, (sum(spaces.results),)),
        ("noise", np.float64),  # its usual error: the unit of advantages, gains and losses
        # What lessons find.
        ("use", np.float32, (links,)),  # in an episode
        ("loss", np.float32, (nodes,)),  # in an episode, if the heir took over
        ("precision", np.float32, (nodes,)),  # of that loss: 1 over its variance
        ("split_link", np.uint16, (PROPOSALS,)),
        ("split_judgment", np.uint16, (PROPOSALS,)),
        ("split_gain", np.float32, (PROPOSALS,)),
        ("split_share", np.float32, (PROPOSALS, widest)),  # of the link's use, by result
        ("split_lean", np.float32, (PROPOSALS, widest, RIVALS)),  # each rival's advantage, by result
        # Its career, counted in lessons.
        ("age", np.uint16, (nodes,)),
        ("lessons", np.uint32),
        ("best_lesson", np.uint32),
        ("standing", np.float64, (2,)),  # violation and cost, by which pupils are selected
        ("recent", np.float64, (2,)),  # the same, in its latest lessons
        ("record", np.float64, (2,)),  # and in its best
    ]
    return np.dtype(fields, align=True)


def percents(genomes: np.ndarray) -> np.ndarray:
    """The chances of graphs that no longer learn. One that is judged by whole episodes draws nothing."""
    chance = genomes["chance"]
    rounded = np.rint(100 * chance).astype(np.int64) * (genomes["credit"] != EPISODE)[:, None, None]
    is_top = np.arange(RIVALS) == chance.argmax(axis=2)[..., None]
    return rounded + is_top * (100 - rounded.sum(axis=2, keepdims=True))
