import numpy as np
import pytest

import islands
from islands.evaluators.spaces import Spaces


class Plain(islands.Environment):
    measurements, actions = ["x"], ["a", "b"]

    def observe(self, agent, judgments, measurements):
        pass

    def act(self, agent, action):
        return 0.0


def spaces(**declared):
    return Spaces.of(type("Own", (Plain,), declared)())


WRONG = [None, 2.5, "ab", object(), len, np.array(3), iter("ab")]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, value) for key in ("actions", "measurements", "constants") for value in (*WRONG, 4)),
        *((key, value) for key in ("judgments", "cuts", "objectives") for value in (*WRONG, ["x"])),
        *((key, {"x": value}) for key in ("judgments", "cuts", "objectives") for value in (*WRONG, [])),
        *((key, value) for key in ("agents", "steps", "default_action", "constraint") for value in WRONG[1:]),
        ("actions", {"a", "b"}),
        ("actions", [1, "1"]),
        ("cuts", {"x": [[1]]}),
        ("constants", [["x"]]),
        ("objectives", {1: "max"}),
        ("constraint", np.array(["reward", "cost"])),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_wrong_declaration_is_named(key, value):
    with pytest.raises(islands.InputError, match=f"Own: .*`{key}`"):
        spaces(**{key: value})


def test_names_need_not_be_text():
    found = spaces(actions=range(21), measurements=np.arange(2), judgments={5: range(2)}, cuts={1: [0.5]})
    assert found.actions == [str(number) for number in range(21)]
    assert found.judgments == [("5", ["0", "1"]), ("1 > 0.5", ["no", "yes"])]


def test_a_measurement_may_stay_uncut_beside_other_judgments():
    assert spaces(judgments={"on": ["no", "yes"]}, cuts={"x": []}, start=3, steps=None).results == [2]
