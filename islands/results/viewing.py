"""`show` and `export`: what the commands and the Python functions both call."""

import ast
import csv
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from islands.evaluators.errors import InputError
from islands.results.catalogue import view_of
from islands.results.folder import is_sweep
from islands.results.run import Run
from islands.storage.places import named, without_secrets
from islands.storage.storage import Place, Stored, fetched, write_file
from islands.views.policies.base import Seen
from islands.views.policies.native import sensed
from islands.views.policies.translation import WrongShape
from islands.views.typeset import as_csv
from islands.views.view import Past, View

#: Rules in text, DOT and LaTeX, unless a limit is given.
LISTED = 40
FORMATS = {".py": "python", ".dot": "dot", ".gv": "dot", ".csv": "csv", ".tex": "latex"}
_OPTIONS = {"node": "--node", "actions": "--after", "unchanged": "--unchanged", "observations": "--before"}


def show(
    run: Place,
    controller: str = "champion",
    *,
    limit: int | None = None,
    observation: Any = None,
    node: int | None = None,
    after: str | Sequence[str | int] = (),
    unchanged: bool = False,
    before: Sequence[Any] = (),
) -> str:
    """A controller as text or, given an observation, why it acts as it does there.

    `limit` is the most rules to list, and 0 is all. `node` is where a GNP agent stands. For tuned rules,
    `after` has the agent's earlier actions in order, and `before` the observations on which it took the last
    of them. Without those, `unchanged` says that the last action changed nothing.
    """
    view, most = _view(run := opened(run), controller), _most(limit, LISTED)
    actions = tuple(_action(view, one) for one in _items(after, "--after"))
    earlier = [
        _seen(view, one, "--before").results for one in ([before] if isinstance(before, str) else before)
    ]
    past = Past(node, actions[::-1], unchanged, tuple(earlier[::-1]))
    for field, option in _OPTIONS.items():
        if getattr(past, field) != getattr(Past(), field):
            if observation is None:
                raise InputError(f"{option} needs --observation")
            if field not in view.remembers:
                raise InputError(f"{option} means nothing to {controller}")
    if unchanged and not past.actions:
        raise InputError("--unchanged needs --after: the action that changed nothing")
    if len(earlier) > len(actions):
        raise InputError("each --before needs an action in --after: the one that followed it")
    if unchanged and earlier:
        raise InputError("leave out --unchanged: --before says what changed")
    lines = view.lines(most) if observation is None else view.explain(_seen(view, observation), past, most)
    title = f"{controller}, the best so far" if run.is_interim else controller
    return "\n".join([textwrap.fill(f"{title}. {view.caption}", 100), "", *lines])


def export(
    run: Place,
    controller: str = "champion",
    format: str | None = None,
    out: str | Path | None = None,
    *,
    limit: int | None = None,
) -> str:
    """A controller as `python`, `dot`, `csv` or `latex`. The text is returned, and written to `out` if given.

    Left out, `format` follows the ending of `out`. `limit` is the most rules to list, and 0 is all.
    """
    ending = Path(without_secrets(str(out))).suffix.lower() if out else ".py"
    format = format.lower() if format else FORMATS.get(ending)
    if format not in FORMATS.values():
        raise InputError("--format must be python, dot, csv or latex")
    if format == "python" and limit:
        raise InputError("--limit: a Python policy needs all its rules")
    view = _view(opened(run), controller)
    if format == "python":
        text = view.python()
    elif format == "csv":
        text = as_csv(view.table(_most(limit, None)))
    elif format == "dot":
        text = view.diagram(_most(limit, LISTED)).dot()
    else:
        text = view.latex(_most(limit, LISTED))
    if out:
        write_file(out, text.encode())
    return text


def opened(run: Place) -> Run:
    if isinstance(run, Run):
        return run
    storage = run.storage if isinstance(run, Stored) else fetched(run)
    if is_sweep(storage.folder):
        name = named(storage.folder)
        raise InputError(f"{name} is a sweep; name one of its runs: {name}/runs/CONDITION/seed-N")
    return Run(storage)


def _view(run: Run, controller: str) -> View:
    if run.status == "unfinished" and not run.findings.champion:
        raise InputError(f"{named(run.folder)} has no controller yet: no island has lived a generation")
    return view_of(run, controller)


def _most(limit: int | None, default: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise InputError("--limit must be 0, for all rules, or more")
    return default if limit is None else limit or None


def _items(given: Any, option: str) -> list[Any]:
    """Text is split at commas or, if it has none, at spaces. It may be in brackets, as Python prints it."""
    if not isinstance(given, str):
        return list(given)
    text = given.strip()
    text = text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text
    try:
        rows = csv.reader([text], delimiter="," if "," in text else " ", skipinitialspace=True)
        return [item.strip() for item in next(rows) if item.strip()]
    except csv.Error:
        raise InputError(f"{option} must be one short line of values") from None


def _action(view: View, given: str | int) -> int:
    for names in (view.spaces.actions, list(map(str, range(len(view.actions))))):
        if str(given) in names:
            return names.index(str(given))
    raise InputError(f"--after: there is no action {given!r}; they are: {', '.join(view.actions)}")


def _seen(view: View, observation: Any, option: str = "--observation") -> Seen:
    """One that is not laid out as a Gymnasium environment's own is taken as results and measurements."""
    program = view.reader()
    if spaces := view.translation():
        try:
            return program.read(sensed(program, spaces, _literal(observation)))
        except (WrongShape, TypeError):
            pass
        except (ValueError, OverflowError, IndexError) as error:
            raise InputError(f"{option}: {error}") from None
    if isinstance(observation, str):
        observation = _typed(view, observation, program.names, option)
    if isinstance(observation, Mapping) and (
        unknown := [key for key in observation if key not in program.names]
    ):
        raise InputError(f"{option}: there is no {unknown[0]!r}; the names are {program.names}")
    try:
        return program.read(observation)
    except (ValueError, TypeError) as error:
        raise InputError(f"{option}: {error}") from None


def _literal(observation: Any) -> Any:
    """Text as Python writes its values. It is parsed, never run."""
    if not isinstance(observation, str):
        return observation
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(observation.strip())
    raise WrongShape


def _typed(view: View, text: str, names: list[str], option: str) -> Any:
    """Values in order, or NAME=VALUE pairs. A result's name counts before a number."""
    own = view.spaces.own

    def value(name: str, item: str) -> Any:
        return int(item) if item.isdecimal() and len(item) < 10 and item not in own.get(name, ()) else item

    items = [text.strip()] if len(names) == 1 and "," not in text else _items(text, option)
    pairs = [[part.strip() for part in item.rsplit("=", 1)] for item in items]
    if not (all(len(pair) == 2 for pair in pairs) and any(pair[0] in names for pair in pairs)):
        return [*map(value, names, items), *items[len(names) :]]
    if len({name for name, _ in pairs}) < len(pairs):
        raise InputError(f"{option} gives a name twice")
    return {name: value(name, item) for name, item in pairs}
