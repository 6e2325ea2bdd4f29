"""The keys of a user's own environment."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import Field, JsonValue

from evaluators.environment import Environment
from evaluators.errors import InputError
from evaluators.sampling import require_costs, sampled_senses
from evaluators.senses import Senses
from evaluators.tracebacks import blamed_on
from islands.problems.problem import Problem, ProblemSection
from islands.settings.objects import Objects, resolve


@dataclass
class OwnProblem(Problem):
    cuts: int = 0
    longest: int = 0  # the turns of the longest trial episode

    def senses(self) -> Senses:
        with blamed_on(type(self.environment).__name__):
            require_costs(self.environment)
            return sampled_senses(self.environment, self.cuts)


class OwnSettings(ProblemSection):
    """What users' environments and Gymnasium's share."""

    arguments: dict[str, JsonValue] = {}
    cuts: int = Field(7, ge=1, le=255)

    def rehearsed(self, environment: Environment, **options: Any) -> Problem:
        from evaluators.rehearsal import rehearse

        rehearsal = rehearse(environment, **options)
        longest = max(trace.length for trace in rehearsal.traces)
        return OwnProblem(rehearsal.environment, notes=rehearsal.notes, cuts=self.cuts, longest=longest)


class CustomSettings(OwnSettings):
    name: str = "module:name"
    compile: bool = True
    bounds_checks: bool = True

    def build(self, objects: Objects) -> Problem:
        environment = construct(self.name, resolve(self.name, objects), self.arguments)
        return self.rehearsed(environment, compile=self.compile, bounds_checks=self.bounds_checks)


def recall_former_limit(problem: Problem, say: Callable[[str], None]) -> None:
    """For a run that was stored when `steps` had a default, and that has none now."""
    environment = problem.environment
    if isinstance(problem, OwnProblem) and environment.steps is None:
        limit = 1000 if hasattr(environment, "_islands_simulator") else 100  # Gymnasium's, PettingZoo's
        message = (
            f"{type(environment).__name__} has no `steps`, and this run was stored when that meant {limit}. "
            f"To play the episodes that it played, add `steps = {limit}` to the class"
            + ", or for a registered one set `problem.steps` in the run's settings.json"
            * (limit == 1000)
        )
        if problem.longest > limit * environment.agents:
            raise InputError(message)
        say(message)


def construct(name: str, named: Any, arguments: dict[str, Any]) -> Environment:
    """Settings may come from somebody else, so nothing is called unless it is an environment's class."""
    if isinstance(named, Environment):
        if arguments:
            raise InputError(f"problem.arguments: {name} is an object already made, not a class")
        environment = named
    elif isinstance(named, type) and issubclass(named, Environment):
        try:
            inspect.signature(named).bind(**arguments)
        except TypeError as error:
            raise InputError(f"problem.arguments: {named.__name__}: {error}") from None
        with blamed_on(named.__name__):
            environment = named(**arguments)
    else:
        raise InputError(f"{name} is neither a subclass of islands.Environment nor an object of one")
    with blamed_on(type(environment).__name__):
        Senses.of(environment)
    return environment
