import numpy as np
import pytest

import islands
from evaluators.arena import open_arena
from evaluators.batches import Batch
from evaluators.controller import RandomActions
from evaluators.rng import keys
from evaluators.senses import Senses
from islands.settings.load import load_settings

gymnasium = pytest.importorskip("gymnasium")
pettingzoo_test = pytest.importorskip("pettingzoo.test")

WORLDS, LUCK = keys(1, np.arange(4)), keys(2, np.arange(4))


def built(**keys):
    return load_settings({"problem": keys}).problem.build({}).environment


def played(environment):
    senses = Senses.of(environment)
    controller = RandomActions(senses)
    controller.together = (1, 3)
    return (
        open_arena(environment, senses)
        .play(Batch(controller, WORLDS, LUCK[None]))
        .objectives[0, :, 0]
        .tolist()
    )


def episodes():
    """Each one's seed, and what draws its actions."""
    for world, luck in zip(WORLDS, LUCK, strict=True):
        dice = islands.Environment()
        dice._islands_rng_state = luck | 1
        yield int(world) >> 1, dice


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0", "FrozenLake-v1", "Blackjack-v1"])
def test_returns_are_gymnasiums_own(name):
    expected = []
    for seed, dice in episodes():
        plain, total, over = gymnasium.make(name), 0.0, False
        plain.reset(seed=seed)
        while not any(np.atleast_1d(over)):
            _, reward, *over, _ = plain.step(dice.randint(plain.action_space.n))
            total += reward
        expected.append(total)
    assert played(built(name="gymnasium", id=name)) == expected


def test_nested_spaces():
    from evaluators.adapters.spaces import Observations, actions_of

    spaces = gymnasium.spaces
    parts = {
        "a": spaces.Discrete(500),
        "b": spaces.Box(0, 9, (2, 1)),
        "c": spaces.MultiDiscrete([3], start=[-1]),
    }
    observations, judgments, measurements = Observations(spaces.Dict(parts)), np.zeros(4, int), np.zeros(2)
    observations.write({"a": 0x1C3, "b": np.array([[4], [5]]), "c": np.array([1])}, judgments, measurements)
    assert (judgments.tolist(), measurements.tolist()) == ([3, 12, 1, 2], [4, 5])
    assert list(map(len, observations.judgments.values())) == [16, 16, 2, 3]
    assert np.array(actions_of(spaces.MultiBinary(2))).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(("name", "message"), [("Pendulum-v1", "only discrete"), ("CartPol-v1", "CartPole")])
def test_refusals(name, message):
    with pytest.raises(islands.InputError, match=f"problem.id = {name}: .*{message}"):
        built(name="gymnasium", id=name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("falls", [False, True])
def test_pettingzoos_own_tests(falls):
    pettingzoo_test.api_test(islands.TileWorldEnv(steps=60, falls=falls), num_cycles=100)
    pettingzoo_test.seed_test(lambda: islands.TileWorldEnv(steps=20, falls=falls))


def test_the_tile_world_through_both_adapters_is_the_tile_world():
    keys = {"width": 7, "tiles": 6, "holes": 6, "steps": 80}

    class Zoo(islands.FromPettingZoo):
        def make(self):
            return islands.TileWorldEnv(**keys)

    expected = []
    for seed, dice in episodes():
        world, total = built(**keys), 0.0
        world._islands_start(np.random.default_rng(seed).integers(2**64, dtype=np.uint64))
        while (agent := world.turn()) >= 0:
            world.observe(agent, [0] * 8, ())
            total += world.act(agent, dice.randint(4))
        expected.append(total)
    problem = load_settings({"problem.name": "own:Zoo"}).problem.build({"own:Zoo": Zoo})
    assert played(problem.environment) == expected
    assert sum(expected) > 0
