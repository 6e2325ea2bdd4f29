"""Exported policies in Gymnasium's and PettingZoo's own loops, against the controllers that were tested."""

import json
import shutil
import subprocess
import sys
import zlib
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

import islands
from islands.cluster.executor import InlineExecutor
from islands.evaluators.rng import Stream
from islands.evolution.plan import make_plan
from islands.evolution.scoring import common_episodes
from islands.programs.score_tree.trees import CONSTANT
from islands.programs.trees.settings import PAPERS_OPERATORS
from islands.results.held_out import HeldOut
from islands.settings.load import load_settings
from islands.views.source import python_source

from .solo import Solo

pytestmark = pytest.mark.slow

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces

SMALL = {
    "generations": 2,
    "representation": "decision-tree",
    "islands": {"count": 1, "population": 20},
    "training.episodes": 2,
    "validation": {"episodes": 2, "finalists": 2},
    "test.episodes": 6,
    "rules.enabled": False,
    "report": False,
}
FORMULAS = {"representation": "score-tree", "tree.operators": list(PAPERS_OPERATORS)}  # these compile sooner
# Each new number of judgments, measurements or actions compiles again. So all these have eight actions,
# and every observation gives fifteen judgments and two measurements.
ACTIONS = [
    spaces.Discrete(8),
    spaces.Discrete(8, start=-3),
    spaces.MultiDiscrete([2, 4], start=[5, -1]),
    spaces.MultiDiscrete([[4], [2]], dtype=np.int8),
    spaces.MultiBinary(3),
    spaces.MultiBinary((1, 3)),
]


def generated_space(rng, mask):
    def start(*shape):
        return rng.integers(-3, 4, shape or None)

    def nested(parts):
        if len(parts) == 1 and rng.random() < 0.7:
            return parts[0]
        groups = [parts] if len(parts) == 1 else [parts[: (cut := rng.integers(1, len(parts)))], parts[cut:]]
        inner = list(map(nested, groups))
        keys = [("z", "a"), (7, 3), None][rng.integers(3)]
        return spaces.Dict(list(zip(keys, inner, strict=False))) if keys else spaces.Tuple(inner)

    shape = [(2,), (1, 2), (2, 1)][rng.integers(3)]
    parts = [
        [spaces.Box(-1, 1, shape)]
        if rng.random() < 0.5
        else [spaces.Box(-1, 1, ()), spaces.Box(-1, 1, (1,))],
        [spaces.Discrete(rng.integers(257, 4096), start=start())]
        if rng.random() < 0.5
        else [spaces.Discrete(rng.integers(1, 6), start=start()), spaces.MultiBinary(shape)],
        [spaces.MultiDiscrete(rng.integers(2, 5, (3, 1)), start=start(3, 1))],
        [spaces.Text(5)] * rng.integers(2),
    ]
    judged = sum(part.sample().size for part in leaves(mask)) if mask else 0
    parts = [part for group in parts for part in group] + [spaces.MultiBinary(9 - judged)]
    space = nested([parts[at] for at in rng.permutation(len(parts))])
    return spaces.Dict(observation=space, action_mask=mask) if mask else space


def leaves(space):
    return [leaf for part in space for leaf in leaves(part)] if isinstance(space, spaces.Tuple) else [space]


