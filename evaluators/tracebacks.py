"""Tells of an error by the line of the user's code that caused it."""

import linecache
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import islands
from islands.evaluators.errors import InputError, RunError

_OTHERS = (*islands.__path__, str(Path(__file__).parent), sysconfig.get_path("stdlib"))


def is_users(file: str) -> bool:
    """Is the file neither ours, nor Python's, nor an installed library's?"""
    path = Path(file)
    installed = file.startswith("<frozen") or {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not any(map(path.is_relative_to, _OTHERS))


def at_line(file: str, line: int, what: str) -> str:
    return f"{file}, line {line}: {what}\n    {linecache.getline(file, line).strip()}".rstrip()


def describe(error: BaseException) -> str:
    """The error, at the innermost line that is the user's."""
    what = f"{type(error).__name__}: {error}"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    if not own or isinstance(error, SyntaxError):  # which names its own line
        return what
    return at_line(own[-1].filename, own[-1].lineno or 0, what)


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Before a run starts, an error in the environment `name` is bad input."""
    try:
        yield
    except (InputError, RunError) as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error.__cause__
    except Exception as error:
        if traceback.extract_tb(error.__traceback__)[-1].name == "_play":  # the loop itself tripped
            hint = "`act` must return a number and `turn` an agent; check their parameters too"
            raise InputError(f"{name}: {hint} ({error})") from error
        raise InputError(f"{name}: {describe(error)}") from error
