"""A tree as flat arrays, and the edits that keep it one. Compiled code calls these too.

Nodes are in prefix order, and slots after the last node are zero:

    function[node]   what the node is; each form of tree has its own numbering
    size[node]       the nodes in its subtree, itself included, so `size[0]` is the tree's length
    value[node]      a score tree's weight or constant
    momentum[node]   the last change of that value
"""

from typing import Any, NamedTuple

import numpy as np


class Node(NamedTuple):
    """A tree as nested tuples, for people and for exports."""

    function: int
    name: str
    value: float
    children: tuple["Node", ...]


def tree_dtype(nodes: int, trees: int = 1, real: Any = np.float32) -> np.dtype:
    """Several trees lie one after another, each with its number after its fields' names."""
    kinds = {"value": real, "momentum": real, "function": np.uint16, "size": np.uint16}
    endings = range(trees) if trees > 1 else [""]
    return np.dtype(
        [(f"{name}{end}", kind, (nodes,)) for end in endings for name, kind in kinds.items()], align=True
    )


def after(tree: Any, node: int) -> int:
    """The first slot after the node's subtree: its next sibling, if it has one."""
    return node + int(np.int64(tree["size"][node]))


def depth_of(tree: Any, node: int) -> int:
    at, depth = 0, 0
    while at < node:
        if after(tree, at) > node:
            at, depth = at + 1, depth + 1
        else:
            at = after(tree, at)
    return depth


def height_of(tree: Any, top: int, ends: Any) -> int:
    """`ends` is working space, one longer than the greatest depth."""
    depth, height = 0, 0
    for node in range(top, after(tree, top)):
        while depth and ends[depth - 1] == node:
            depth -= 1
        height = max(height, depth)
        ends[depth] = after(tree, node)
        depth += 1
    return height


def set_node(tree: Any, node: int, function: int, size: int, value: float) -> None:
    tree["function"][node], tree["size"][node] = function, size
    tree["value"][node], tree["momentum"][node] = value, 0


def copy_node(target: Any, to: int, source: Any, node: int) -> None:
    target["function"][to], target["size"][to] = source["function"][node], source["size"][node]
    target["value"][to], target["momentum"][to] = source["value"][node], source["momentum"][node]


def copy_subtree(target: Any, to: int, source: Any, top: int) -> None:
    for node in range(top, after(source, top)):
        copy_node(target, to + node - top, source, node)


def graft(tree: Any, node: int, donor: Any, top: int) -> None:
    """Put the donor's subtree at `top` in the place of that at `node`. It must fit."""
    length, tail = after(tree, 0), after(tree, node)
    growth = after(donor, top) - top - (tail - node)
    for step in range(length - tail):
        moved = length - 1 - step if growth > 0 else tail + step
        copy_node(tree, moved + growth, tree, moved)
    for unused in range(length + growth, length):
        tree["function"][unused] = tree["size"][unused] = 0
        tree["value"][unused] = tree["momentum"][unused] = 0
    for ancestor in range(node):
        if after(tree, ancestor) > node:
            tree["size"][ancestor] = after(tree, ancestor) - ancestor + growth
    copy_subtree(tree, node, donor, top)


def check_trees(genomes: np.ndarray, arities: np.ndarray, max_depth: int) -> None:
    """Raise ValueError unless every genome is one whole tree within the limits."""
    functions, sizes = genomes["function"], genomes["size"].astype(np.int64)
    slots = np.arange(sizes.shape[1])
    used, ends = slots < sizes[:, :1], slots + sizes
    if functions.max(initial=0) >= len(arities):
        raise ValueError("a node has a function that this problem does not have")
    if not all(np.isfinite(genomes[name]).all() for name in ("value", "momentum")):
        raise ValueError("a value is not finite")
    if any(genomes[name][~used].any() for name in genomes.dtype.names or ()):
        raise ValueError("the slots after a tree's last node must be zero")
    trees, nodes = np.nonzero(used)
    if not used[:, 0].all() or (sizes[used] < 1).any() or (sizes[:, 0] > len(slots)).any():
        raise ValueError("a subtree's size is out of range")
    # Stepping over each child in turn must arrive at the node's own end.
    child, left = nodes + 1, arities[functions[used]].astype(np.int64)
    while len(going := np.flatnonzero((left > 0) & (child < sizes[trees, 0]))):
        child[going], left[going] = ends[trees[going], child[going]], left[going] - 1
    if left.any() or (child != ends[used]).any() or (child > sizes[trees, 0]).any():
        raise ValueError("the subtree sizes do not fit the functions")
    closed = np.zeros((len(genomes), len(slots) + 1), np.int64)
    np.add.at(closed, (trees, child), 1)
    if (nodes - closed.cumsum(axis=1)[trees, nodes] > max_depth).any():
        raise ValueError(f"a tree is deeper than tree.max_depth ({max_depth})")
