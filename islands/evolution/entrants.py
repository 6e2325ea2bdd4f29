"""What the user left open: the kinds of program that enter a run, their settings, and the run's length."""

from collections.abc import Callable
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from islands.evaluators.environment import is_compiled
from islands.evaluators.spaces import Spaces
from islands.plugins.resolver import named_code
from islands.problems.problem import Problem
from islands.programs import AUTO, REPRESENTATIONS, able_to_decide
from islands.settings.load import Tree, for_island, leaves, merge, nest, validate
from islands.settings.model import Settings
from islands.storage.files import read_json

#: Settings that give any of these have chosen their own search.
OWN_SEARCH = (
    *("selection", "variation", "training.candidates"),
    *("islands.overrides", "migration.topology", "migration.interval", "migration.count"),
)
GENERATIONS = 100  # of such a search, where nothing else ends it
#: The default budget in agent-steps, where the environment is compiled and where it is not.
COMPILED_STEPS, PYTHON_STEPS = 300_000_000, 5_000_000
#: A function that passes arrays makes a step of each row, so it gets so many calls, up to so many steps.
ARRAY_CALLS, MOST_STEPS = 200_000, 3_000_000_000
#: Where trial play says that the steps would take longer than this, the budget is in seconds instead.
TOO_LONG, SECONDS = 1000, 300
WINNERS_SHARE = 0.6
#: Close entrants take many episodes to tell apart: one for so many of the winner's, and at most so many.
JUDGING, MOST_JUDGING = 60, 200
USUAL_EPISODES = 50_000  # that entrants are sized for, in a run of given generations

#: From a kind's name to its entrants, with dotted keys.
Offered = Callable[[str], list[Tree]]


def completed(settings: Settings, problem: Problem, spaces: Spaces) -> Settings:
    """With `representation` and the run's length written out. A stored run's settings stay as they are."""
    keys, stop = [key for key, _ in leaves(settings.model_dump(exclude_unset=True))], settings.stop
    steps = stop.agent_steps or _usual_steps(problem)
    episodes, objectives = max(1, int(WINNERS_SHARE * steps / problem.turns)), len(settings.objectives) or 1
    if settings.generations and not stop.agent_steps:  # so that neither compiling nor extending changes it
        episodes = USUAL_EPISODES

    def offered(name: str) -> list[Tree]:
        own = _kind(name).entrants(spaces, episodes, objectives) if name in REPRESENTATIONS else []
        return [{"representation": name} | dict(leaves(nest(entrant))) for entrant in own]

    kinds = _kinds(settings, spaces, keys, offered)
    is_open = settings.representation == AUTO or settings.generations is None
    is_open &= not any(_is_under(key, OWN_SEARCH) for key in keys)
    if settings.start.programs:  # formulas must fit, and mean what they mean by default
        keys.append(_kind(able_to_decide(spaces, from_formulas=True)[0]).section[0])
    entrants = _entrants(kinds, spaces, offered) if is_open else []
    if is_open and settings.start.population:
        entrants = _inherited(Path(settings.start.population), kinds)
    if entrants := list(
        {repr(own): own for own in (_fitted(one, settings, keys) for one in entrants)}.values()
    ):
        changes = _entered(settings, entrants, keys)
        if not settings.generations:
            changes = merge(changes, _for_a_budget(settings, problem, keys, episodes * (len(entrants) > 1)))
    else:
        changes = _as_chosen(settings, kinds[0], keys, offered)
    if not (settings.generations or stop.agent_steps or stop.seconds):
        changes |= {"stop": _usual_budget(problem)} if entrants else {"generations": GENERATIONS}
    return validate(merge(settings.model_dump(), changes))


def _entered(settings: Settings, entrants: list[Tree], keys: list[str]) -> Tree:
    """Islands take the entrants in turn."""
    count = settings.islands.count if "islands.count" in keys else max(len(entrants), settings.islands.count)
    if min(len(entrants), count) == 1:
        return nest(entrants[0])
    overrides = {island: nest(entrants[island % len(entrants)]) for island in range(count)}
    race = settings.islands.race or "islands.race" not in keys
    islands = {"count": count, "overrides": overrides, "race": race}
    return {"representation": entrants[0]["representation"], "islands": islands}


