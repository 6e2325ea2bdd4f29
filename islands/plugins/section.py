"""What all groups of settings share."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Share = Annotated[float, Field(ge=0, le=1)]
Episodes = Annotated[int, Field(ge=1, le=1_000_000)]
#: The form of a reference to a user's code.
IMPORT_PATH = r"[\w.]+:[\w.<>]+"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_flags_as_numbers(cls, given: Any) -> Any:
        """YAML reads `yes` as true, which would pass for the number 1."""
        for key, value in given.items() if isinstance(given, dict) else ():
            kind = str(cls.model_fields[key].annotation) if key in cls.model_fields else "Any"
            is_section = isinstance(value, dict) and "dict[" not in kind  # which checks itself
            if not (is_section or re.search("bool|Any|JsonValue", kind)):
                for flag in _flags(value):
                    raise ValueError(f"`{key}` cannot be {str(flag).lower()}; a name like that needs quotes")
        return given


def _flags(value: Any) -> list[bool]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [flag for item in value for flag in _flags(item)]
    return [value] if isinstance(value, bool) else []
