"""Decoders: from the numbers that a program computes, to a decision."""

from typing import Any, Literal

from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Output, Spaces
from islands.programs.numeric import calculator
from islands.views.functions import Function

MAX_SCORES = 256
LARGEST = 1e300  # the bound of an output that has none
DecoderName = Literal["bands", "scores"]


def bands(values: Any, thresholds: Any, allowed: Any) -> int:
    """The action's number is how many of the thresholds the one value is above."""
    action = 0
    for threshold in thresholds:
        action += values[0] > threshold
    return action


def highest(values: Any, parameters: Any, allowed: Any) -> int:
    """The position of the first of the highest values that are allowed. NaN is lower than any number."""
    best, top = -1, float("nan")
    for at in range(len(values)):
        if not values[at] <= top and allowed[at] and (best < 0 or values[at] == values[at]):
            best, top = at, values[at]
    return max(best, 0)


def bounded(values: Any, ranges: Any, numbers: Any) -> None:
    """`ranges` has five entries for each number: centre, unit, low, high, and 1 if it is whole."""
    for at in range(len(values)):
        centre, unit, low, high = ranges[5 * at], ranges[5 * at + 1], ranges[5 * at + 2], ranges[5 * at + 3]
        number = centre + unit * values[at] if values[at] == values[at] else centre
        number = low if number < low else high if number > high else number
        numbers[at] = int((number + 0.5) // 1) if ranges[5 * at + 4] else number


class Decoder:
    """`decode` is compiled into the controller, through `helpers`, and written into the exported policy."""

    #: The names of the numbers that the program computes.
    outputs: list[str]
    decode: Function
    parameters: list[float]
    helpers: dict[str, Any]

    def scale(self, output: int) -> tuple[float, float]:
        """(centre, unit): in the user's units, a computed value is centre + unit * value."""
        return 0.0, 1.0

    def words(self) -> list[str]:
        """How the decision follows from the outputs."""
        raise NotImplementedError


class Bands(Decoder):
    def __init__(self, spaces: Spaces, threshold: float = 0.0) -> None:
        self.outputs, self.decode, self.actions = ["score"], Function.of(bands, "bands"), spaces.actions
        self.parameters = [threshold + step for step in range(len(spaces.actions) - 1)]
        self.helpers = {
            "decode": bands,
            "deciding": calculator.for_each_lane,
            "settle": calculator.any_action,
        }

    def words(self) -> list[str]:
        pairs = list(zip(self.actions[1:], self.parameters, strict=True))[::-1]
        lines = [
            f"{'else ' * (at > 0)}if score > {low:g} then {name}" for at, (name, low) in enumerate(pairs)
        ]
        return [*lines, f"else {self.actions[0]}"]


class Scores(Decoder):
    def __init__(self, spaces: Spaces) -> None:
        if len(spaces.actions) > MAX_SCORES:
            raise InputError(f"a score for each action needs at most {MAX_SCORES} actions; use `bands`")
        self.outputs, self.masked = [f"score of {name}" for name in spaces.actions], spaces.masked
        self.decode, self.parameters = Function.of(highest, "highest"), []
        settle = calculator.allowed_action if spaces.masked else calculator.any_action
        self.helpers = {"decode": highest, "deciding": calculator.for_each_lane, "settle": settle}

    def words(self) -> list[str]:
        return [f"take the {'allowed ' * self.masked}action with the highest score"]


class Choice(Decoder):
    def __init__(self) -> None:
        self.outputs, self.decode, self.parameters = ["score"], Function.of(highest, "highest"), []
        self.helpers = {"decode": highest, "deciding": calculator.for_each_candidate}

    def words(self) -> list[str]:
        return ["choose the candidate with the highest score, or the first of those"]


class Numbers(Decoder):
    """With `scaled`, values from -1 to 1 span an output's bounds, so that random programs are in range."""

    def __init__(self, spaces: Spaces, scaled: bool = True) -> None:
        self.bounds, self.outputs = spaces.outputs, [output.name for output in spaces.outputs]
        self.decode = Function.of(bounded, "bounded")
        self.parameters = [number for output in spaces.outputs for number in _range(output, scaled)]
        for at, scale in enumerate(spaces.output_scales if scaled else ()):
            self.parameters[5 * at : 5 * at + 2] = map(float, scale)
        self.helpers = {"decode": bounded, "deciding": calculator.for_each_lane, "settle": calculator.numbers}

    def scale(self, output: int) -> tuple[float, float]:
        return self.parameters[5 * output], self.parameters[5 * output + 1]

    def words(self) -> list[str]:
        lines = []
        for name, low, high, whole in self.bounds:
            ends = [
                f"at {end} {bound:g}" for end, bound in (("least", low), ("most", high)) if bound is not None
            ]
            if parts := ["rounded"] * whole + ends:
                lines.append(f"{name} is {', '.join(parts)}")
        return lines


def _range(output: Output, scaled: bool) -> list[float]:
    _, low, high, whole = output
    spans = scaled and low is not None and high is not None and 0 < high - low < 1e30
    centre, unit = (low / 2 + high / 2, high / 2 - low / 2) if spans else (0.0, 1.0)  # type: ignore[operator]
    most = 2.0**52 if whole else LARGEST  # a whole number must fit an integer
    return [centre, unit, -most if low is None else low, most if high is None else high, float(whole)]


def decoder_for(spaces: Spaces, name: DecoderName | None = None, threshold: float = 0.0) -> Decoder:
    """`name` matters only for a decision among actions. By default it is `scores` where there are masks."""
    if not spaces.actions:
        return Numbers(spaces) if spaces.outputs else Choice()
    by_scores = name == "scores" if name else spaces.masked and len(spaces.actions) <= MAX_SCORES
    return Scores(spaces) if by_scores else Bands(spaces, threshold)
