"""The compiled pendulum is Gymnasium's."""

import numpy as np
import pytest

from benchmarks.peers.compiled_pendulum import Pendulum


def test_it_moves_and_pays_as_gymnasiums_does():
    theirs, ours = pytest.importorskip("gymnasium").make("Pendulum-v1").unwrapped, Pendulum()
    theirs.reset(seed=0)
    (ours.angle, ours.speed), seen = theirs.state, np.zeros(3)
    for torque in 2 * np.sign(np.sin(np.arange(120) / 7 + 1))[:, None]:
        observation, reward, *_ = theirs.step(torque)
        assert ours.act(0, torque) == pytest.approx(reward, abs=1e-6)
        ours.observe(0, None, seen)
        assert seen == pytest.approx(observation, abs=1e-5)
