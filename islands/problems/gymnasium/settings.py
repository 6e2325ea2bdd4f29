"""The keys of a Gymnasium environment."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import Field

from islands.evaluators.errors import InputError
from islands.evaluators.tracebacks import describe
from islands.plugins.resolver import Objects, resolve_module
from islands.problems.own.settings import OwnSettings
from islands.problems.problem import Problem


class GymSettings(OwnSettings):
    name: Literal["gymnasium"] = "gymnasium"
    id: str
    steps: Annotated[int, Field(ge=1, le=100_000_000)] | None = None

    def build(self, objects: Objects) -> Problem:
        if not find_spec("gymnasium"):
            raise InputError("problem.name = gymnasium needs the gym extra: pip install gymnasium pettingzoo")
        from islands.problems.gymnasium.from_gymnasium import Gymnasium

        module, _, name = self.id.rpartition(":")
        if module:  # importing it registers the environment
            resolve_module(module)
        try:
            environment = Gymnasium(name, self.arguments, self.steps)
        except Exception as error:
            reason = error if isinstance(error, InputError) else describe(error)
            raise InputError(f"problem.id = {self.id}: {reason}") from error
        return self.tried(environment)
