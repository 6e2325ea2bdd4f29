"""The presets. Each is a YAML file here, whose first line says what it is for."""

from collections.abc import Callable

import yaml

from islands.evaluators.errors import InputError
from islands.settings.load import load_settings, locate, parse_yaml, preset_names
from islands.settings.model import Settings


def purpose(name: str) -> str:
    return locate(name).read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")


def as_yaml(name: str, complete: Callable[[Settings], Settings]) -> str:
    """A run's preset with every key filled in, or a sweep's as it is written."""
    if name not in preset_names():
        raise InputError(f"there is no preset {name!r}; there are: {', '.join(preset_names())}")
    text = locate(name).read_text(encoding="utf-8")
    if "seeds" in parse_yaml(text, name):
        return text
    return f"# {purpose(name)}\n" + yaml.safe_dump(
        complete(load_settings(name)).model_dump(mode="json"), sort_keys=False
    )
