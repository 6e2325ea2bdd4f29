import numpy as np
import pytest

import islands
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.settings.load import load_settings
from islands.views.policies.translation import Translation

from .solo import Solo

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces
pettingzoo_test = pytest.importorskip("pettingzoo.test")

WORLDS, RNG_KEYS = keys(1, np.arange(4)), keys(2, np.arange(4))


def built(**keys):
    return load_settings({"problem": keys}).problem.build({}).environment


def played(environment):
    spaces = Spaces.of(environment)
    controller = RandomActions(spaces)
    controller.together = (1, 3)
    return (
        open_arena(environment, spaces)
        .play(Batch(controller, WORLDS, RNG_KEYS[None]))
        .objectives[0, :, 0]
        .tolist()
    )


def episodes():
    """Each one's seed, and what draws its actions."""
    for world, rng_keys in zip(WORLDS, RNG_KEYS, strict=True):
        dice = islands.Environment()
        dice._islands_rng_state = rng_keys | 1
        yield int(world) >> 33, dice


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
    from islands.problems.gymnasium.spaces import Observations, described_actions

    parts = {
        "a": spaces.Discrete(500),
        "b": spaces.Box(0, 9, (2, 1)),
        "c": spaces.MultiDiscrete([3], start=[-1]),
        "image": spaces.Box(0, 1, (99, 99)),
        "words": spaces.Tuple([spaces.Text(9)]),
    }
    observations, judgments, measurements = Observations(spaces.Dict(parts)), np.zeros(4, int), np.zeros(2)
    translation = Translation(observations.fields, **described_actions(spaces.MultiBinary(2)))
    translation.write({"a": 0x1C3, "b": np.array([[4], [5]]), "c": [1]}, judgments, measurements)
    assert (judgments.tolist(), measurements.tolist()) == ([3, 12, 1, 2], [4, 5])
    assert list(map(len, observations.judgments.values())) == [16, 16, 2, 3]
    assert [why.split()[0] for why in observations.left_out] == ["obs[image]", "obs[words][0]"]
    assert list(map(translation.values, range(4))) == [[0, 0], [0, 1], [1, 0], [1, 1]]
    with pytest.raises(islands.InputError, match="obs is a Text"):
        Observations(spaces.Text(9))


def test_a_mask_moves_only_the_parts_that_it_forbids():
    translation = Translation([], [2], [0, 0], [3, 4], "int64", False)
    legal = [
        translation.values(translation.legal(action, ([1, 0, 1], [0, 1, 1, 0]))) for action in (2, 6, 11)
    ]
    assert legal == [[0, 2], [2, 2], [2, 1]]
    assert np.flatnonzero(translation.allowed(([1, 0, 1], [0, 1, 1, 0]))).tolist() == [1, 2, 9, 10]
    assert np.flatnonzero(translation.allowed(([0, 0, 0], [0, 1, 1, 0]))).tolist() == [1, 2]


class Counter(gymnasium.Env):
    """It pays 1 at its end, and keeps a list of those that are open."""

    observation_space, action_space = spaces.Discrete(3, start=1), spaces.Discrete(2)
    open = []

    def __init__(self, length=5, most=99):
        if len(self.open) >= most:
            raise RuntimeError("the simulator is already running")
        self.length = length
        self.open.append(self)

    def reset(self, *, seed=None, options=None):
        np.random.RandomState(seed)  # which takes 32 bits
        self.time = 0
        return 1, {}

    def step(self, action):
        assert self in self.open
        self.time += 1
        return 1 + self.time % 3, float(self.time == self.length), self.time == self.length, False, {}

    def close(self):
        self.open.remove(self)


