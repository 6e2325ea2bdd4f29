"""The workers of a private Ray, which are forks of one process."""

import os

import numpy as np
import psutil
import pytest
import ray

from islands.cluster import forks

pytestmark = [
    pytest.mark.usefixtures("shared_ray"),
    pytest.mark.skipif(not forks.POSSIBLE, reason="Linux only"),
]


@pytest.fixture
def worker():
    class Worker:
        def about(self):
            return os.getppid(), os.getpgid(0), np.random.random(), os.environ.get("GIVEN")

    return ray.remote(num_cpus=0)(Worker)


def server():
    [found] = (one for one in psutil.Process().children() if "serve" in one.cmdline())
    return found


def test_each_has_its_own_group_and_its_own_luck(worker):
    actors = [worker.remote() for _ in range(3)]
    parents, groups, draws, _ = zip(*ray.get([actor.about.remote() for actor in actors]), strict=True)
    assert set(parents) == {server().pid}
    assert len({*groups, os.getpgid(server().pid)}) == 4 and len(set(draws)) == 3


def test_one_with_a_runtime_environment_starts_as_usual(worker):
    actor = worker.options(runtime_env={"env_vars": {"GIVEN": "yes"}}).remote()
    parent, *_, given = ray.get(actor.about.remote())
    assert given == "yes" and parent != server().pid


def test_workers_live_on_and_start_once_the_server_is_gone(worker):
    before = worker.remote()
    ray.get(before.about.remote())
    (lost := server()).kill()
    lost.wait()
    actors = [before, *(worker.remote() for _ in range(3))]
    assert len(ray.get([actor.about.remote() for actor in actors], timeout=50)) == 4