def listed(value):
    if isinstance(value, dict):
        return {key: listed(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return list(map(listed, value))
    return value.tolist() if hasattr(value, "tolist") else value


def mask_space(actions, layout):
    if isinstance(actions, spaces.Discrete) or layout == "joint":
        return spaces.MultiBinary(8)
    if isinstance(actions, spaces.MultiBinary):
        return spaces.MultiBinary(6) if layout == "flat" else spaces.MultiDiscrete(np.full(actions.shape, 3))
    parts = [spaces.MultiBinary(int(count)) for count in actions.nvec.ravel()]
    return spaces.MultiBinary(6) if layout == "flat" else spaces.Tuple(parts)


class Generated(gymnasium.Env):
    """Each action has its own reward in each step, so equal returns mean equal actions."""

    def __init__(self, number):
        rng = np.random.default_rng(number)
        self.action_space = actions = ACTIONS[number % 6]
        self.place = ("info", "observation", "info", None)[number // 6 % 4]
        self.layout, self.form = rng.choice(["parts", "parts", "flat", "joint"]), rng.choice([listed, None])
        self.masks = mask_space(actions, self.layout)
        self.observation_space = generated_space(rng, self.masks if self.place == "observation" else None)
        counts = np.ravel(getattr(actions, "nvec", 8 if not actions.shape else [2, 2, 2]))
        self.starts = np.ravel(getattr(actions, "start", 0))
        self.every, self.offsets = list(product(*map(range, counts))), np.cumsum(counts) - counts

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed), self.masks.seed(seed)
        self.time = 0
        return self.look()

    def look(self):
        observation, self.mask = self.observation_space.sample(), self.masks.sample()
        while not any(map(self.allows, self.every)):
            self.mask = self.masks.sample()
        if self.place == "observation":
            observation["action_mask"] = self.mask
        shown = observation, {"action_mask": self.mask} if self.place == "info" else {}
        return self.form(shown) if self.form else shown

    def allows(self, parts):
        if isinstance(self.mask, tuple):
            return all(mask[part] for mask, part in zip(self.mask, parts, strict=True))
        if self.mask.size == 3:
            return all(mask in (part, 2) for mask, part in zip(self.mask.flat, parts, strict=True))
        return self.mask[self.every.index(parts) if self.mask.size == 8 else self.offsets + parts].all()

    def step(self, action):
        assert self.action_space.contains(action)
        parts = tuple((np.ravel(action) - self.starts).tolist())
        assert not self.place or self.allows(parts), "an illegal action"
        if self.action_space.shape:
            action[...] = 99  # it is the environment's to edit
        reward, self.time = self.np_random.random(8)[self.every.index(parts)], self.time + 1
        observation, info = self.look()
        return observation, reward, self.time == 8, False, info


# Each has two numbers, but for the last.
BOXES = [
    spaces.Box(np.float32([-0.1, 2]), np.float32([0.3, 2.7])),
    spaces.Box(-np.inf, np.inf, (2, 1)),
    spaces.Box(np.array([[0, -np.inf]]), np.array([[np.inf, 5]]), dtype=np.float64),
    spaces.Box(-np.inf, np.inf, (2,), np.float16),
    spaces.Box(-np.finfo(np.float32).max, np.finfo(np.float32).max, (2,)),
    spaces.Box(-3, 200, (1, 2), np.int16),
    spaces.Box(-np.inf, np.inf, (2,), np.int8),
    spaces.Box(-np.inf, np.inf, (2,), np.int64),
    spaces.Box(0, 1, (2,), bool),
    spaces.Box(-1, 1, ()),
]


class Steered(gymnasium.Env):
    """Its reward depends on every digit of the action. Some observations are huge, and so some actions."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, number):
        self.action_space = BOXES[number]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.np_random.normal(size=2), {}

    def step(self, action):
        assert isinstance(action, np.ndarray) and action.dtype == self.action_space.dtype
        assert self.action_space.contains(action) and np.isfinite(action).all()
        self.time += 1
        observation = self.np_random.normal(size=2) * (1e45 if self.time == 4 else 1)
        return observation, float(zlib.crc32((action + 0).tobytes())), self.time == 8, False, {}


def policy_in(source):
    space = {}
    exec(source, space)
    return space["Policy"]


def returns(policy, environment, settings):
    totals = []
    for world in common_episodes(settings.seed, Stream.TEST, settings.test.episodes, 1)[0]:
        agent, total, over = policy(), 0.0, [False]
        observation, info = environment.reset(seed=int(world) >> 33)
        while not any(over):
            action = agent.act(observation, info.get("action_mask"))
            observation, reward, *over, info = environment.step(action)
            total += reward
        totals.append(total)
    return totals


def plan_for(make, zoo, changes, spaces=None):
    declared = {
        "make": lambda self: Solo(make()) if zoo else make(),
        "measurements": ["x", "y"],
        "cuts": {"x": [-0.5, 0.2], "y": [0.0]},
    }
    kind = type("Own", (islands.FromPettingZoo if zoo else islands.FromGymnasium,), declared)
    settings = load_settings(SMALL | {"problem.name": "own:Own", "test.episodes": 2} | changes)
    return make_plan(settings, {"own:Own": kind}, spaces)


def assert_policies_act_as_tested(plan, environment, seed):
    trees = plan.configs[0].representation
    genomes = trees.random(6, np.random.default_rng(seed))
    tested = HeldOut(plan, InlineExecutor()).play(trees.controller(genomes, "frozen"), 6, Stream.TEST, 2)
    for at, expected in enumerate(tested[..., 0].tolist()):
        policy = policy_in(python_source(trees.view(genomes[at : at + 1])))
        assert returns(policy, environment, plan.settings) == expected
    assert len(set(tested[:, 0, 0])) > 1


@pytest.mark.filterwarnings("ignore:.*multi-dimensional MultiDiscrete")
@pytest.mark.parametrize(("number", "changes"), [*product(range(24), [{}]), *product(range(12), [FORMULAS])])
def test_generated_spaces(number, changes):
    plan = plan_for(partial(Generated, number), number // 2 % 5 in (1, 3), changes)
    assert_policies_act_as_tested(plan, Generated(number), number)


@pytest.mark.parametrize("number", range(len(BOXES)))
def test_boxes(number):
    plan = plan_for(partial(Steered, number), number % 3 == 1, FORMULAS)
    plan = make_plan(plan.settings, plan.objects, replace(plan.spaces, scales=[]))  # so that huge stays huge
    assert_policies_act_as_tested(plan, Steered(number), number)


class Offered(Generated):
    """Pays the action's number. Actions 1, 4 and 6 are allowed."""

    def look(self):
        return super().look()[0], {"action_mask": [0, 1, 0, 0, 1, 0, 1, 0]}

    def step(self, action):
        return self.look()[0], float(action), True, False, {}


@pytest.mark.parametrize(("stored", "expected"), [(False, 6), (True, 4)])
def test_the_best_allowed_action_is_taken_unless_a_stored_run_took_the_next(stored, expected):
    changes = FORMULAS | {"tree.decoder": "scores"}
    plan = plan_for(partial(Offered, 0), False, changes)
    if stored:
        plan = plan_for(partial(Offered, 0), False, changes, replace(plan.spaces, masked=False))
    trees = plan.configs[0].representation
    genomes = trees.random(1, np.random.default_rng(0))
    nodes = trees.trees(genomes)
    nodes[...] = 0
    nodes["size"][..., 0], nodes["function"][..., 0] = 1, CONSTANT
    nodes["value"][0, :, 0] = [0, 1, 9, 0, 2, 0, 3, 0]
    tested = HeldOut(plan, InlineExecutor()).play(trees.controller(genomes, "frozen"), 1, Stream.TEST, 2)
    policy = policy_in(python_source(trees.view(genomes)))
    assert tested.ravel().tolist() == returns(policy, Offered(0), plan.settings) == [expected] * 2


@pytest.fixture(scope="module")
def taxi(tmp_path_factory):
    name = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    problem = {"name": "gymnasium", "id": name}
    return islands.run(SMALL | {"problem": problem}, out=tmp_path_factory.mktemp("taxi"), inline=True)


def assert_scores_as_tested(run):
    expected = [row["reward"] for row in run.tests.to_pylist() if row["controller"] == "champion"]
    policy, problem = policy_in(islands.export(run.folder)), run.settings.problem
    assert returns(policy, gymnasium.make(problem.id, problem.steps), run.settings) == expected


def test_taxi(taxi):
    assert_scores_as_tested(taxi)
    assert taxi.summary["test"]["random"]["mean"] >= -200  # an illegal pick-up or drop-off costs 10


@pytest.mark.parametrize("name", ["Blackjack-v1", "Pendulum-v1", "MountainCarContinuous-v0"])
def test_registered_tasks(name, tmp_path):
    changes = {"problem": {"name": "gymnasium", "id": name, "steps": 30}}
    changes |= {} if name == "Blackjack-v1" else FORMULAS | {"representation": "auto"}
    assert_scores_as_tested(islands.run(SMALL | changes, out=tmp_path, inline=True))


def test_a_policy_needs_no_library_and_checks_what_it_is_given(taxi, tmp_path):
    islands.export(taxi, out=tmp_path / "policy.py")
    code = "import runpy, sys; print(runpy.run_path(sys.argv[1])['Policy']().act(328, [0, 0, 0, 0, 1, 0]))"
    assert subprocess.check_output([sys.executable, "-I", "-S", "-c", code, tmp_path / "policy.py"]) == b"4\n"
    policy = policy_in(islands.export(taxi))()
    assert policy.probabilities(328, [0, 0, 1, 0, 0, 0]) == [0, 0, 1, 0, 0, 0]
    for wrong in ((500,), (-1,), ([8, 4, 1],), (328, [1, 1])):
        with pytest.raises(ValueError):
            policy.act(*wrong)


def test_show_takes_the_environments_own_observation(taxi):
    show = partial(islands.show, taxi)
    digits = "obs // 1 % 16=8, obs // 16 % 16=4, obs // 256 % 16=1"  # 328 is 0x148
    assert show(observation="328") == show(observation=328) == show(observation=digits)
    with pytest.raises(islands.InputError, match="obs holds 500, not 0 to 499"):
        show(observation="500")


def test_stored_spaces_may_be_absent_and_are_never_code(taxi, tmp_path):
    folder = shutil.copytree(taxi.folder, tmp_path / "run")
    description = json.loads((folder / "run.json").read_text())
    description["senses"]["spaces"]["shape=print(1), x"] = 1
    (folder / "run.json").write_text(json.dumps(description))
    with pytest.raises(islands.InputError, match="damaged"):
        islands.export(folder)
    del description["senses"]["spaces"]
    (folder / "run.json").write_text(json.dumps(description))
    assert policy_in(islands.export(folder))().act([8, 4, 1]) == policy_in(islands.export(taxi))().act(328)
    assert islands.resume(folder, {"generations": 3}, inline=True).summary["generations"] == 3
