"""What a report's page is made of."""

from typing import Any, NamedTuple

from islands.views.drawing import Drawing
from islands.views.typeset import Sheet


class Figure(NamedTuple):
    name: str  # of its file: never a user's text
    title: str
    drawing: Drawing
    caption: str = ""
    wide: bool = False


class Table(NamedTuple):
    title: str
    sheet: Sheet
    caption: str = ""
    folded: bool = False
    wide: bool = True


class Listing(NamedTuple):
    title: str
    text: str
    folded: bool = False


class Widget(NamedTuple):
    """A part that a script runs. `name` is the path of its .html and .js files within the package."""

    name: str
    data: Any


Block = Figure | Table | Listing | Widget | str


class Page(NamedTuple):
    """Facts that are None, and sections that are empty, are left out."""

    title: str
    kind: str
    status: str
    facts: dict[str, Any]
    notes: list[str]
    sections: dict[str, list[Block]]
