import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import islands
from examples.ant import Ant as PlainAnt
from islands.problems.ant.environment import Ant
from islands.problems.ant.trail import DEFAULT_TRAIL, parse_trail


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 2]), min_size=20, max_size=200))
def test_it_walks_as_the_plain_one_does(tmp_path_factory, actions):
    text = "S#.#\n#..#\n.##.\n"
    (file := tmp_path_factory.mktemp("ant") / "trail.txt").write_text(text)
    ants = Ant(parse_trail(text, ""), 600), PlainAnt(file)
    for action in actions:
        seen = np.zeros((2, 1), int)
        for ant, judgments in zip(ants, seen, strict=True):
            ant.observe(0, judgments, None)
        assert len({(one[0], ant.act(0, action), ant.done) for ant, one in zip(ants, seen, strict=True)}) == 1


def test_kozas_strategy_eats_the_default_trail():
    """Eat what is ahead; else look left, then right, and go straight on."""
    ant, seen, looking = Ant(parse_trail(DEFAULT_TRAIL, ""), 600), [0], []
    for _ in range(ant.steps):
        ant.observe(0, seen, None)
        looking = [0] if seen[0] else looking or [1, 2, 2, 1, 0]
        ant.act(0, looking.pop(0))
    assert ant.uneaten == 0


def test_trails_as_they_are_typed():
    assert parse_trail("s # \r\n\r\n.#\r\n", "").tolist() == [["S", "#"], [".", "#"]]
    for text, cause in (("S#\n\n.\n", "line 3"), ("S#\nx.", "line 2"), ("##", "one S"), ("", "one S")):
        with pytest.raises(islands.InputError, match=cause):
            parse_trail(text, "mine.txt")
