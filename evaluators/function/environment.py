"""What the user makes of the function."""

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

from islands.evaluators.decisions import ContinuousEnvironment
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces, names_in

MAX_INPUTS = 1000


class FromFunction(ContinuousEnvironment):
    """The problem of finding the best `rule` for `simulate(rule, rng, stage)`, which returns its objectives.

    `rule` takes `inputs` in their order, as numbers or arrays, and returns `outputs`: by default one real
    number. A program that is called more than `most_calls` times in an episode ranks last. `name` tells
    apart problems whose functions have one name.
    """

    reusable = negative_costs = True
    #: The stages in which trial episodes were all alike.
    _islands_alike: Sequence[int] = ()

    def __init__(
        self,
        simulate: Callable[..., Any],
        inputs: Sequence[str],
        objectives: Mapping[str, str],
        outputs: Mapping[str, Sequence[float]] | None = None,
        constraint: str | None = None,
        most_calls: int | None = None,
        name: str | None = None,
    ) -> None:
        simulate = getattr(simulate, "py_func", simulate)  # already under @njit
        try:
            inspect.signature(simulate).bind("rule", "rng", "stage")
        except TypeError as error:
            raise InputError(f"FromFunction: it calls simulate(rule, rng, stage), but: {error}") from None
        self.measurements = names_in("inputs", inputs)
        if not 1 <= len(self.measurements) <= MAX_INPUTS:
            raise InputError(f"FromFunction: `inputs` must name 1 to {MAX_INPUTS:,} arguments of `rule`")
        if not (most_calls is None or (isinstance(most_calls, Integral) and 1 <= int(most_calls) < 2**63)):
            raise InputError("FromFunction: `most_calls` must be a whole number from 1")
        self._islands_simulate, self.most_calls = simulate, most_calls
        self.objectives, self.constraint = objectives, constraint
        self.outputs = {"rule": (-math.inf, math.inf)} if outputs is None else outputs
        Spaces.of(self)
        # Settings name the problem after the function, whose module is then sent to workers.
        named = getattr(simulate, "func", simulate)
        name = re.sub(r"[^\w.<>]", "_", name or getattr(named, "__qualname__", type(named).__qualname__))
        self.__module__, self.__qualname__ = named.__module__, f"{name}.<FromFunction>"

    def observe(self, *_: Any) -> Any:
        raise TypeError("a function is played whole, not turn by turn")

    act = observe  # type: ignore[assignment]

    def _islands_arena(self, spaces: Spaces) -> Any:
        from islands.evaluators.function.arena import FunctionArena

        return FunctionArena(self, spaces)
