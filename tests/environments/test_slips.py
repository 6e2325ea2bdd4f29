"""Users' environments that would give wrong scores without a word."""

import math
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.evaluators import environment as protocol
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.chance import RandomActions
from islands.evaluators.controller import Obedient
from islands.evaluators.rng import Stream, keys
from islands.evaluators.sampling import Recording
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.compile_check import check_compilation, difference_of
from islands.problems.own import checker
from islands.problems.own.settings import CustomSettings

SMALL = {
    "generations": 2,
    "representation": "decision-tree",
    "islands": {"count": 1, "population": 8},
    "selection.elites": 1,
    "validation.episodes": 2,
    "test.episodes": 2,
    "rules.enabled": False,
    "report": False,
}
KEYS = keys(3, np.arange(2)[:, None], np.arange(4))


class Serves(islands.Environment):
    measurements = ("number",)
    actions = ("low", "high")
    compiles, customers = False, 20

    def reset(self):
        self.served = 0

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.random()

    def act(self, agent, action):
        self.served += 1
        self.done = self.served == self.customers
        return 1.0


def variant(**members):
    return type("Variant", (Serves,), members)


def play(environment, controller=None, worlds=KEYS):
    spaces = Spaces.of(environment)
    controller = controller or RandomActions(spaces)
    controller.together = (2, 4)
    return open_arena(environment, spaces).play(Batch(controller, worlds, worlds))


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(checker, "TURNS", 200)
    monkeypatch.setattr(protocol, "ENDLESS_TURNS", 2000)


def test_only_documented_names_are_reserved():
    manual = (Path(__file__).parents[2] / "docs/environments.md").read_text()
    for name in vars(islands.Environment):
        assert name.startswith(("__", "_islands_")) or f"`{name}`" in manual or f"`{name}(" in manual, name


@pytest.mark.parametrize("name", ["start", "luck", "rng_state", "steps_taken", "_start", "_execution"])
def test_other_names_are_the_users(name):
    def reset(self):
        self.served = 0
        setattr(self, name, 1000)

    made = variant(reset=reset, steps=30, **{name: lambda self, machine, job: None})()
    assert (play(check_compilation(made).environment).objectives == 20).all()


def counts_jobs(self, agent, action):
    self.done += 1
    return 0


def counts_down(self, agent, action):
    self.steps -= 1
    return 0


@pytest.mark.parametrize(
    ("members", "name"),
    [
        ({"act": counts_jobs}, "done"),
        ({"act": counts_down, "steps": 20}, "steps"),
        ({"reset": lambda self: vars(self).update(served=0, done=[1])}, "done"),
        ({"reset": lambda self: vars(self).update(served=0, agents=[1])}, "agents"),
        ({"reset": lambda self: vars(self).update(served=0, steps=[])}, "steps"),
        ({"reset": lambda self: vars(self).update(served=0, turn=0)}, "turn"),
        ({"reset": lambda self: vars(self).update(served=0, outcome="won")}, "outcome"),
        ({"turn": lambda self, direction: None}, "turn"),
        ({"reusable": 12}, "reusable"),
    ],
)
def test_a_documented_name_that_is_misused_is_named(members, name):
    with pytest.raises(islands.InputError, match=f"`{name}` is a name that Environment uses"):
        check_compilation(variant(**members)())


def test_an_episode_without_a_limit_is_whole_and_its_length_is_measured():
    environment = check_compilation(variant(customers=500)()).environment
    assert (play(environment).objectives == 500).all()
    assert protocol.usual_turns(environment) == pytest.approx(500, abs=1)


def test_one_that_never_ends_is_refused():
    with pytest.raises(islands.InputError, match=r"not ended after 2,000 turns\. Set `steps`"):
        check_compilation(variant(customers=0)())


def test_a_run_stored_under_the_former_limit_is_told_what_to_add():
    long, short = (CustomSettings().tried(variant(customers=count)()) for count in (101, 100))
    with pytest.raises(islands.InputError, match="add `steps = 100`"):
        long.recall_former_limit(print)
    short.recall_former_limit((said := []).append)
    assert "add `steps = 100`" in said[0]


