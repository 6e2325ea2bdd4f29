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
    #: What plays the training episodes. Validation and tests are always played in Gymnasium.
    engine: Literal["gymnasium", "envpool"] = "gymnasium"

    def build(self, objects: Objects) -> Problem:
        if not find_spec("gymnasium"):
            raise InputError("problem.name = gymnasium needs the gym extra: pip install gymnasium pettingzoo")
        if self.engine == "envpool" and not find_spec("envpool"):
            raise InputError("problem.engine = envpool needs the envpool extra: pip install envpool")
        from islands.problems.gymnasium import from_gymnasium, pooled

        module, _, name = self.id.rpartition(":")
        if module:  # importing it registers the environment
            resolve_module(module)
        try:
            engine = pooled if self.engine == "envpool" else from_gymnasium
            environment = engine.Gymnasium(name, self.arguments, self.steps)
        except Exception as error:
            reason = error if isinstance(error, InputError) else describe(error)
            raise InputError(f"problem.id = {self.id}: {reason}") from error
        return self.tried(environment)