def _for_a_budget(settings: Settings, problem: Problem, keys: list[str], raced_episodes: int) -> Tree:
    changes: Tree = {}
    judging = min(raced_episodes // JUDGING, MOST_JUDGING)
    if judging > settings.validation.episodes and "validation.episodes" not in keys:
        changes["validation"] = {"episodes": judging}
    if not (is_compiled(problem.environment) or any(_is_under(key, ("rules",)) for key in keys)):
        changes["rules"] = {"matching": False}  # the matchers' tests can cost more than the budget
    return changes


def _as_chosen(settings: Settings, kind: str, keys: list[str], offered: Offered) -> Tree:
    """Only a kind that cannot do without its own search gets that."""

    def needed(name: Any, given: list[str]) -> Tree:
        is_needed = isinstance(name, str) and name in REPRESENTATIONS and _kind(name).needs_own_search
        own = offered(name) if is_needed else []
        named = [entrant for entrant in own if entrant["selection.method"] == settings.selection.method]
        return nest(_fitted(next(iter(named or own), {}), settings, given))

    own = {island: settings.islands.overrides.get(island, {}) for island in range(settings.islands.count)}
    if not any("representation" in one for one in own.values()):
        return {"representation": kind} | needed(kind, keys)
    overrides = {
        island: needed(one.get("representation", kind), [*keys, *dict(leaves(one))])
        for island, one in own.items()
    }
    return {"representation": kind, "islands": {"overrides": {n: one for n, one in overrides.items() if one}}}


def _kind(name: str) -> Any:
    return REPRESENTATIONS.find(name)


def _is_under(key: str, sections: tuple[str, ...]) -> bool:
    return any(key == section or key.startswith(f"{section}.") for section in sections)


def _kinds(settings: Settings, spaces: Spaces, keys: list[str], offered: Offered) -> list[str]:
    """Those that the settings allow. The keys of a kind, or of rules, ask for a kind that has them."""
    if settings.representation != AUTO:
        return [settings.representation]

    def fits(name: str) -> bool:
        methods = [entrant.get("selection.method") for entrant in offered(name)]
        is_other = "selection.method" in keys and settings.selection.method not in methods
        is_other |= bool({"variation", "selection.parents", "training.candidates"} & {*keys})
        return not _kind(name).needs_own_search or bool(methods and not is_other)

    able = list(filter(fits, able_to_decide(spaces, bool(settings.start.programs))))
    overriding = (
        key for one in settings.islands.overrides.values() if "representation" not in one for key in one
    )
    sections = {str(key).split(".")[0] for key in (*keys, *overriding)}
    if asked := [name for name in able if _kind(name).section[0] in sections]:
        able = [name for name in asked if _kind(name).section == _kind(asked[0]).section]
    if "rules" in sections and settings.rules.enabled:
        able = [name for name in able if _kind(name).gives_rules] or able
    return able


def _entrants(kinds: list[str], spaces: Spaces, offered: Offered) -> list[Tree]:
    """Each kind's first choice, then each one's second. Where nothing is a judgment, formulas lead."""
    if kinds[1:]:
        kinds = sorted(kinds, key=lambda name: (len(_kind(name).decisions) > 1) == bool(spaces.own))
    return list(filter(None, chain.from_iterable(zip_longest(*map(offered, kinds)))))


def _inherited(folder: Path, kinds: list[str]) -> list[Tree]:
    """The entrants of the run that this one starts from, so that its programs fit. None names any code."""
    file = folder / "settings.json"
    if not file.is_file():  # which is refused, with the reason, when its populations are read
        return []
    donor, entrants = validate(read_json(file), str(file)), []
    for own in (for_island(donor, island) for island in {0, *donor.islands.overrides}):
        if own.representation in kinds and own.representation in REPRESENTATIONS:
            kind = _kind(own.representation)
            entrant = own.model_dump(mode="json", include={"representation", kind.section[0]})
            if donor.islands.race or kind.needs_own_search:
                entrant |= own.model_dump(
                    mode="json", include={"selection": True, "training": True, "islands": {"population"}}
                )
            entrants += [] if [*named_code(entrant)] else [dict(leaves(entrant))]
    return entrants


def _fitted(entrant: Tree, settings: Settings, keys: list[str]) -> Tree:
    """What the user gave holds for every island."""
    given = tuple(
        "islands.population" if key == "population" else key for key in keys if key != "representation"
    )
    own = {key: value for key, value in entrant.items() if not _is_under(key, given)}
    if "islands.population" in own and "migration.count" in given:
        own["islands.population"] = max(own["islands.population"], settings.migration.count)
    return own


def _usual_steps(problem: Problem) -> int:
    steps = COMPILED_STEPS if is_compiled(problem.environment) else PYTHON_STEPS
    return max(steps, min(MOST_STEPS, ARRAY_CALLS * problem.environment._islands_rows))


def _usual_budget(problem: Problem) -> dict[str, int]:
    """In steps where that is safe, since a run that seconds pace does not repeat."""
    from islands.evaluators.sampling import pace

    steps = _usual_steps(problem)
    is_quick = is_compiled(problem.environment) or steps < TOO_LONG * pace(problem.environment)
    return {"agent_steps": steps} if is_quick else {"seconds": SECONDS}
