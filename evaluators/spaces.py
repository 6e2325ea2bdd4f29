"""What controllers see of an environment: its judgments, measurements and actions, by name."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError

MAX_RESULTS = 255
MAX_JUDGMENTS = 4096
MAX_ACTIONS = 4096
MAX_AGENTS = 1_000_000

Decision = Literal["one of some actions", "numbers", "one of some candidates"]


class Output(NamedTuple):
    name: str
    low: float | None
    high: float | None
    whole: bool


@dataclass(frozen=True)
class Spaces:
    """Plain data, so that a stored run can be read without its environment.

    Controllers see the environment's own judgments, then one yes-or-no judgment per cut.
    """

    own: dict[str, list[str]]
    measurements: list[str]
    cuts: list[tuple[int, float]]  # (measurement, value): is the measurement above the value?
    actions: list[str]
    default_action: int
    agents: int
    #: For Gymnasium and PettingZoo: what a `Translation` takes.
    spaces: dict[str, Any] | None = None

    #: Where the decision is numbers.
    outputs: list[Output] = field(default_factory=list)
    #: Where it is one of some candidates.
    features: list[str] = field(default_factory=list)
    most_candidates: int = 0
    #: Does the environment forbid some actions?
    masked: bool = False
    #: The usual size of each measurement and then each feature, as a power of ten. Empty for all 1.
    scales: list[float] = field(default_factory=list)
    #: (centre, unit) of each output, where bounds do not give them. Empty for 0 and 1.
    output_scales: list[tuple[float, float]] = field(default_factory=list)

    @property
    def decision(self) -> Decision:
        return (
            "numbers"
            if self.outputs
            else "one of some candidates"
            if self.features
            else "one of some actions"
        )

    @cached_property
    def judgments(self) -> list[tuple[str, list[str]]]:
        """Every judgment's name, with the names of its results."""
        cuts = [(f"{self.measurements[which]} > {value:.6g}", ["no", "yes"]) for which, value in self.cuts]
        return [*self.own.items(), *cuts]

    @cached_property
    def results(self) -> list[int]:
        """How many results each judgment has."""
        return [len(results) for _, results in self.judgments]

    @classmethod
    def of(cls, environment: Environment) -> "Spaces":
        """The senses that `environment` declares."""
        try:
            decision = environment._islands_decision()
        except InputError as error:
            raise InputError(f"{type(environment).__name__}: {error}") from None
        _check(environment, decision)
        has_actions = not (decision.get("outputs") or decision.get("features"))
        names = list(environment.measurements)
        return cls(
            own={str(name): list(map(str, results)) for name, results in environment.judgments.items()},
            measurements=list(map(str, names)),
            cuts=[
                (at, float(cut)) for at, name in enumerate(names) for cut in environment.cuts.get(name, ())
            ],
            actions=list(map(str, environment.actions)) if has_actions else [],
            default_action=int(environment.default_action),
            agents=int(environment.agents),
            spaces=getattr(environment, "_islands_spaces", None),
            **decision,
        )


def _check(environment: Any, decision: dict[str, Any]) -> None:
    def require(holds: object, what: str) -> None:
        if not holds:
            raise InputError(f"{type(environment).__name__}: {what}")

    for name in ("reset", "turn", "observe", "act", "outcome", "random", "randint"):
        require(callable(getattr(environment, name)), f"`{name}` is a method of Environment; rename your own")
    for name in ("observe", "act"):
        require(
            getattr(type(environment), name) is not getattr(Environment, name), f"it must define `{name}`"
        )
    steps = environment.steps
    require(
        steps is None or (isinstance(steps, Integral) and int(steps) >= 1),
        "`steps` is the most steps in an episode: a whole number from 1, or None",
    )
    for name in ("agents", "default_action"):
        require(isinstance(getattr(environment, name), Integral), f"`{name}` must be a whole number")
    require(environment.agents <= MAX_AGENTS, f"it has more than {MAX_AGENTS:,} agents")
    for name, values in (
        ("judgments", "the names of its results"),
        ("cuts", "a list of numbers"),
        ("objectives", '"max" or "min"'),
    ):
        require(hasattr(getattr(environment, name), "items"), f"`{name}` must map each name to {values}")
    for name in ("actions", "measurements"):
        require(_is_list(getattr(environment, name)), f"`{name}` must be a list of names")
    constants = environment.constants
    require(
        (_is_list(constants) or isinstance(constants, Set))
        and all(isinstance(one, str) for one in constants),
        "`constants` must be a list of names",
    )
    judgments, actions, objectives = environment.judgments, environment.actions, environment.objectives
    measurements, cuts = list(environment.measurements), environment.cuts
    features = decision.get("features", [])
    if not (features or decision.get("outputs")):
        require(2 <= len(actions) <= MAX_ACTIONS, f"`actions` must name 2 to {MAX_ACTIONS} actions")
        require(
            environment.default_action in range(len(actions)), "`default_action` must be an action's number"
        )
    require(judgments or measurements or features, "it needs `judgments` or `measurements`")
    require(
        not {*features} & {*map(str, measurements)}, "`features` and `measurements` must be different names"
    )
    require(len(judgments) <= MAX_JUDGMENTS, f"it has more than {MAX_JUDGMENTS} judgments")
    for name in ("actions", "measurements", "judgments"):
        names = list(map(str, getattr(environment, name)))
        require(len(set(names)) == len(names), f"`{name}` must be different names")
    for name, results in judgments.items():
        listed = _is_list(results) and 2 <= len(results) <= MAX_RESULTS
        require(listed, f"`judgments`: {name!r} must list 2 to {MAX_RESULTS} results")
    for name, values in cuts.items():
        require(name in measurements, f"`cuts` names {name!r}, which is not a measurement")
        listed = _is_list(values) or isinstance(values, Set)
        finite = listed and all(isinstance(value, Real) and isfinite(value) for value in values)
        require(
            finite and len(set(values)) == len(values),
            f"`cuts` must list different, finite numbers for {name!r}",
        )
    require(
        judgments
        or features
        or decision.get("outputs")
        or len(cuts) < len(measurements)
        or any(map(len, cuts.values())),
        f"`cuts` lists no number for {', '.join(map(repr, cuts))}, which leaves nothing to judge; "
        "list some, or leave the name out to have them chosen",
    )
    require(environment.agents >= 1, "`agents` must be 1 or more")
    require(
        objectives and all(isinstance(name, str) for name in objectives), "`objectives` needs names, as text"
    )
    require(
        all(isinstance(way, str) and way in ("max", "min") for way in objectives.values()),
        'each of `objectives` must be "max" or "min"',
    )
    require(
        isinstance(environment.constraint, str | None) and environment.constraint in (None, *objectives),
        "`constraint` must be one of `objectives`",
    )


def names_in(key: str, declared: Any) -> list[str]:
    names = list(map(str, declared)) if _is_list(declared) else None
    if names is None or len(set(names)) < len(names):
        raise InputError(f"`{key}` must be a list of different names")
    return names


def _is_list(value: Any) -> bool:
    """Has it a length and an order? A set's order differs from one process to the next."""
    sized = isinstance(value, Collection) and getattr(value, "ndim", 1) > 0
    return sized and not isinstance(value, str | bytes | set | frozenset)
