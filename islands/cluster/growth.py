"""Asks an autoscaling cluster for cores, and says where evaluators are lacking as machines come."""

from collections import Counter
from typing import Any

import ray
from ray.util import placement_group, remove_placement_group


class Claim:
    """One placement group for each core. Those that find no room make the cluster grow.

    Unlike a request to the autoscaler, they end with a driver that is killed, and add up over runs.
    """

    def __init__(self) -> None:
        self._groups: list[Any] = []

    def resize(self, cores: int) -> None:
        while len(self._groups) > cores:
            remove_placement_group(self._groups.pop())
        self._groups += [placement_group([{"CPU": 1}]) for _ in range(cores - len(self._groups))]


def free_cores(taken: list[str]) -> list[str]:
    """A machine's id for each of its cores that is not among `taken`."""
    cores = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]}
    return list((Counter(cores) - Counter(taken)).elements())