class Fickle(islands.Environment):
    """Sound in the compile check, until one of these is set."""

    judgments = {"side": ("low", "high")}
    measurements = ("number",)
    actions = ("low", "high")
    objectives = {"reward": "max", "wait": "min"}
    seen, paid, wait, last, fragile = 0.0, 1.0, 1.0, 5, False

    def reset(self):
        self.served, self.odd = 0, self.randint(2)

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.seen

    def act(self, agent, action):
        self.served += 1
        self.done = self.served == self.last
        if self.fragile and self.odd:
            return min(np.float64(1) / np.float64(action * 0), 7.0)  # compiled, this raises
        return self.paid + (2**62 * (4 * self.fragile)) // 2**62  # compiled, this wraps round

    def outcome(self, objectives):
        objectives[0], objectives[1] = min(99.0, objectives[0]), self.wait


@pytest.fixture(params=[True, False], ids=["compiled", "python"])
def fickle(request):
    environment = check_compilation(Fickle(), compile=request.param).environment
    assert (environment._islands_execution.compiled == "all") == request.param
    return environment


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("seen", math.nan, "measurement 'number' is NaN in episode"),
        ("paid", math.inf, "rewards is infinite"),
        ("wait", math.nan, f"objective 'wait' is NaN in episode {KEYS[0, 0]}"),
        ("last", 0, "not ended after 2,000 turns. Set `steps`"),
    ],
)
def test_what_shows_only_in_the_run_fails_it(fickle, name, value, message):
    setattr(fickle, name, value)
    with pytest.raises(islands.RunError, match=message):
        play(fickle)


def test_a_faulty_program_excuses_the_environment():
    class Faulty(Obedient):
        def begin(self, lane):
            lane.faulty = True

    environment = check_compilation(Fickle(), compile=False).environment
    environment.seen = environment.wait = math.nan
    assert play(environment, Faulty()).faulty.all()


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_scores_do_not_depend_on_the_batch():
    environment = check_compilation(Fickle()).environment
    environment.fragile = True
    together = play(environment).objectives[..., 0]
    alone = [play(environment, worlds=key.reshape(1, 1)).objectives[0, 0, 0] for key in KEYS.flat]
    assert (together.ravel().tolist(), set(alone)) == (alone, {5, 35})


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_controller_learns_once_from_each_episode_though_some_fall_back_to_python():
    class Counting(Obedient):
        def prepare(self):
            self.counts = np.zeros(2, np.int64)

        def begin(self, lane):
            self.counts[0] += 1

        def end(self, lane):
            self.counts[1] += 1

        def result(self):
            return self.counts.tolist()

    environment = check_compilation(Fickle()).environment
    environment.fragile = True
    scores = play(environment, Counting())
    assert scores.result == [KEYS.size] * 2 and len(np.unique(scores.objectives[..., 0])) == 2


def test_a_rare_nan_in_the_test_fails_the_run(tmp_path):
    key = int(keys(0, Stream.TEST, 1)[0])

    def outcome(self, objectives):
        objectives[0] = math.nan if self._islands_key == key else 1

    with pytest.raises(islands.RunError, match=f"'reward' is NaN in episode {key}"):
        islands.run(SMALL, environment=variant(outcome=outcome), out=tmp_path / "a", inline=True)
    assert islands.load(tmp_path / "a").summary["status"] == "failed"


def test_a_cost_that_is_never_positive_is_queried(tmp_path):
    def costing(cost, **members):
        act = lambda self, agent, action: cost(action)  # noqa: E731
        return variant(objectives={"cost": "min"}, steps=3, act=act, **members)

    assert "negative_costs = True" in islands.check(costing(lambda action: -action)).faults[0]
    with pytest.raises(islands.InputError, match=r"'cost' is \"min\".* never positive"):
        islands.run(SMALL, environment=costing(lambda action: -action), out=tmp_path / "a", inline=True)
    assert islands.check(costing(lambda action: -action, negative_costs=True))
    assert islands.check(costing(lambda action: 1 - 3 * action))
    assert islands.check(costing(lambda action: 0))


@pytest.mark.parametrize(
    ("last", "length", "objective", "found"),
    [
        (1, 2, 10, ""),
        (2, 2, 10, "'number' at turn 2"),
        (1, 3, 10, "2 turns, then 3"),
        (1, 2, -7, "objectives"),
    ],
)
def test_a_tiny_difference_excuses_nothing_that_follows(last, length, objective, found):
    one = Recording(np.array([[0, 0, 0.5], [0, 0, 1]]), 2, np.array([10.0]))
    other = Recording(np.array([[0, 0, 0.5 + 1e-9], [0, 0, last]]), length, np.array([objective]))
    difference = difference_of(one, other, Spaces.of(Serves()), rounding=True)
    assert (found in difference, bool(difference)) == (True, bool(found))
