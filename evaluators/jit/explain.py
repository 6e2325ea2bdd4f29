"""Says in the user's terms why numba refused their code."""

import re

from islands.evaluators.tracebacks import at_line, is_users

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'(?:File "|\bat )([^"\n]+?)(?:", line | \()(\d+)')
_TOO_NARROW = re.compile(r"self\.(\w+) starts as \w+ but is given (\w+)")
_REASONS = {
    r"(self\.\w+ (?:is|starts) [^\n]*)": "{}",
    r"Untyped global name '(\w+)'": "`{}` is not a number, a tuple, a numpy array or a plain function",
    r"unsupported opcode \((\w+)\)": "numba does not support this statement ({})",
    r"Cannot unify (.+?) and (.+?) for '(\w+)": "`{2}` is {0} in one place and {1} in another",
    r"Can't unify return type": "the function does not always return the same kind of value",
    r"Unknown attribute '(\w+)' of type (\w+)": "numba does not support `.{}` on this {}",
    r"setitem\(readonly": "it writes to a global array, or to one that `constants` names",
    r"(?:float|int)\(none\)|cast none|none to": "`act` and `turn` must return a number",
    r">>> (\w+\([^\n]*\))": "numba has no {}",
    r"(?m)^(?!Failed in)(\w[^\n]*)": "{}",
}


class NotCompilable(Exception):
    """Compiled, this code would not mean what it does in Python. The message is for the user."""


def explain(error: Exception) -> str:
    if isinstance(error, NotCompilable):
        return str(error)
    text = _COLOUR.sub("", str(error))
    matches = ((re.search(pattern, text), wording) for pattern, wording in _REASONS.items())
    reason = next((wording.format(*found.groups()) for found, wording in matches if found), repr(error))
    places = [(file, int(line)) for file, line in _PLACE.findall(text) if is_users(file)]
    return at_line(*places[0], reason) if places else reason


def too_narrow(error: Exception) -> tuple[str, str] | None:
    """The attribute that cannot hold what it is given, and the type of that, if this was the trouble."""
    found = _TOO_NARROW.search(str(error))
    return (found[1], found[2]) if found else None
