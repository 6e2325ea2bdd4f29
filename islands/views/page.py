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
    best: str | None = None  # the first cell of the row to mark
    name: str = ""  # for the page's scripts: never a user's text
    picked: str | None = None  # where a row is picked, to see its part of the section's `members`


class Listing(NamedTuple):
    title: str
    text: str
    folded: bool = False


class Widget(NamedTuple):
    """A part with a template of its own, `name`.html."""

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


def better(direction: str) -> str:
    return f"{'higher' if direction == 'max' else 'lower'} is better"
