"""What the user left open: the kinds of program that enter a run, their settings, and the run's length."""

from itertools import chain, zip_longest
from typing import Any

from islands.evaluators.environment import is_compiled
from islands.evaluators.spaces import Spaces
from islands.problems.problem import Problem
from islands.programs import AUTO, REPRESENTATIONS, able_to_decide
from islands.settings.load import Tree, leaves, merge, nest, validate
from islands.settings.model import ISLAND_KEYS, Settings

#: Settings that give any of these have chosen their own search.
OWN_SEARCH = (
    *("selection", "variation", "training.candidates"),
    *("islands.overrides", "migration.edges", "start.population"),
)
GENERATIONS = 100  # of such a search, where nothing else ends it
#: The default budget in agent-steps, where the environment is compiled and where it is not.
COMPILED_STEPS, PYTHON_STEPS = 300_000_000, 5_000_000
#: Below this many agent-steps a second it is in seconds instead, though such a run does not repeat.
SLOW, SECONDS = 5000, 300
WINNERS_SHARE = 0.6


def completed(settings: Settings, problem: Problem, spaces: Spaces) -> Settings:
    """With `representation` and the run's length written out. A stored run's settings stay as they are."""
    keys = [key for key, _ in leaves(settings.model_dump(exclude_unset=True))]
    kinds, stop, changes = _kinds(settings, spaces, keys), settings.stop, dict[str, Any]()
    is_open = settings.representation == AUTO or settings.generations is None
    is_open &= not any(_is_under(key, OWN_SEARCH) for key in keys)
    entering = [name for name in kinds if name in REPRESENTATIONS] if is_open else []
    if not is_open and kinds[0] in REPRESENTATIONS and _kind(kinds[0]).needs_own_search:
        entering = kinds[:1]
    steps = stop.agent_steps or (COMPILED_STEPS if is_compiled(problem.environment) else PYTHON_STEPS)
    episodes = max(1, int(WINNERS_SHARE * steps / problem.turns))
    entrants = _entrants(entering, spaces, episodes, max(1, len(settings.objectives)))[
        : None if is_open else 1
    ]
    if not (settings.generations or stop.agent_steps or stop.seconds):
        changes = {"stop": _usual_budget(problem)} if entrants else {"generations": GENERATIONS}
    entrants = [_without(entrant, keys) for entrant in entrants] or [{"representation": kinds[0]}]
    count = settings.islands.count if "islands.count" in keys else max(len(entrants), settings.islands.count)
    if len(entrants) > 1 and count > 1:
        overrides = {island: nest(entrants[island % len(entrants)]) for island in range(count)}
        race = {} if "islands.race" in keys else {"race": True}
        changes["islands"] = {"count": count, "overrides": overrides, **race}
        changes["representation"] = entrants[0]["representation"]
    else:
        changes |= nest(entrants[0])
    return validate(merge(settings.model_dump(), changes))


def _kind(name: str) -> Any:
    return REPRESENTATIONS.find(name)


def _is_under(key: str, sections: tuple[str, ...]) -> bool:
    return any(key == section or key.startswith(f"{section}.") for section in sections)


def _kinds(settings: Settings, spaces: Spaces, keys: list[str]) -> list[str]:
    """Those that the settings allow. The keys of a kind, or of rules, ask for a kind that has them."""
    if settings.representation != AUTO:
        return [settings.representation]
    able, sections = able_to_decide(spaces, bool(settings.start.programs)), {k.split(".")[0] for k in keys}
    if asked := [name for name in able if _kind(name).section[0] in sections]:
        able = [name for name in asked if _kind(name).section == _kind(asked[0]).section]
    if "rules" in sections and settings.rules.enabled:
        able = [name for name in able if _kind(name).gives_rules] or able
    return able


def _entrants(kinds: list[str], spaces: Spaces, episodes: int, objectives: int) -> list[Tree]:
    """Each kind's first choice, then each one's second. Where nothing is a judgment, formulas lead."""
    own = [
        [{"representation": name} | entrant for entrant in _kind(name).entrants(spaces, episodes, objectives)]
        for name in sorted(kinds, key=lambda name: (len(_kind(name).decisions) > 1) == bool(spaces.own))
    ]
    return list(filter(None, chain.from_iterable(zip_longest(*own))))


def _without(entrant: Tree, keys: list[str]) -> Tree:
    """What the user gave holds for every island."""
    given = tuple(key for key in keys if key != "representation" and _is_under(key, ISLAND_KEYS))
    return {key: value for key, value in leaves(nest(entrant)) if not _is_under(key, given)}


def _usual_budget(problem: Problem) -> dict[str, int]:
    from islands.evaluators.sampling import pace

    if is_compiled(problem.environment):
        return {"agent_steps": COMPILED_STEPS}
    return {"agent_steps": PYTHON_STEPS} if pace(problem.environment) >= SLOW else {"seconds": SECONDS}
