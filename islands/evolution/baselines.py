"""The baselines that the settings, or a problem, give as formulas or functions."""

import math
import re
from itertools import product
from typing import Any, NamedTuple

from islands.evaluators.controller import Controller
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import Objects, named_code, resolve
from islands.problems.problem import Problem
from islands.settings.model import Settings, TunedFormula

MAX_TRIED = 10_000


class Baseline(NamedTuple):
    text: str
    #: It has an individual for each of `constants`, of which the best on training episodes is the baseline.
    controller: Controller
    constants: list[dict[str, float]]


def baselines_of(
    settings: Settings, problem: Problem, spaces: Spaces, objects: Objects
) -> dict[str, Baseline]:
    found = {}
    for name, given in (problem.formulas | settings.baselines).items():
        if re.fullmatch(r"champion(-frozen)?|(front|size)-\d+|rules(-\w+)?|random|", name) or "." in name:
            raise InputError(f"baselines: {name!r} cannot be a baseline's name; choose another")
        try:
            if given is not None:
                found[name] = baseline_of(given, settings, spaces, objects)
        except InputError as error:
            raise InputError(f"baselines.{name}: {error}") from None
    return found


def baseline_of(given: Any, settings: Settings, spaces: Spaces, objects: Objects) -> Baseline:
    from islands.programs.numeric.given import controller_of
    from islands.programs.score_tree.given import Formulas

    if isinstance(given, str) and named_code(given):
        return Baseline(given, controller_of(resolve(given, objects), spaces), [{}])
    tuned = TunedFormula(formula=given) if isinstance(given, str) else TunedFormula.model_validate(given)
    if math.prod(map(len, tuned.over.values())) > MAX_TRIED:
        raise InputError(f"`over` is past the limit of {MAX_TRIED:,} combinations")
    constants = [dict(zip(tuned.over, values, strict=True)) for values in product(*tuned.over.values())]
    return Baseline(
        tuned.formula, Formulas(settings, spaces, objects).controller(tuned.formula, constants), constants
    )