@pytest.fixture(params=["gymnasium", "pettingzoo"])
def own(request):
    """Builds a subclass on a `Counter`, with these attributes."""
    zoo = request.param == "pettingzoo"
    base = islands.FromPettingZoo if zoo else islands.FromGymnasium

    def build(attributes=(), **keys):
        def make(self):
            return Solo(Counter(**keys)) if zoo else Counter(**keys)

        kind = type("Own", (base,), {"make": make, **dict(attributes)})
        return load_settings({"problem.name": "own:Own"}).problem.build({"own:Own": kind}).environment

    Counter.open = []
    return build


def test_only_a_limit_that_was_set_cuts_an_episode(own):
    assert played(own(length=1200)) == [1] * 4
    assert played(own({"steps": 1200}, length=1200)) == [1] * 4
    assert played(own({"steps": 1199}, length=1200)) == [0] * 4


def test_an_endless_episode_is_refused(own, monkeypatch):
    monkeypatch.setattr("islands.evaluators.environment.ENDLESS_TURNS", 50)
    with pytest.raises(islands.InputError, match="`steps`"):
        own(length=-1)


@pytest.mark.parametrize("most", [1, 99])
def test_all_that_are_made_are_closed(own, most):
    assert played(own(most=most)) == [1] * 4
    assert Counter.open == []


def test_episodes_that_seed_a_global_generator_do_not_disturb_each_other(own, monkeypatch):
    def reset(self, seed=None, options=None):
        self.time = np.random.seed(seed) or 0
        return 1, {}

    monkeypatch.setattr(Counter, "reset", reset)
    monkeypatch.setattr(Counter, "step", lambda self, action: (1, np.random.random(), True, False, {}))
    assert played(own()) == [np.random.RandomState(seed).random() for seed, _ in episodes()]


def test_a_note_names_what_is_left_out(monkeypatch):
    def make():
        space = spaces.Dict(cell=Counter.observation_space, mission=spaces.Text(9))
        return gymnasium.wrappers.TransformObservation(
            Counter(), lambda at: {"cell": at, "mission": "go"}, space
        )

    monkeypatch.setitem(gymnasium.registry, "Told-v0", gymnasium.envs.registration.EnvSpec("Told-v0", make))
    problem = load_settings({"problem": {"name": "gymnasium", "id": "Told-v0"}}).problem.build({})
    assert list(problem.spaces().own) == ["obs[cell]"]
    assert sum("obs[mission]" in note for note in problem.notes) == 1


def test_undocumented_names_are_the_subclasss(own):
    environment = own()
    base = type(environment).__base__
    names = {*dir(base), *vars(environment)} - set(dir(islands.Environment))
    assert {name for name in names if not name.startswith(("_islands_", "__"))} == {"make"}
    taken = "inner left step space names open moves write observation legal is_vector take_spaces spec start"
    assert played(own(dict.fromkeys(taken.split(), property(lambda self: "mine")))) == [1] * 4


@pytest.mark.parametrize(
    ("name", "message"), [("Worded-v0", "actions are a Text"), ("CartPol-v1", "CartPole")]
)
def test_refusals(name, message, monkeypatch):
    worded = type("Worded", (Counter,), {"action_space": spaces.Text(5)})
    monkeypatch.setitem(
        gymnasium.registry, "Worded-v0", gymnasium.envs.registration.EnvSpec("Worded-v0", worded)
    )
    with pytest.raises(islands.InputError, match=f"problem.id = {name}: .*{message}"):
        built(name="gymnasium", id=name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("falls", [False, True])
def test_pettingzoos_own_tests(falls):
    pettingzoo_test.api_test(islands.TileWorldEnv(steps=60, falls=falls), num_cycles=100)
    pettingzoo_test.seed_test(lambda: islands.TileWorldEnv(steps=20, falls=falls))


def test_the_tile_world_through_both_adapters_is_the_tile_world():
    keys = {"width": 7, "tiles": 6, "holes": 6, "steps": 80}

    class Tiles(islands.FromPettingZoo):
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
    problem = load_settings({"problem.name": "own:Zoo"}).problem.build({"own:Zoo": Tiles})
    assert played(problem.environment) == expected
    assert sum(expected) > 0
