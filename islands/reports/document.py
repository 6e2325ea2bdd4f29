"""Writes a page as HTML, and its figures as files."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import jinja2

from islands.storage.files import write_atomically
from islands.views import view
from islands.views.page import Figure, Page

MAX_ROWS = 2000


def write_page(page: Page, folder: Path, formats: Sequence[str]) -> Path:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"kind": lambda block: type(block).__name__, "figure": view.figure}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = templates.get_template("report.html").render(page=page, max_rows=MAX_ROWS)
    write_atomically(folder / "report.html", html.encode(errors="replace"))
    for figure in (block for block in chain(*page.sections.values()) if isinstance(block, Figure)):
        for ending in formats:
            write_atomically(folder / "figures" / f"{figure.name}.{ending}", _file(figure, ending))
    return folder / "report.html"


def _file(figure: Figure, ending: str) -> bytes:
    if ending == "svg":
        return figure.drawing.svg(figure.title).encode()
    from islands.views.pdf import as_pdf

    return as_pdf(figure.drawing)
