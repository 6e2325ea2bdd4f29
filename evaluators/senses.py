"""What controllers see of an environment: its judgments, measurements and actions, by name."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from numbers import Integral, Real
from typing import Any

from evaluators.environment import Environment
from evaluators.errors import InputError

MAX_RESULTS = 255
MAX_JUDGMENTS = 4096
MAX_ACTIONS = 4096
MAX_AGENTS = 1_000_000


@dataclass(frozen=True)
class Senses:
    """Plain data, so that a stored run can be read without its environment.

    Controllers see the environment's own judgments, then one yes-or-no judgment per cut.
    """

    own: dict[str, list[str]]
    measurements: list[str]
    cuts: list[tuple[int, float]]  # (measurement, value): is the measurement above the value?
    actions: list[str]
    default_action: int
    agents: int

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
    def of(cls, environment: Environment) -> "Senses":
        """The senses that `environment` declares."""
        _check(environment)
        names = list(environment.measurements)
        return cls(
            own={name: list(map(str, results)) for name, results in environment.judgments.items()},
            measurements=names,
            cuts=[
                (at, float(cut)) for at, name in enumerate(names) for cut in environment.cuts.get(name, ())
            ],
            actions=list(environment.actions),
            default_action=int(environment.default_action),
            agents=int(environment.agents),
        )


def _check(environment: Any) -> None:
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
    judgments, actions, objectives = environment.judgments, environment.actions, environment.objectives
    require(hasattr(judgments, "items"), "`judgments` must map each name to the names of its results")
    require(hasattr(objectives, "items") and objectives, '`objectives` must map names to "max" or "min"')
    for name in ("actions", "measurements", "constants"):
        require(not isinstance(getattr(environment, name), str | int), f"`{name}` must be a list of names")
    require(2 <= len(actions) <= MAX_ACTIONS, f"`actions` must name 2 to {MAX_ACTIONS} actions")
    require(judgments or environment.measurements, "it needs `judgments` or `measurements`")
    require(len(judgments) <= MAX_JUDGMENTS, f"it has more than {MAX_JUDGMENTS} judgments")
    for name, results in judgments.items():
        listed = not isinstance(results, str | int) and 2 <= len(results) <= MAX_RESULTS
        require(listed, f"the judgment {name!r} must list 2 to {MAX_RESULTS} results")
    for name in environment.cuts:
        require(name in environment.measurements, f"`cuts` names {name!r}, which is not a measurement")
        cuts = environment.cuts[name]
        listed = hasattr(cuts, "__len__") and all(isinstance(cut, Real) and isfinite(cut) for cut in cuts)
        require(
            listed and len(set(cuts)) == len(cuts), f"`cuts` must list different, finite numbers for {name!r}"
        )
    for name in ("actions", "measurements"):
        names = list(getattr(environment, name))
        texts = all(isinstance(one, str) for one in names)
        require(texts and len(set(names)) == len(names), f"`{name}` must be different names, as text")
    require(all(isinstance(name, str) for name in judgments), "each judgment's name must be text")
    require(environment.default_action in range(len(actions)), "`default_action` must be an action's number")
    require(environment.agents >= 1, "`agents` must be 1 or more")
    require(set(objectives.values()) <= {"max", "min"}, 'each of `objectives` must be "max" or "min"')
    require(environment.constraint in (None, *objectives), "`constraint` must be one of `objectives`")
