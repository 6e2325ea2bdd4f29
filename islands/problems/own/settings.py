"""The keys of a user's own environment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import isfunction
from typing import Any, ClassVar

from pydantic import Field, JsonValue

from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.function.environment import FromFunction
from islands.evaluators.sampling import Recording, require_costs, sampled_spaces
from islands.evaluators.spaces import Spaces
from islands.evaluators.tracebacks import blamed_on
from islands.plugins.resolver import Objects, construct, resolve
from islands.problems.problem import Problem, ProblemSection


@dataclass
class OwnProblem(Problem):
    cuts: int = 0
    longest: int = 0  # the turns of the longest trial episode

    def spaces(self) -> Spaces:
        with blamed_on(type(self.environment).__name__):
            require_costs(self.environment)
            return sampled_spaces(self.environment, self.cuts)

    @property
    def turns(self) -> int:
        return max(1, self.longest) if self.environment.steps is None else super().turns

    def recall_former_limit(self, say: Callable[[str], None]) -> None:
        if self.environment.steps is not None:
            return
        limit = getattr(self.environment, "_islands_former_steps", 100)
        message = (
            f"{type(self.environment).__name__} has no `steps`, and this run was stored when that meant "
            f"{limit}. To play the episodes that it played, add `steps = {limit}` to the class; with no "
            "class of your own, set `problem.steps` in the run's settings.json"
        )
        if self.longest > limit * self.environment.agents:
            raise InputError(message)
        say(message)


@dataclass
class FunctionProblem(Problem):
    traces: list[Recording] = field(default_factory=list)

    def spaces(self) -> Spaces:
        from islands.evaluators.function.scaling import scaled_spaces

        return scaled_spaces(self.environment, self.traces)


class OwnSettings(ProblemSection):
    """The keys of any environment that is not built in."""

    is_users: ClassVar[bool] = True
    arguments: dict[str, JsonValue] = {}
    cuts: int = Field(7, ge=1, le=255)

    def tried(self, environment: Environment, **options: Any) -> Problem:
        from islands.evaluators.user.compile_check import check_compilation

        checked = check_compilation(environment, **options)
        longest = max(trace.length for trace in checked.traces)
        return OwnProblem(checked.environment, notes=checked.notes, cuts=self.cuts, longest=longest)


class CustomSettings(OwnSettings):
    name: str = "module:name"
    compile: bool = True
    bounds_checks: bool = True

    def build(self, objects: Objects) -> Problem:
        environment = environment_of(self.name, resolve(self.name, objects), self.arguments)
        if not isinstance(environment, FromFunction):
            return self.tried(environment, compile=self.compile, bounds_checks=self.bounds_checks)
        from islands.evaluators.function.trial import try_function

        trial = try_function(environment, self.compile, self.bounds_checks)
        return FunctionProblem(trial.environment, notes=trial.notes, traces=trial.traces)


def environment_of(name: str, named: Any, arguments: dict[str, Any]) -> Environment:
    """Settings may come from somebody else, so nothing is called unless it is an environment's class."""
    if isinstance(named, Environment):
        if arguments:
            raise InputError(f"problem.arguments: {name} is an object already made, not a class")
        environment = named
    elif isinstance(named, type) and issubclass(named, Environment):
        environment = construct("problem.arguments", named, **arguments)
    else:
        hint = "; a simulator goes in islands.FromFunction(...)" * isfunction(named)
        raise InputError(f"{name} is neither a subclass of islands.Environment nor an object of one{hint}")
    with blamed_on(type(environment).__name__):
        Spaces.of(environment)
    return environment
