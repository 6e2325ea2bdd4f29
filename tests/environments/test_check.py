import itertools

import numpy as np
import pytest
from typer.testing import CliRunner

import islands
from islands.cli.main import app
from islands.problems.own import checker

CALLS = itertools.count()


class Corridor(islands.Environment):
    """Only an agent that keeps going forward reaches its end."""

    measurements = ("place",)
    actions = ("back", "stay", "on")
    steps = 30

    def __init__(self, length=31):
        self.cells, self.place = np.ones(length), 0

    def observe(self, agent, judgments, measurements):
        measurements[0] = self.place

    def act(self, agent, action):
        self.place = max(0, self.place + action - 1)
        return self.cells[self.place] * self.place


def variant(**members):
    return type("Variant", (Corridor,), {"compiles": False, **members})


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(checker, "EPISODES", 10)
    monkeypatch.setattr(checker, "TURNS", 1000)


def test_it_finds_an_edge_that_random_play_misses():
    sound = islands.check(Corridor)
    assert (bool(sound), sound.compiled, sound.remarks) == (True, True, [])
    (fault,) = islands.check(Corridor, {"length": 30}).faults
    assert "IndexError" in fault
    assert "return self.cells[self.place] * self.place" in fault


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({"act": lambda self, agent, action: next(CALLS)}, "went differently"),
        ({"act": lambda self, agent, action: None}, "`act` must return a number"),
        ({"act": lambda self, agent, action: np.nan}, "'reward' is NaN in episode"),
        ({"act": lambda self, agent, action: 1 // action}, "ZeroDivisionError"),
        ({"reset": lambda self: setattr(self, "steps", 0)}, "before its first turn"),
        ({"constants": ("cells",), "reset": lambda self: self.cells.fill(0)}, "read-only"),
    ],
)
def test_faults(members, fault):
    checkup = islands.check(variant(**members))
    assert not checkup
    assert fault in str(checkup)


def test_a_compile_failure_names_the_line_and_is_no_fault():
    class Counting(Corridor):
        def act(self, agent, action):
            return next(CALLS) * 0 + action

    checkup = islands.check(Counting)
    assert (bool(checkup), checkup.compiled) == (True, False)
    assert "`CALLS` is outside `self`, and changes" in checkup.remarks[0]
    assert "return next(CALLS) * 0 + action" in checkup.remarks[0]


@pytest.mark.parametrize(
    ("members", "message"),
    [({"reset": (0, 0)}, "`reset` is a method"), ({"cuts": {"place": [1, 1]}}, "different, finite numbers")],
)
def test_bad_declarations(members, message):
    with pytest.raises(islands.InputError, match=message):
        islands.check(variant(**members))


def test_the_commands_exit_code():
    name = f"{__name__}:Corridor"
    assert CliRunner().invoke(app, ["check", name]).exit_code == 0
    failed = CliRunner().invoke(app, ["check", name, "--set", "length=2"])
    assert (failed.exit_code, "IndexError" in failed.output) == (2, True)
