"""One offline HTML page for a run or a sweep, made from its folder alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evaluators.errors import InputError

if TYPE_CHECKING:
    from islands.runs.outlet import Place


def write_report(folder: "Place", figures: str | Sequence[str] = ()) -> Path | str:
    """Write `report.html` in the folder, and return its path, or its URI.

    `figures` may name `svg` and `pdf`: each figure is then also a file in the folder `figures`.
    """
    given = figures if isinstance(figures, str) else ",".join(figures)
    formats = dict.fromkeys(given.lower().replace(",", " ").split())
    if unknown := [one for one in formats if one not in ("svg", "pdf")]:
        raise InputError(f"--figures must be svg or pdf, not {unknown[0]!r}")
    from islands.runs.outlet import within, writable
    from islands.runs.places import named
    from islands.runs.watcher import log

    with writable(folder, log.warning) as outlet:
        page = write_pages(outlet.folder / within(folder), list(formats))
    return page if isinstance(outlet.place, Path) else named(page)


def write_pages(folder: Path, formats: Sequence[str] = ()) -> Path:
    from islands.reports.document import write_page
    from islands.runs.folder import home_of
    from islands.sweeps.stored import is_sweep

    if is_sweep(folder):
        from islands.reports.of_sweep import sweep_page

        return write_page(sweep_page(folder), folder, list(formats))
    from islands.reports.of_run import run_page

    page = run_page(folder)
    page.title = home_of(folder).resolve().name  # an extension's report becomes the run's
    return write_page(page, folder, list(formats))


report = write_report  # the command's name
