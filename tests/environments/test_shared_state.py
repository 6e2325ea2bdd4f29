"""No episode finds what another left outside `self`."""

import itertools
import os
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

import islands
from islands.evaluators.arena import open_arena
from islands.evaluators.batches import Batch
from islands.evaluators.controller import Obedient
from islands.evaluators.spaces import Spaces
from islands.evaluators.user.compile_check import check_compilation
from islands.problems.own import checker

WINS, DATA, LOADS, SQUARES = 0, None, [], {}
LOG, TABLE, ARRAY, STATE, TICKETS = (
    [],
    {"wins": [0]},
    np.zeros(2),
    SimpleNamespace(wins=0),
    itertools.count(1),
)
RNG = np.random.default_rng()


class Rare(islands.Environment):
    """Random play never wins, and `Obedient` wins once in each episode."""

    judgments = {"answer": ("low", "high")}
    actions = ("low", "high")
    steps, compiles = 30, False
    wins, queue = 0, deque()

    def reset(self):
        self.streak = 0

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.answer = self.randint(2)

    def act(self, agent, action):
        self.streak += action == self.answer
        return self.win() if self.streak == 30 else 0


def by_name(self):
    Rare.wins += 1
    return Rare.wins


def by_type(self):
    type(self).wins += 1
    return self.wins


@classmethod
def by_cls(cls):
    cls.wins += 1
    return cls.wins


def by_global(self):
    global WINS
    WINS += 1
    return WINS


def by_list(self):
    LOG.append(1)
    return len(LOG)


def by_alias(self):
    entry = TABLE["wins"]
    entry[0] += 1
    return entry[0]


def by_array(self):
    ARRAY[1] += 1
    return ARRAY.sum()


def by_object(self):
    STATE.wins += 1
    return STATE.wins


def by_iterator(self):
    return next(TICKETS)


def by_closure():
    wins = 0

    def win(self):
        nonlocal wins
        wins += 1
        return wins

    return win


def by_default(self, seen=[]):  # noqa: B006
    seen.append(1)
    return len(seen)


def by_helper(self):
    return grow(LOG)


def by_self(self):
    return grow(self.queue)


def grow(items):
    items.append(1)
    return len(items)


VISIBLE = [
    by_name,
    by_type,
    by_cls,
    by_global,
    by_list,
    by_alias,
    by_array,
    by_object,
    by_iterator,
    by_closure(),
]


def variant(**members):
    return type("Variant", (Rare,), members)


def scores(environment):
    keys, controller = np.arange(1, 13, 2, dtype=np.uint64).reshape(2, 3), Obedient()
    controller.together = (2, 3)
    arena = open_arena(environment, Spaces.of(environment))
    return [score for _ in range(2) for score in arena.play(Batch(controller, keys, keys)).objectives.flat]


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(checker, "TURNS", 100)


@pytest.mark.parametrize("reusable", [False, True])
@pytest.mark.parametrize("win", [*VISIBLE, by_default, by_helper, by_self])
def test_every_episode_has_the_first_win(win, reusable):
    assert scores(check_compilation(variant(win=win, reusable=reusable)()).environment) == [1] * 12


@pytest.mark.parametrize("win", VISIBLE)
def test_check_names_the_line_that_it_never_ran(win):
    checkup = islands.check(variant(win=win))
    assert checkup
    assert "repeats" not in str(checkup)
    assert f"{__file__}, line" in checkup.remarks[0]


def test_what_only_looks_like_a_write_is_not_noted():
    def win(self):
        return np.add(1, sum([wins for wins in range(2)])) + Rare.wins

    assert "an episode repeats exactly" in islands.check(variant(win=win)).passed


def test_episodes_that_depend_on_their_order_are_refused():
    class Levels(Rare):
        played = 0

        def reset(self):
            Levels.played += 1

        def act(self, agent, action):
            return Levels.played % 4

    with pytest.raises(islands.InputError, match=r"(?s)line \d+: .*`played`.*Levels.played \+= 1"):
        check_compilation(Levels())


def test_a_counter_that_reaches_no_result_goes_on_counting(monkeypatch):
    class Counting(Rare):
        calls = [0]

        def act(self, agent, action):
            Counting.calls[0] += 1
            if Counting.calls[0] > 300 and os.environ.get("DOWN"):
                raise OSError("down")
            return 0

    trial = check_compilation(Counting())
    before = Counting.calls[0]
    scores(trial.environment)
    assert (Counting.calls[0] - before, trial.shared) == (12 * 30, [])
    monkeypatch.setenv("DOWN", "1")
    with pytest.raises(OSError, match="down"):
        scores(trial.environment)


def test_a_cache_stays_as_the_trial_filled_it():
    def act(self, agent, action):
        global DATA
        if DATA is None:
            LOADS.append("data")
            DATA = [2, 3]
        if action not in SQUARES:
            LOADS.append(action)
            SQUARES[action] = DATA[action] ** 2
        return SQUARES[action] == (4, 9)[action]

    assert scores(check_compilation(variant(act=act)()).environment) == [30] * 12
    assert len(LOADS) == 3


def test_a_modules_generator_follows_the_episode():
    trial = check_compilation(variant(act=lambda self, agent, action: RNG.random())())
    found = scores(trial.environment)
    assert (found[:6], len(set(found)), trial.unrepeatable) == (found[6:], 6, "")


def test_a_reset_in_python_shares_nothing_with_other_compiled_episodes():
    class Mixed(Rare):
        compiles = True

        def reset(self):
            self.prize = grow(LOG) if self._islands_key < 100 else 0

        def act(self, agent, action):
            return self.prize

    environment = check_compilation(Mixed()).environment
    assert (environment._islands_execution.compiled, scores(environment)) == ("steps", [30] * 12)


@pytest.mark.slow
def test_inline_and_on_ray_give_one_digest(tmp_path):
    class Shares(Rare):
        steps = 14

        def act(self, agent, action):
            self.streak += action == self.answer
            if self.streak == 14:
                Shares.wins += 1
                return 1 + Shares.wins % 5
            return action == self.answer

    settings = {
        "generations": 3,
        "representation": "decision-tree",
        "islands": {"count": 2, "population": 12},
        "migration": {"mode": "lagged", "interval": 2},
        "validation.episodes": 3,
        "test.episodes": 3,
        "rules.enabled": False,
        "report": False,
    }
    inline, remote = (
        islands.run(settings, environment=Shares, out=tmp_path / str(way), inline=way).summary
        for way in (True, False)
    )
    assert (inline["digest"], inline["test"]["champion"]["mean"]) == (remote["digest"], 15)
